#include "server/store/schema.h"

#include <fmt/format.h>

#include "core/base/errors.h"

namespace fettle::store {

std::vector<Table> AllTables(int format) {
  using enum Type;
  // A `record` is the API's message. A `content` names a run of pieces.
  std::vector<Table> tables = {
      {.name = "models",
       .columns = {{"name", kText}, {"record", kBlob}, {"content", kText}, {"size", kInteger}}},
      {.name = "policies",
       .columns = {{"name", kText}, {"record", kBlob}, {"content", kText}, {"size", kInteger}}},
      {.name = "pieces",
       .columns = {{"content", kText}, {"start", kInteger}, {"bytes", kBlob}},
       .key_columns = 2,
       .rows_at_once = 8},
      // Contents that are still being written, and when last, in seconds since 1970.
      {.name = "drafts", .columns = {{"content", kText}, {"written", kInteger}}},
      // `ended` is 0 for a job that has not, and otherwise counts up. While it is 0, the `runner`
      // keeps raising `beat`.
      {.name = "jobs",
       .columns = {{"name", kText},
                   {"request_id", kBlob},
                   {"caller", kText},
                   {"runner", kText},
                   {"beat", kInteger},
                   {"cancelled", kInteger},
                   {"ended", kInteger},
                   {"record", kBlob}},
       .indexes = {"request_id", "ended"}},
      // Uploaded tables. They expire at a time in seconds since 1970.
      {.name = "records",
       .columns = {{"name", kText},
                   {"record", kBlob},
                   {"content", kText},
                   {"size", kInteger},
                   {"expires", kInteger}},
       .indexes = {"expires"},
       .first_format = 2}};
  for (Table& table : AssetTables()) tables.push_back(std::move(table));
  std::erase_if(tables, [&](const Table& table) { return table.first_format > format; });
  return tables;
}

absl::Status CheckPolicyStored(ReadTransaction& transaction, const std::string& policy) {
  FETTLE_ASSIGN_OR_RETURN(const Rows rows,
                          transaction.Query("SELECT 1 FROM policies WHERE name = $1", {policy}));
  return rows.empty() ? NoSuch("policy", policy) : absl::OkStatus();
}

absl::Status NoSuch(std::string_view kind, std::string_view name) {
  return absl::NotFoundError(fmt::format("there is no {} named '{}'", kind, name));
}

}  // namespace fettle::store
