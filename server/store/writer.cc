#include "server/store/writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <set>
#include <utility>

#include "core/base/errors.h"

namespace fettle::store {
namespace {

constexpr Clock::duration kLongestLinger = std::chrono::milliseconds(5);
constexpr Clock::duration kLingerPerCaller = std::chrono::microseconds(100);

// Gathers what is to happen once the group has been committed.
class GroupTransaction final : public WriteTransaction {
 public:
  explicit GroupTransaction(Topics& topics) : topics_(topics) {}

  // Fails if the group cannot go on, and otherwise leaves the body's own verdict in `outcome`.
  absl::Status Run(Connection& connection, WriteBody body, absl::Status& outcome) {
    connection_ = &connection;
    const std::size_t before = changes_;
    try {
      outcome = body(*this);
    } catch (const std::bad_alloc&) {
      return absl::ResourceExhaustedError("the machine ran out of memory");
    } catch (const std::exception& error) {
      return absl::InternalError(error.what());
    }
    return changes_ == before ? connection.status() : outcome;
  }

  absl::StatusOr<Rows> Query(std::string_view sql, Values values) override {
    return connection_->Query(sql, values);
  }

  absl::StatusOr<std::vector<Rows>> QueryEach(std::string_view sql,
                                              std::span<const std::vector<Value>> each) override {
    return connection_->QueryEach(sql, each);
  }

  void Execute(std::string_view sql, Values values) override {
    ++changes_;
    connection_->Execute(sql, values);
  }

  void Announce(std::string_view topic, std::string_view message) override {
    ++changes_;
    const auto [announcement, is_new] = announcements_.insert(topics_.Compose(topic, message));
    const std::string& sql = connection_->dialect().announce;
    if (is_new && !sql.empty()) connection_->Execute(sql, {*announcement});
  }

  void OnCommit(std::function<void()> action) override {
    ++changes_;
    actions_.push_back(std::move(action));
  }

  void Committed() const {
    for (const auto& action : actions_) action();
    for (const std::string& announcement : announcements_) topics_.Deliver(announcement);
  }

  bool changed() const { return changes_ > 0; }

 private:
  Topics& topics_;
  Connection* connection_ = nullptr;
  std::size_t changes_ = 0;
  std::set<std::string> announcements_;
  std::vector<std::function<void()>> actions_;
};

}  // namespace

struct Writer::Request {
  // The caller may return, and so destroy this, the moment that it has its answer.
  void Answer(const absl::Status& status) { std::promise(std::move(answer)).set_value(status); }

  WriteBody body;
  Clock::time_point deadline;
  absl::Status outcome;
  std::promise<absl::Status> answer;
};

Writer::Writer(Pool& pool, Topics& topics, const DatabaseOptions& options)
    : pool_(pool),
      topics_(topics),
      max_queued_(options.max_queued_writes),
      patience_(options.patience),
      thread_([this] { Run(); }) {}

Writer::~Writer() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  enough_queued_.notify_one();
}

absl::Status Writer::Write(WriteBody body) {
  Request request{.body = body, .deadline = Clock::now() + patience_};
  std::future<absl::Status> answer = request.answer.get_future();
  std::unique_lock lock(mutex_);
  if (queue_.size() >= max_queued_) {
    ++statistics_.refused_writes;
    return absl::ResourceExhaustedError(
        fmt::format("{} writes are waiting for the store; try again later", max_queued_));
  }
  queue_.push_back(&request);
  const bool wake = queue_.size() == enough_;
  lock.unlock();
  if (wake) enough_queued_.notify_one();
  return answer.get();
}

Statistics Writer::statistics() const {
  const std::scoped_lock lock(mutex_);
  Statistics statistics = statistics_;
  statistics.queued_writes = std::ssize(queue_);
  return statistics;
}

void Writer::Run() {
  std::vector<Request*> group;
  std::unique_lock lock(mutex_);
  const auto has_enough = [&] { return closed_ || queue_.size() >= enough_; };
  while (true) {
    // Those just answered tend to write again. Waiting for three quarters of all the callers keeps
    // groups large, which spares the processor as well as the disk. The wait is as long as a sync,
    // or as those callers need to come round, and a lone caller never waits.
    const std::size_t callers = group.size() + queue_.size();
    enough_ = 3 * callers / 4;
    const Clock::duration linger =
        std::max<Clock::duration>(last_sync_, callers * kLingerPerCaller);
    enough_queued_.wait_for(lock, std::min(linger, kLongestLinger), has_enough);
    enough_ = 1;
    enough_queued_.wait(lock, has_enough);
    if (queue_.empty()) return;
    group.clear();
    group.swap(queue_);
    lock.unlock();
    Settle(group);
    lock.lock();
  }
}

// Savepoints would make every write pay for the rare one that fails half done. Instead a group that
// fails is halved until the culprit stands alone.
void Writer::Settle(Group group) {
  const absl::Status status = RetryUntil(group.back()->deadline, [&] { return Attempt(group); });
  // A commit whose reply was lost may have been made, and this replica has not heard of it.
  if (std::exchange(in_doubt_, false)) topics_.Receive(nullptr);
  if (status.ok() || absl::IsUnavailable(status) || group.size() == 1) {
    for (Request* request : group) request->Answer(status.ok() ? request->outcome : status);
    return;
  }
  Settle(group.first(group.size() / 2));
  Settle(group.subspan(group.size() / 2));
}

absl::Status Writer::Attempt(Group group) {
  GroupTransaction transaction(topics_);
  Clock::time_point written;
  bool refused = false;  // By a body, and not by the database.
  absl::Status status = pool_.Transact(Role::kWriter, [&](Connection& connection) {
    for (Request* request : group) {
      absl::Status verdict = transaction.Run(connection, request->body, request->outcome);
      refused = !verdict.ok() && connection.status().ok();
      if (!verdict.ok()) return verdict;
    }
    written = Clock::now();
    return absl::OkStatus();
  });
  in_doubt_ |= absl::IsUnavailable(status) && transaction.changed();
  if (status.ok() && transaction.changed()) {
    last_sync_ = Clock::now() - written;
    transaction.Committed();
    const std::scoped_lock lock(mutex_);
    ++statistics_.commits;
    statistics_.commit_seconds += std::chrono::duration<double>(last_sync_).count();
    for (const Request* request : group) statistics_.writes += request->outcome.ok() ? 1 : 0;
  } else if (!status.ok() && !refused) {
    const std::scoped_lock lock(mutex_);
    ++statistics_.failed_commits;
  }
  return status;
}

}  // namespace fettle::store
