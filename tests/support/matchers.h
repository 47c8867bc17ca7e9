// Assertions on statuses.

#pragma once

#include <gmock/gmock.h>

#include <stdexcept>
#include <string>

#include "absl/status/statusor.h"

namespace fettle::testing {

inline absl::Status StatusOf(const absl::Status& status) { return status; }

template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

MATCHER_P2(FailsWith, code, words, "") {
  const absl::Status status = StatusOf(arg);
  *result_listener << status;
  return status.code() == code && std::string(status.message()).find(words) != std::string::npos;
}

inline auto IsRefused(const std::string& words) {
  return FailsWith(absl::StatusCode::kInvalidArgument, words);
}

// Fails the test, by throwing, unless there is a value.
template <typename T>
T ValueOf(absl::StatusOr<T> result) {
  if (!result.ok()) throw std::runtime_error(result.status().ToString());
  return *std::move(result);
}

}  // namespace fettle::testing
