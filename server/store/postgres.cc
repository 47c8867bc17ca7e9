#include "server/store/postgres.h"

#include <endian.h>
#include <fmt/format.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <deque>
#include <map>
#include <thread>

#include "absl/strings/ascii.h"
#include "core/base/errors.h"
#include "server/store/libpq.h"

namespace fettle::store {
namespace {

using Result = std::unique_ptr<PGresult, void (*)(PGresult*)>;
using std::chrono::milliseconds;

constexpr Oid kBytea = 17;
constexpr Oid kInt8 = 20;
constexpr Oid kInt4 = 23;
constexpr Oid kText = 25;
constexpr int kBinary = 1;

constexpr std::size_t kMaxUnansweredStatements = 2'000;
constexpr std::size_t kMaxUnansweredBytes = 8'000'000;
constexpr milliseconds kSilence(30'000);
constexpr milliseconds kProbeSilence(3'000);
constexpr milliseconds kListenerTurn(100);

// Under READ COMMITTED, each statement after the lock sees all that its last holder wrote.
const Dialect kDialect = {
    .begin_read = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
    .begin_write = {"BEGIN ISOLATION LEVEL READ COMMITTED",
                    // A replica that hangs must not keep the lock.
                    "SET LOCAL idle_in_transaction_session_timeout = '15s'",
                    // The key is "fettle" in ASCII.
                    "SELECT pg_advisory_xact_lock(112585931517029)"},
    // Not `to_regclass`, whose cache may not know of a table made while the lock was awaited.
    .find_table = "SELECT 1 FROM pg_tables WHERE schemaname = current_schema() AND tablename = $1",
    .announce = "SELECT pg_notify('fettle', $1)",
    .integer_type = "BIGINT",
    .text_type = "TEXT COLLATE \"C\"",
    .blob_type = "BYTEA"};

constexpr std::array kSessionSettings = {
    // The server's timer for idle transactions does not run in the middle of a pipeline. So it must
    // notice for itself a replica that vanished there, and one that froze there is put out by the
    // next to connect, as each does that gave up waiting.
    "SET tcp_keepalives_idle = 5", "SET tcp_keepalives_interval = 2",
    "SET tcp_keepalives_count = 3", "SET lock_timeout = '20s'",
    "SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid) "
    "WHERE locktype = 'advisory' AND granted AND classid::bigint << 32 | objid::bigint = "
    "112585931517029 AND datname = current_database() AND usename = current_user "
    "AND wait_event IN ('ClientRead', 'ClientWrite') AND state_change < now() - interval '15s'",
    // A plan that was made while a table was empty is kept after it has grown.
    "SET enable_seqscan = off", "SET jit = off",
    // The default would take seconds over a large model.
    "SELECT set_config(name, 'lz4', false) FROM pg_settings "
    "WHERE name = 'default_toast_compression' AND 'lz4' = ANY(enumvals)",
    "SELECT set_config('synchronous_commit', 'on', false) "
    "WHERE current_setting('synchronous_commit') = 'off'"};

absl::Status ErrorOf(const PGresult* result) {
  const char* state = Pq().PQresultErrorField(result, PG_DIAG_SQLSTATE);
  const char* cause = Pq().PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
  const std::string message = fmt::format("PostgreSQL: {}", cause ? cause : "the connection broke");
  const std::string_view code = state != nullptr ? state : "08";
  // Lost connections, a standby, timeouts, serialisation failures and deadlocks, and shutdowns.
  for (const char* passing : {"08", "25006", "25P03", "40", "55P03", "57"}) {
    if (code.starts_with(passing)) return absl::UnavailableError(message);
  }
  if (code.starts_with("53")) return absl::ResourceExhaustedError(message);
  if (code.starts_with("22") || code.starts_with("54")) return absl::InvalidArgumentError(message);
  return absl::InternalError(message);
}

Rows RowsOf(const PGresult* result) {
  Rows rows(Pq().PQntuples(result), Row(Pq().PQnfields(result)));
  for (int i = 0; i < rows.size(); ++i) {
    for (int j = 0; j < rows[i].size(); ++j) {
      const std::string_view bytes(Pq().PQgetvalue(result, i, j), Pq().PQgetlength(result, i, j));
      const Oid type = Pq().PQftype(result, j);
      if (type != kInt8 && type != kInt4) {
        rows[i][j].bytes = bytes;
        continue;
      }
      std::uint64_t bits = 0;
      for (const unsigned char byte : bytes) bits = bits << 8 | byte;
      rows[i][j].integer =
          type == kInt4 ? static_cast<std::int32_t>(bits) : static_cast<std::int64_t>(bits);
    }
  }
  return rows;
}

// Values in the protocol's binary form.
struct Parameters {
  explicit Parameters(Values values) : formats(values.size(), kBinary) {
    integers.reserve(values.size());
    for (const Value& value : values) {
      if (const auto* integer = std::get_if<std::int64_t>(&value)) {
        const std::uint64_t& bits = integers.emplace_back(htobe64(*integer));
        Add(kInt8, {reinterpret_cast<const char*>(&bits), sizeof bits});
      } else if (const auto* text = std::get_if<std::string_view>(&value)) {
        Add(kText, *text);
      } else {
        Add(kBytea, std::get<Blob>(value).bytes);
      }
    }
  }

  void Add(Oid type, std::string_view bytes) {
    types.push_back(type);
    starts.push_back(bytes.empty() ? "" : bytes.data());  // A null pointer would be NULL.
    lengths.push_back(bytes.size());
    total_bytes += bytes.size();
  }

  std::vector<int> formats;
  std::vector<std::uint64_t> integers;
  std::vector<Oid> types;
  std::vector<const char*> starts;
  std::vector<int> lengths;
  std::size_t total_bytes = 0;
};

// Always in pipeline mode. After any error it is good for nothing more, which spares keeping track
// of the statements that the server skipped.
class PostgresConnection final : public Connection {
 public:
  static absl::StatusOr<std::unique_ptr<PostgresConnection>> Open(const std::string& url,
                                                                  milliseconds silence) {
    // What the URL says wins over the entries before it.
    const std::array<const char*, 10> keys = {
        "fallback_application_name", "connect_timeout",  "keepalives_idle",
        "keepalives_interval",       "keepalives_count", "tcp_user_timeout",
        "target_session_attrs",      "dbname",           "client_encoding"};
    const std::array<const char*, 10> values = {"fettled", "3",          "5",         "2",   "3",
                                                "15000",   "read-write", url.c_str(), "UTF8"};
    auto connection = std::make_unique<PostgresConnection>(
        Pq().PQconnectdbParams(keys.data(), values.data(), /*expand_dbname=*/1), silence);
    PGconn* link = connection->link_;
    if (Pq().PQstatus(link) != CONNECTION_OK || Pq().PQsetnonblocking(link, 1) != 0 ||
        Pq().PQenterPipelineMode(link) == 0) {
      return connection->Lost();
    }
    Pq().PQsetNoticeProcessor(link, [](void* /*context*/, const char* /*notice*/) {}, nullptr);
    for (const char* setting : kSessionSettings) connection->Execute(setting);
    FETTLE_RETURN_IF_ERROR(connection->Finish());
    return connection;
  }

  PostgresConnection(PGconn* link, milliseconds silence)
      : Connection(kDialect), link_(link), silence_(silence) {}
  ~PostgresConnection() override { Pq().PQfinish(link_); }

  bool idle() const override { return !spoilt_ && Pq().PQtransactionStatus(link_) == PQTRANS_IDLE; }

  // Returns when it is stopped, or when the connection breaks.
  void Relay(const Receiver& receiver, std::stop_token stop) {
    if (!Query("LISTEN fettle", {}).ok()) return;
    receiver(nullptr);
    while (!stop.stop_requested() && Pq().PQconsumeInput(link_) != 0) {
      while (PGnotify* notice = Pq().PQnotifies(link_)) {
        receiver(notice->extra);
        Pq().PQfreemem(notice);
      }
      Poll(POLLIN, kListenerTurn);
    }
  }

 private:
  absl::Status Send(std::string_view sql, Values values, Rows* rows) override {
    if (spoilt_) return Lost();
    const Parameters parameters(values);
    auto prepared = names_.find(sql);
    if (prepared == names_.end()) {
      prepared = names_.emplace(sql, fmt::format("s{}", names_.size())).first;
      if (Pq().PQsendPrepare(link_, prepared->second.c_str(), prepared->first.c_str(),
                             values.size(), parameters.types.data()) == 0) {
        return Lost();
      }
      unanswered_.push_back(nullptr);
    }
    if (Pq().PQsendQueryPrepared(link_, prepared->second.c_str(), values.size(),
                                 parameters.starts.data(), parameters.lengths.data(),
                                 parameters.formats.data(), kBinary) == 0) {
      return Lost();
    }
    unanswered_.push_back(rows);
    unanswered_bytes_ += parameters.total_bytes;
    const bool has_room =
        unanswered_.size() < kMaxUnansweredStatements && unanswered_bytes_ < kMaxUnansweredBytes;
    return has_room ? absl::OkStatus() : Wait();
  }

  absl::Status Wait() override {
    if (spoilt_ || unanswered_.empty()) return absl::OkStatus();
    spoilt_ = true;
    if (Pq().PQpipelineSync(link_) == 0) return Lost();
    for (; !unanswered_.empty(); unanswered_.pop_front()) {
      FETTLE_ASSIGN_OR_RETURN(const Result result, NextResult());
      const ExecStatusType status = Pq().PQresultStatus(result.get());
      if (status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK) return ErrorOf(result.get());
      if (unanswered_.front() != nullptr) *unanswered_.front() = RowsOf(result.get());
      FETTLE_RETURN_IF_ERROR(NextResult().status());  // A null one ends each statement's.
    }
    FETTLE_ASSIGN_OR_RETURN(const Result end, NextResult());
    if (Pq().PQresultStatus(end.get()) != PGRES_PIPELINE_SYNC) return ErrorOf(end.get());
    unanswered_bytes_ = 0;
    spoilt_ = false;
    return absl::OkStatus();
  }

  // Reads while it writes, or both sides could wait for room in their buffers.
  absl::StatusOr<Result> NextResult() {
    while (Pq().PQisBusy(link_) != 0) {
      const int unsent = Pq().PQflush(link_);
      if (unsent < 0) return Lost();
      // One read may leave part of a TLS record in OpenSSL's buffer, where no poll would see it.
      if (Pq().PQconsumeInput(link_) == 0) return Lost();
      if (Pq().PQisBusy(link_) == 0) break;
      if (!Poll(unsent > 0 ? POLLIN | POLLOUT : POLLIN, silence_)) {
        return absl::UnavailableError("PostgreSQL does not answer");
      }
      if (Pq().PQconsumeInput(link_) == 0) return Lost();
    }
    return Result(Pq().PQgetResult(link_), Pq().PQclear);
  }

  // False if the time ran out.
  bool Poll(short events, milliseconds patience) const {
    pollfd socket = {.fd = Pq().PQsocket(link_), .events = events};
    return poll(&socket, 1, patience.count()) != 0;
  }

  absl::Status Lost() {
    spoilt_ = true;
    std::string message = fmt::format("PostgreSQL: {}", Pq().PQerrorMessage(link_));
    absl::RemoveExtraAsciiWhitespace(&message);
    std::ranges::replace_if(message, absl::ascii_isspace, ' ');
    return absl::UnavailableError(message);
  }

  PGconn* const link_;
  const milliseconds silence_;
  std::map<std::string, std::string, std::less<>> names_;  // Of the prepared statements.
  std::deque<Rows*> unanswered_;
  std::size_t unanswered_bytes_ = 0;
  bool spoilt_ = false;
};

class Postgres final : public Backend {
 public:
  Postgres(std::string url, std::string description)
      : url_(std::move(url)), description_(std::move(description)) {}

  absl::StatusOr<std::unique_ptr<Connection>> Connect(Role role) override {
    return PostgresConnection::Open(url_, role == Role::kProbe ? kProbeSilence : kSilence);
  }

  void Receive(const Receiver& receiver) override {
    listener_ = std::jthread([this, receiver](std::stop_token stop) {
      while (true) {
        const auto connection = PostgresConnection::Open(url_, kProbeSilence);
        if (connection.ok()) (*connection)->Relay(receiver, stop);
        if (stop.stop_requested()) return;
        std::this_thread::sleep_for(kListenerTurn);
      }
    });
  }

  bool shared() const override { return true; }
  bool durable() const override { return true; }
  std::string description() const override { return description_; }

 private:
  const std::string url_;
  const std::string description_;
  std::jthread listener_;
};

// A raw @ or / in a password makes part of it the host or the database, which errors quote.
bool IsAmbiguous(std::string_view url) {
  url.remove_prefix(url.find("//") + 2);
  const std::size_t last = url.rfind('@');
  return last != std::string_view::npos && url.find_first_of("@/") != last;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Backend>> PostgresAt(const std::string& url) {
  if (Pq().library == nullptr) {
    return absl::FailedPreconditionError("a store in PostgreSQL needs libpq.so.5 to be installed");
  }
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> options(
      Pq().PQconninfoParse(url.c_str(), /*errmsg=*/nullptr), Pq().PQconninfoFree);
  if (!options || IsAmbiguous(url)) {
    return absl::InvalidArgumentError(
        "the store's URL is not of the form postgresql://USER@HOST:PORT/DATABASE?OPTION=VALUE; "
        "within a part, write @ as %40, / as %2F and % as %25");
  }
  std::string description = "PostgreSQL";
  for (const PQconninfoOption* option = options.get(); option->keyword != nullptr; ++option) {
    const std::string_view key = option->keyword;
    if (option->val != nullptr && (key == "dbname" || key == "host" || key == "port")) {
      description += fmt::format(" {}={}", key, option->val);
    }
  }
  return std::make_unique<Postgres>(url, description);
}

}  // namespace fettle::store
