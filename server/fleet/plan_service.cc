#include "server/fleet/plan_service.h"

#include <algorithm>

#include "fettle/v1/plan.grpc.pb.h"
#include "server/fleet/plan.h"
#include "server/rpc/handler.h"

namespace fettle::server {
namespace {

constexpr int kMaxPlansAtOnce = 8;
constexpr std::size_t kPieceBytes = 1 << 20;

// The totals go first, with as much of the lists as fits.
absl::Status Send(v1::Plan piece, grpc::ServerWriter<v1::Plan>& stream) {
  v1::Plan rest;
  rest.mutable_work()->Swap(piece.mutable_work());
  rest.mutable_deferred()->Swap(piece.mutable_deferred());
  rest.mutable_unadvised()->Swap(piece.mutable_unadvised());
  rest.mutable_csv()->swap(*piece.mutable_csv());
  std::size_t bytes = 0;
  bool heard = true;
  const auto count = [&](std::size_t more) {
    if ((bytes += more) < kPieceBytes) return;
    heard = heard && stream.Write(piece);
    piece.Clear();
    bytes = 0;
  };
  const auto move = [&](auto& from, auto& to) {
    for (auto& item : from) count((*to.Add() = std::move(item)).ByteSizeLong());
  };
  move(*rest.mutable_work(), *piece.mutable_work());
  move(*rest.mutable_deferred(), *piece.mutable_deferred());
  move(*rest.mutable_unadvised(), *piece.mutable_unadvised());
  for (std::size_t sent = 0; sent < rest.csv().size(); sent += kPieceBytes) {
    count(piece.mutable_csv()->assign(rest.csv(), sent, kPieceBytes).size());
  }
  return heard && stream.Write(piece) ? absl::OkStatus() : absl::CancelledError();
}

class PlanService final : public v1::PlanService::Service {
 public:
  PlanService(store::Database& database, Registry& registry, int threads)
      : database_(database), registry_(registry), threads_(threads) {}

  grpc::Status PlanWork(grpc::ServerContext* context, const v1::PlanWorkRequest* request,
                        grpc::ServerWriter<v1::Plan>* stream) override {
    return Handle([&] {
      return plans_.Using(1, [&] {
        const PlanOptions options = {.threads = threads_ / static_cast<int>(plans_.used()),
                                     .cancelled = [&] { return context->IsCancelled(); }};
        FETTLE_ASSIGN_OR_RETURN(v1::Plan plan, MakePlan(*request, database_, registry_, options));
        return Send(std::move(plan), *stream);
      });
    });
  }

 private:
  store::Database& database_;
  Registry& registry_;
  const int threads_;
  Allowance plans_{kMaxPlansAtOnce,
                   fmt::format("at the limit of {} plans at once", kMaxPlansAtOnce)};
};

}  // namespace

std::unique_ptr<grpc::Service> NewPlanService(store::Database& database, Registry& registry,
                                              int threads) {
  return std::make_unique<PlanService>(database, registry, threads);
}

}  // namespace fettle::server
