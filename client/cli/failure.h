// How a command ends early: it throws, and `main` prints the cause and picks the exit status.

#pragma once

#include <exception>
#include <string>
#include <utility>

#include "absl/status/statusor.h"

namespace fettle::cli {

inline constexpr int kExitDone = 0;
inline constexpr int kExitFailed = 1;
inline constexpr int kExitRefused = 2;

class Failure : public std::exception {
 public:
  explicit Failure(const absl::Status& status) : code_(status.code()), cause_(status.message()) {}

  const char* what() const noexcept override { return cause_.c_str(); }
  absl::StatusCode code() const { return code_; }

  int exit_status() const {
    using enum absl::StatusCode;
    const bool refused = code_ == kInvalidArgument || code_ == kNotFound || code_ == kOutOfRange ||
                         code_ == kAlreadyExists || code_ == kFailedPrecondition;
    return refused ? kExitRefused : kExitFailed;
  }

 private:
  absl::StatusCode code_;
  std::string cause_;
};

[[noreturn]] inline void Refuse(const std::string& cause) {
  throw Failure(absl::InvalidArgumentError(cause));
}

inline void Require(const absl::Status& status) {
  if (!status.ok()) throw Failure(status);
}

template <typename T>
T Require(absl::StatusOr<T> result) {
  Require(result.status());
  return *std::move(result);
}

}  // namespace fettle::cli
