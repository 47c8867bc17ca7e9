#include "core/discrete/name_index.h"

#include <fmt/core.h>

#include "core/base/errors.h"

namespace fettle {
namespace {

constexpr std::size_t kMaxNameBytes = 1'000;

// Negative if it is none. Most of a large file is these, and `std::from_chars` takes twice as long.
int AsNumber(std::string_view text) {
  constexpr std::size_t kMostDigits = 9;
  if (text.empty() || text.size() > kMostDigits) return -1;
  int number = 0;
  for (const char digit : text) {
    if (digit < '0' || digit > '9') return -1;
    number = 10 * number + (digit - '0');
  }
  return number;
}

}  // namespace

std::string NameOrNumber(std::span<const std::string> names, int index) {
  return names.empty() ? std::to_string(index) : names[index];
}

NameIndex::NameIndex(std::string_view kind, std::span<const std::string> names, int count)
    : kind_(kind), names_(names), count_(count), positions_(names.size()) {
  for (int i = 0; i < names.size(); ++i) {
    positions_.emplace(names[i], i);
    takes_numbers_ = takes_numbers_ && AsNumber(names[i]) < 0;
  }
}

NameIndex::NameIndex(std::string_view kind, std::span<const std::string> names)
    : NameIndex(kind, names, static_cast<int>(names.size())) {
  takes_numbers_ = false;
}

absl::Status NameIndex::Validate() const {
  for (int i = 0; i < names_.size(); ++i) {
    const std::string& name = names_[i];
    if (name.empty() || name.size() > kMaxNameBytes) {
      return absl::InvalidArgumentError(
          fmt::format("the name of {} {} must have from 1 to {} bytes", kind_, i, kMaxNameBytes));
    }
    if (positions_.size() < names_.size() && positions_.at(name) != i) {
      return absl::InvalidArgumentError(fmt::format("the {} '{}' is listed twice", kind_, name));
    }
  }
  return absl::OkStatus();
}

std::optional<int> NameIndex::Lookup(std::string_view name, int near) const {
  if (const int number = takes_numbers_ ? AsNumber(name) : -1; number >= 0) {
    return number < count_ ? std::optional(number) : std::nullopt;
  }
  for (int guess = near; guess < near + 2 && guess < names_.size(); ++guess) {
    if (names_[guess] == name) return guess;
  }
  const auto found = positions_.find(name);
  return found == positions_.end() ? std::nullopt : std::optional(found->second);
}

absl::StatusOr<int> NameIndex::Find(std::string_view name) const {
  if (const std::optional<int> index = Lookup(name)) return *index;
  if (takes_numbers_ && (names_.empty() || AsNumber(name) >= 0)) {
    return absl::InvalidArgumentError(fmt::format(
        "unknown {0} '{1:.60}'; the {0}s are numbered from 0 to {2}", kind_, name, count_ - 1));
  }
  return absl::InvalidArgumentError(UnknownName(kind_, name, names_));
}

}  // namespace fettle
