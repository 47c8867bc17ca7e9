#include "core/base/errors.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <vector>

#include "absl/strings/cord.h"

namespace fettle {
namespace {

constexpr char kFieldPayload[] = "fettle/field";
constexpr std::size_t kMaxQuotedLength = 60;
constexpr std::size_t kMaxListedNames = 12;

// Insertions, deletions, replacements and swaps of neighbours, ignoring case.
std::size_t EditDistance(std::string_view a, std::string_view b) {
  const auto same = [](unsigned char x, unsigned char y) {
    return std::tolower(x) == std::tolower(y);
  };
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> last(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(last);
    last.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = last[j - 1] + (same(a[i - 1], b[j - 1]) ? 0 : 1);
      row[j] = std::min({last[j] + 1, row[j - 1] + 1, replaced});
      if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1])) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

absl::Status WithField(absl::StatusCode code, const std::string& field, std::string_view cause) {
  absl::Status status(code, fmt::format("{}: {}", field, cause));
  status.SetPayload(kFieldPayload, absl::Cord(field));
  return status;
}

}  // namespace

absl::Status FieldError(std::string_view field, std::string_view cause) {
  return WithField(absl::StatusCode::kInvalidArgument, std::string(field), cause);
}

absl::Status WithinField(std::string_view parent, const absl::Status& status) {
  if (status.ok()) return status;
  const std::string_view message(status.message().data(), status.message().size());
  const std::optional<std::string> field = FieldOf(status);
  if (!field) return WithField(status.code(), std::string(parent), message);
  const std::string path =
      fmt::format("{}{}{}", parent, field->starts_with('[') ? "" : ".", *field);
  return WithField(status.code(), path, message.substr(field->size() + 2));
}

std::optional<std::string> FieldOf(const absl::Status& status) {
  const auto payload = status.GetPayload(kFieldPayload);
  if (!payload) return std::nullopt;
  return std::string(*payload);
}

std::string UnknownName(std::string_view kind, std::string_view name,
                        std::span<const std::string> known) {
  name = name.substr(0, kMaxQuotedLength);
  const std::string unknown = fmt::format("unknown {} '{}'", kind, name);
  if (known.empty()) return unknown + "; there are none";
  const auto distance = [&](std::string_view other) {
    return EditDistance(name, other.substr(0, kMaxQuotedLength));
  };
  const std::string& nearest = *std::ranges::min_element(known, {}, distance);
  const bool near = 2 * distance(nearest) <= std::max(name.size(), nearest.size());
  if (near || known.size() > kMaxListedNames) {
    return fmt::format("{}; did you mean '{}'?", unknown, nearest);
  }
  return fmt::format("{}; the known ones are {}", unknown, fmt::join(known, ", "));
}

absl::StatusOr<int> FindName(std::string_view kind, std::string_view name,
                             std::span<const std::string> known) {
  const auto found = std::ranges::find(known, name);
  if (found == known.end()) return absl::InvalidArgumentError(UnknownName(kind, name, known));
  return static_cast<int>(found - known.begin());
}

}  // namespace fettle
