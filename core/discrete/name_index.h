// Finds states, actions or results by name or by number, in constant time.

#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"

namespace fettle {

// The name at `index`, or that number where `names` is empty.
std::string NameOrNumber(std::span<const std::string> names, int index);

// Immutable. Its arguments must outlive it.
class NameIndex {
 public:
  // `kind` is for messages, such as "state". There are no names, or `count` of them. A position
  // from 0 may stand for a name, unless some name is itself a number.
  NameIndex(std::string_view kind, std::span<const std::string> names, int count);

  // The same, for names that no position may stand for.
  NameIndex(std::string_view kind, std::span<const std::string> names);

  // Refuses a name that is empty, too long or used twice.
  absl::Status Validate() const;

  // Quickest for the name at `near` and for the next.
  std::optional<int> Lookup(std::string_view name, int near = 0) const;

  // The error names the nearest known name.
  absl::StatusOr<int> Find(std::string_view name) const;

  int size() const { return count_; }
  std::string NameOf(int index) const { return NameOrNumber(names_, index); }

 private:
  std::string_view kind_;
  std::span<const std::string> names_;
  int count_;
  bool takes_numbers_ = true;
  absl::flat_hash_map<std::string_view, int> positions_;
};

}  // namespace fettle
