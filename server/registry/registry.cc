#include "server/registry/registry.h"

#include <fmt/format.h>

#include <utility>

#include "core/base/errors.h"
#include "server/access/caller.h"
#include "server/kinds/solver_messages.h"
#include "server/registry/clock.h"
#include "server/registry/paging.h"
#include "server/store/content.h"
#include "server/store/schema.h"

namespace fettle::server {
namespace {

using store::ReadTransaction;
using store::Row;
using store::Rows;
using store::WriteTransaction;

constexpr char kDeletions[] = "deletions";

// Models and policies have tables of the same shape.
struct Shelf {
  enum { kName, kRecord, kContent, kSize };

  // NOT_FOUND if there is none.
  absl::StatusOr<Row> Find(ReadTransaction& transaction, const std::string& name) const {
    FETTLE_ASSIGN_OR_RETURN(Rows rows, transaction.Query(Select() + " WHERE name = $1", {name}));
    if (rows.empty()) return store::NoSuch(kind, name);
    return std::move(rows[0]);
  }

  // Also gives the content, if there is a place for it.
  template <typename Record>
  absl::StatusOr<Record> Read(store::Database& database, const std::string& name,
                              std::string* content = nullptr) const {
    Row row;
    FETTLE_RETURN_IF_ERROR(database.Read([&](ReadTransaction& transaction) {
      FETTLE_ASSIGN_OR_RETURN(row, Find(transaction, name));
      if (content == nullptr) return absl::OkStatus();
      // Only the cache has it, and it is on its way there.
      if (!database.durable()) return store::NoSuch(kind, name);
      FETTLE_ASSIGN_OR_RETURN(*content,
                              ReadContent(transaction, row[kContent].bytes, row[kSize].integer));
      return absl::OkStatus();
    }));
    return RecordOf<Record>(row);
  }

  template <typename Record>
  absl::Status Insert(WriteTransaction& transaction, const Record& record,
                      store::Draft& content) const {
    FETTLE_RETURN_IF_ERROR(content.Attach(transaction));
    transaction.Execute(
        fmt::format("INSERT INTO {} VALUES ($1, $2, $3, $4)", table),
        {record.name(), store::Blob{record.SerializeAsString()}, content.id(), content.size()});
    return absl::OkStatus();
  }

  void Delete(WriteTransaction& transaction, const Row& row) const {
    DeleteContent(transaction, row[kContent].bytes);
    transaction.Execute(fmt::format("DELETE FROM {} WHERE name = $1", table), {row[kName].bytes});
  }

  std::string Select() const {
    return fmt::format("SELECT name, record, content, size FROM {}", table);
  }

