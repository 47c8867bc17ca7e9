#include "server/store/format.h"

#include <fmt/format.h>

#include "core/base/errors.h"

namespace fettle::store {
namespace {

const std::string& NameOf(Type type, const Dialect& dialect) {
  if (type == Type::kInteger) return dialect.integer_type;
  return type == Type::kText ? dialect.text_type : dialect.blob_type;
}

void MakeTable(const Table& table, Connection& connection) {
  const Dialect& dialect = connection.dialect();
  std::string columns;
  for (const Column& column : table.columns) {
    columns += fmt::format("{} {} NOT NULL, ", column.name, NameOf(column.type, dialect));
  }
  connection.Execute(fmt::format("CREATE TABLE {} ({}PRIMARY KEY ({})){}", table.name, columns,
                                 ColumnList(table, table.key_columns),
                                 table.small_rows ? dialect.small_rows : ""));
  for (int i = 0; i < table.indexes.size(); ++i) {
    connection.Execute(
        fmt::format("CREATE INDEX {0}_index_{1} ON {0} ({2})", table.name, i, table.indexes[i]));
  }
}

}  // namespace

absl::StatusOr<int> FormatOf(Connection& connection) {
  FETTLE_ASSIGN_OR_RETURN(const Rows tables,
                          connection.Query(connection.dialect().find_table, {"fettle_format"}));
  if (tables.empty()) return 0;
  FETTLE_ASSIGN_OR_RETURN(const Rows rows,
                          connection.Query("SELECT MAX(version) FROM fettle_format", {}));
  const std::int64_t version = rows[0][0].integer;
  if (version < 1) return absl::DataLossError("it has lost the version of its format");
  if (version > kFormatVersion) {
    return absl::FailedPreconditionError(
        fmt::format("a newer Fettle wrote it, in format {}, and this one reads up to format {}",
                    version, kFormatVersion));
  }
  return static_cast<int>(version);
}

absl::Status MakeStore(Connection& connection, int format) {
  FETTLE_ASSIGN_OR_RETURN(const int found, FormatOf(connection));
  if (found >= format) return absl::OkStatus();
  if (found == 0) {
    MakeTable({.name = "fettle_format", .columns = {{"version", Type::kInteger}}}, connection);
  }
  connection.Execute("DELETE FROM fettle_format");
  connection.Execute("INSERT INTO fettle_format VALUES ($1)", {format});
  for (const Table& table : AllTables(format)) {
    if (table.first_format > found) MakeTable(table, connection);
  }
  return connection.Finish();
}

std::string ColumnList(const Table& table, std::size_t count) {
  std::string list = table.columns[0].name;
  for (std::size_t i = 1; i < count; ++i) list += ", " + table.columns[i].name;
  return list;
}

}  // namespace fettle::store
