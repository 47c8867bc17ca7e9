#include "server/decision/forecast_service.h"

#include "fettle/v1/forecast.grpc.pb.h"
#include "server/assets/assets.h"
#include "server/decision/forecast.h"
#include "server/registry/registry.h"
#include "server/rpc/handler.h"

namespace fettle::server {
namespace {

// Each may hold a core and some tens of MB for up to a minute.
constexpr std::size_t kMaxForecasts = 32;

class ForecastService final : public v1::ForecastService::Service {
 public:
  ForecastService(store::Database& database, Registry& registry)
      : registry_(registry), assets_(database, registry) {}

  grpc::Status GetForecast(grpc::ServerContext* context, const v1::GetForecastRequest* request,
                           v1::Forecast* reply) override {
    const std::function<bool()> cancelled = [context] { return context->IsCancelled(); };
    return Handle([&] {
      return forecasts_.Using(1, [&] {
        return request->has_asset() ? ForAsset(*request, cancelled, *reply)
                                    : ForBelief(*request, cancelled, *reply);
      });
    });
  }

 private:
  absl::Status ForBelief(const v1::GetForecastRequest& request,
                         const std::function<bool()>& cancelled, v1::Forecast& reply) const {
    if (request.has_as_of_step())
      return FieldError("as_of_step", "is for an asset; a belief has its own `step`");
    if (!request.has_policy() && !request.has_model())
      return FieldError("subject", "is missing; name a policy, a model or an asset");
    std::shared_ptr<const PolicyEntry> policy;
    if (request.has_policy()) {
      FETTLE_ASSIGN_OR_RETURN(policy, registry_.FindPolicy(request.policy()));
    }
    FETTLE_ASSIGN_OR_RETURN(const auto model,
                            registry_.FindModel(policy ? policy->record.model() : request.model()));
    return MakeForecast(*model, policy.get(), request, cancelled, reply);
  }

  absl::Status ForAsset(const v1::GetForecastRequest& request,
                        const std::function<bool()>& cancelled, v1::Forecast& reply) {
    if (request.has_belief()) return FieldError("belief", "an asset's belief comes from its log");
    v1::GetAssetRequest get;
    get.set_name(request.asset());
    if (request.has_as_of()) *get.mutable_as_of() = request.as_of();
    if (request.has_as_of_step()) get.set_as_of_step(request.as_of_step());
    v1::Asset asset;
    FETTLE_RETURN_IF_ERROR(assets_.Get(get, asset));

    FETTLE_ASSIGN_OR_RETURN(const auto policy, registry_.FindPolicy(asset.policy()));
    FETTLE_ASSIGN_OR_RETURN(const auto model, registry_.FindModel(policy->record.model()));
    FETTLE_RETURN_IF_ERROR(
        MakeForecast(*model, policy.get(), asset, request.options(), cancelled, reply));
    reply.mutable_warnings()->MergeFrom(asset.warnings());
    reply.mutable_warnings()->MergeFrom(asset.recommendation().warnings());
    if (asset.surprise()) reply.add_warnings("The asset's latest report was a surprise.");
    return absl::OkStatus();
  }

  Registry& registry_;
  Assets assets_;
  Allowance forecasts_{
      kMaxForecasts,
      fmt::format("{} forecasts are in progress, which is the limit; try again", kMaxForecasts)};
};

}  // namespace

std::unique_ptr<grpc::Service> NewForecastService(store::Database& database, Registry& registry) {
  return std::make_unique<ForecastService>(database, registry);
}

}  // namespace fettle::server