  const char* table;
  const char* kind;
};

constexpr Shelf kModels = {"models", "model"};
constexpr Shelf kPolicies = {"policies", "policy"};

bool NamesPolicy(const std::string& name) { return name.find("/policies/") != std::string::npos; }

template <typename Entry>
Cache::Entry Cached(Entry entry) {
  const std::size_t bytes = entry.bytes;
  return {std::make_shared<const Entry>(std::move(entry)), bytes};
}

// Deletes a row, unless `prepare` refuses. A later run may find that the first was committed after
// all.
absl::Status DeleteRow(store::Database& database, const Shelf& shelf, const std::string& name,
                       absl::FunctionRef<absl::Status(WriteTransaction&)> prepare) {
  bool found = false;
  return database.Write([&](WriteTransaction& transaction) {
    const absl::StatusOr<Row> row = shelf.Find(transaction, name);
    if (!row.ok()) return found && absl::IsNotFound(row.status()) ? absl::OkStatus() : row.status();
    FETTLE_RETURN_IF_ERROR(prepare(transaction));
    found = true;
    shelf.Delete(transaction, *row);
    return absl::OkStatus();
  });
}

}  // namespace

Registry::Registry(store::Database& database, std::size_t capacity_bytes)
    : database_(database),
      capacity_bytes_(capacity_bytes),
      cache_(capacity_bytes, /*evicts=*/database.durable()) {
  if (database.shared()) {
    deletions_ = database.Listen(kDeletions, [this](std::optional<std::string_view> name) {
      cache_.Erase(std::string(name.value_or("")));
    });
  }
  // A full disk must not keep the daemon from serving what it has.
  if (database.durable()) SweepDrafts(database).IgnoreError();
}

absl::StatusOr<v1::StoredModel> Registry::AddModel(ModelEntry model) {
  const std::string name = model.record.name();
  const std::string hash = model.record.hash();
  const std::uint64_t erasures = cache_.erasures();
  absl::StatusOr<v1::StoredModel> stored = kModels.Read<v1::StoredModel>(database_, name);
  if (stored.ok() && stored->hash() == hash && database_.durable()) {
    *model.record.mutable_create_time() = stored->create_time();
    cache_.Put(name, Cached(std::move(model)), erasures);
  } else if (absl::IsNotFound(stored.status())) {
    FETTLE_RETURN_IF_ERROR(CheckRoom(model.bytes, 0));
    FETTLE_ASSIGN_OR_RETURN(std::string saved, database_.durable() ? SaveModel(model) : "");
    store::Draft content(database_, std::move(saved));
    FETTLE_RETURN_IF_ERROR(content.Stage());
    *model.record.mutable_create_time() = Now();
    const v1::StoredModel record = model.record;
    const Cache::Entry entry = Cached(std::move(model));
    const auto add = [&](WriteTransaction& transaction) {
      if (const auto row = kModels.Find(transaction, name); row.ok()) {
        stored = RecordOf<v1::StoredModel>(*row);
        return absl::OkStatus();
      }
      stored = record;
      FETTLE_RETURN_IF_ERROR(kModels.Insert(transaction, record, content));
      CacheOnCommit(transaction, name, entry);
      return absl::OkStatus();
    };
    FETTLE_RETURN_IF_ERROR(database_.Write(add));
    if (stored.ok() && stored->create_time() == record.create_time()) LogChange("stored " + name);
  }
  if (!stored.ok() || stored->hash() == hash) return stored;
  return absl::AlreadyExistsError(fmt::format("another model is named '{}'", name));
}

absl::StatusOr<std::shared_ptr<const ModelEntry>> Registry::FindModel(
    const std::string& name) const {
  if (NamesPolicy(name)) return store::NoSuch(kModels.kind, name);
  const auto load = [&]() -> absl::StatusOr<Cache::Entry> {
    std::string saved;
    FETTLE_ASSIGN_OR_RETURN(auto record, kModels.Read<v1::StoredModel>(database_, name, &saved));
    FETTLE_ASSIGN_OR_RETURN(auto model, RestoreModelEntry(std::move(record), std::move(saved)));
    return Cached(std::move(model));
  };
  FETTLE_ASSIGN_OR_RETURN(auto model, cache_.Find(name, load));
  return std::static_pointer_cast<const ModelEntry>(std::move(model));
}

absl::Status Registry::ListModels(const v1::ListModelsRequest& request,
                                  v1::ListModelsResponse& page) const {
  return database_.Read([&](ReadTransaction& transaction) {
    FETTLE_ASSIGN_OR_RETURN(const Rows rows,
                            ReadPage(transaction, kModels.Select(), "models/", request, page));
    for (const Row& row : rows) {
      FETTLE_ASSIGN_OR_RETURN(*page.add_models(), RecordOf<v1::StoredModel>(row));
    }
    return absl::OkStatus();
  });
}

absl::Status Registry::DeleteModel(const std::string& name, bool with_policies) {
  Rows policies;
  const auto prepare = [&](WriteTransaction& transaction) {
    FETTLE_ASSIGN_OR_RETURN(policies,
                            transaction.Query(kPolicies.Select() + " WHERE name > $1 AND name < $2",
                                              {name + "/", PastPrefix(name + "/")}));
    if (!policies.empty() && !with_policies) {
      return absl::FailedPreconditionError(
          fmt::format("'{}' has policies; delete them first, or use force", name));
    }
    for (const Row& policy : policies) {
      FETTLE_RETURN_IF_ERROR(CheckPolicyUnused(transaction, policy[Shelf::kName].bytes));
    }
    for (const Row& policy : policies) kPolicies.Delete(transaction, policy);
    EraseOnCommit(transaction, name);
    return absl::OkStatus();
  };
  FETTLE_RETURN_IF_ERROR(DeleteRow(database_, kModels, name, prepare));
  LogChange(fmt::format("deleted {} with {} policies", name, policies.size()));
  return absl::OkStatus();
}

absl::Status Registry::AddPolicy(const PolicyEntry& policy) {
  const v1::Policy& record = policy.record;
  FETTLE_ASSIGN_OR_RETURN(const auto model, FindModel(record.model()));
  FETTLE_RETURN_IF_ERROR(CheckRoom(policy.bytes, model->bytes));
  FETTLE_ASSIGN_OR_RETURN(std::string saved, database_.durable() ? policy.compiled->Save() : "");
  store::Draft content(database_, std::move(saved));
  FETTLE_RETURN_IF_ERROR(content.Stage());
  const auto add = [&](WriteTransaction& transaction) {
    FETTLE_RETURN_IF_ERROR(kModels.Find(transaction, record.model()).status());
    if (kPolicies.Find(transaction, record.name()).ok()) return absl::OkStatus();
    FETTLE_RETURN_IF_ERROR(kPolicies.Insert(transaction, record, content));
    CacheOnCommit(transaction, record.name(), Cached(policy));
    return absl::OkStatus();
  };
  FETTLE_RETURN_IF_ERROR(database_.Write(add));
  LogChange("stored " + record.name());
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<const PolicyEntry>> Registry::FindPolicy(
    const std::string& name) const {
  if (!NamesPolicy(name)) return store::NoSuch(kPolicies.kind, name);
  const auto load = [&]() -> absl::StatusOr<Cache::Entry> {
    std::string saved;
    FETTLE_ASSIGN_OR_RETURN(auto record, kPolicies.Read<v1::Policy>(database_, name, &saved));
    FETTLE_ASSIGN_OR_RETURN(const auto model, FindModel(record.model()));
    FETTLE_ASSIGN_OR_RETURN(auto policy, RestorePolicyEntry(*model, std::move(record), saved));
    return Cached(std::move(policy));
  };
  FETTLE_ASSIGN_OR_RETURN(auto policy, cache_.Find(name, load));
  return std::static_pointer_cast<const PolicyEntry>(std::move(policy));
}

absl::StatusOr<v1::Policy> Registry::FindPolicyRecord(const std::string& name) const {
  return kPolicies.Read<v1::Policy>(database_, name);
}

absl::Status Registry::ListPolicies(const v1::ListPoliciesRequest& request,
                                    v1::ListPoliciesResponse& page) const {
  const std::string& parent = request.parent();
  const std::string prefix = parent.empty() ? "models/" : parent + "/";
  return database_.Read([&](ReadTransaction& transaction) {
    if (!parent.empty()) FETTLE_RETURN_IF_ERROR(kModels.Find(transaction, parent).status());
    FETTLE_ASSIGN_OR_RETURN(const Rows rows,
                            ReadPage(transaction, kPolicies.Select(), prefix, request, page));
    for (const Row& row : rows) {
      FETTLE_ASSIGN_OR_RETURN(*page.add_policies(), RecordOf<v1::Policy>(row));
      page.mutable_policies()->rbegin()->clear_convergence();
    }
    return absl::OkStatus();
  });
}

absl::Status Registry::DeletePolicy(const std::string& name) {
  const auto prepare = [&](WriteTransaction& transaction) {
    FETTLE_RETURN_IF_ERROR(CheckPolicyUnused(transaction, name));
    EraseOnCommit(transaction, name);
    return absl::OkStatus();
  };
  FETTLE_RETURN_IF_ERROR(DeleteRow(database_, kPolicies, name, prepare));
  LogChange("deleted " + name);
  return absl::OkStatus();
}

absl::Status Registry::CheckRoom(std::size_t bytes, std::size_t kept_bytes) const {
  const bool evicts = database_.durable();
  if (bytes + (evicts ? kept_bytes : cache_.bytes()) <= capacity_bytes_) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      fmt::format("models and policies in memory would pass the limit of {:g} MB; {}raise the "
                  "daemon's --registry-limit",
                  capacity_bytes_ / kBytesPerMegabyte, evicts ? "" : "delete some, or "));
}

void Registry::CacheOnCommit(WriteTransaction& transaction, const std::string& name,
                             Cache::Entry entry) {
  transaction.OnCommit([this, name, entry = std::move(entry), erasures = cache_.erasures()] {
    cache_.Put(name, entry, erasures);
  });
}

void Registry::EraseOnCommit(WriteTransaction& transaction, const std::string& name) {
  transaction.OnCommit([this, name] { cache_.Erase(name); });
  transaction.Announce(kDeletions, name);
}

}  // namespace fettle::server
