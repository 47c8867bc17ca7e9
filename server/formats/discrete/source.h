// What the readers of .pomdp and POMDPX files share: the file, its errors and its memory.

#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace fettle::server {

// What a model costs, in its message and in its compiled form together.
inline constexpr double kBytesPerChance = 28;
inline constexpr double kBytesPerRow = 24;
inline constexpr double kBytesPerName = 150;

inline constexpr double kMaxChances = 150'000'000;  // A message holds at most 2 GB.

// A place in the file is the number of bytes before it. Its line is worked out only for an error.
class Source {
 public:
  // Both views must outlive it.
  Source(std::string_view file, std::string_view text, std::size_t memory_bytes)
      : file_(file), text_(text), memory_bytes_(static_cast<double>(memory_bytes)) {}

  std::string_view text() const { return text_; }
  std::size_t LineAt(std::size_t place) const;

  absl::Status Error(std::size_t place, std::string_view cause) const;

  // The same for the message of `status`. OK stays OK.
  absl::Status At(std::size_t place, const absl::Status& status) const;

  // Counts memory that `what` is about to take, and refuses if the total is past the limit.
  absl::Status Charge(std::size_t place, std::string_view what, double bytes);

  // The same for chances above 0, whose number also has a limit of its own.
  absl::Status ChargeChances(std::size_t place, std::string_view what, double count);

 private:
  std::string_view file_;
  std::string_view text_;
  double memory_bytes_;
  double charged_ = 0;
  double chances_ = 0;
};

// A finite decimal number, which may have a sign.
std::optional<double> AsNumber(std::string_view word);

// Refuses a name that is a wildcard, or that a message could not hold.
absl::Status ValidateNames(std::string_view kind, std::span<const std::string> names);

}  // namespace fettle::server
