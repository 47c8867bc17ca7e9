#include "server/store/database.h"

#include <fmt/format.h>

#include <random>

#include "core/base/errors.h"
#include "server/store/format.h"
#include "server/store/writer.h"

namespace fettle::store {
namespace {

constexpr int kReaders = 7;

class PooledDatabase final : public Database {
 public:
  PooledDatabase(std::unique_ptr<Backend> backend, const DatabaseOptions& options)
      : backend_(std::move(backend)),
        patience_(options.patience),
        writing_(*backend_, Role::kWriter, 1),
        reading_(*backend_, Role::kReader, kReaders),
        probing_(*backend_, Role::kProbe, 1),
        writer_(writing_, topics_, options) {}

  absl::Status Start() {
    FETTLE_RETURN_IF_ERROR(backend_->Claim());
    const auto make = [](Connection& connection) { return MakeStore(connection, kFormatVersion); };
    FETTLE_RETURN_IF_ERROR(RetryUntil(Clock::now() + patience_,
                                      [&] { return writing_.Transact(Role::kWriter, make); }));
    backend_->Receive(std::bind_front(&Topics::Receive, &topics_));
    return absl::OkStatus();
  }

  absl::Status Read(ReadBody body) override {
    Pool& pool = durable() ? reading_ : writing_;
    return RetryUntil(Clock::now() + patience_, [&] { return pool.Transact(Role::kReader, body); });
  }

  absl::Status Write(WriteBody body) override { return writer_.Write(body); }

  Subscription Listen(std::string topic, Listener listener) override {
    return topics_.Listen(std::move(topic), std::move(listener));
  }

  absl::Status Check() override {
    if (!durable()) return absl::OkStatus();
    return probing_.Transact(Role::kReader,
                             [](Connection& connection) { return FormatOf(connection).status(); });
  }

  Statistics statistics() const override { return writer_.statistics(); }
  bool shared() const override { return backend_->shared(); }
  bool durable() const override { return backend_->durable(); }
  std::string description() const override { return backend_->description(); }

 private:
  Topics topics_;  // Outlives the backend's thread.
  const std::unique_ptr<Backend> backend_;
  const Clock::duration patience_;
  Pool writing_;  // Outlives the readers, since SQLite folds its log in when the last one closes.
  Pool reading_;
  Pool probing_;
  Writer writer_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Database>> Database::Open(const DatabaseOptions& options) {
  FETTLE_ASSIGN_OR_RETURN(auto backend, Locate(options.location));
  auto database = std::make_unique<PooledDatabase>(std::move(backend), options);
  const absl::Status status = database->Start();
  if (status.ok()) return database;
  return absl::Status(status.code(),
                      fmt::format("cannot open the store in {}: {}", database->description(),
                                  std::string(status.message())));
}

std::string NewId() {
  std::random_device random;
  return fmt::format("{:08x}{:04x}", random(), random() & 0xffff);
}

}  // namespace fettle::store
