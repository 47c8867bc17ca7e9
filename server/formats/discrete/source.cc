#include "server/formats/discrete/source.h"

#include <fast_float/fast_float.h>
#include <fmt/core.h>
#include <google/protobuf/stubs/common.h>

#include <algorithm>
#include <cmath>
#include <string>

#include "core/base/errors.h"
#include "server/formats/yaml_tree.h"

namespace fettle::server {

std::size_t Source::LineAt(std::size_t place) const {
  const char newline = text_.find('\n') == std::string_view::npos ? '\r' : '\n';
  return 1 + std::ranges::count(text_.substr(0, place), newline);
}

absl::Status Source::Error(std::size_t place, std::string_view cause) const {
  return LineError(file_, LineAt(place), cause);
}

absl::Status Source::At(std::size_t place, const absl::Status& status) const {
  return status.ok() ? status : Error(place, std::string(status.message()));
}

absl::Status Source::Charge(std::size_t place, std::string_view what, double bytes) {
  charged_ += bytes;
  if (charged_ <= memory_bytes_) return absl::OkStatus();
  return Error(place, fmt::format("with {} the model needs {:.0f} MB, past the memory limit of "
                                  "{:.0f} MB",
                                  what, std::ceil(charged_ / 1e6), memory_bytes_ / 1e6));
}

absl::Status Source::ChargeChances(std::size_t place, std::string_view what, double count) {
  FETTLE_RETURN_IF_ERROR(Charge(place, what, count * kBytesPerChance));
  chances_ += count;
  if (chances_ <= kMaxChances) return absl::OkStatus();
  return Error(place, fmt::format("with {} the model has {:.0f} chances above 0, past the limit of "
                                  "{:.0f} that its memory can hold",
                                  what, chances_, kMaxChances));
}

std::optional<double> AsNumber(std::string_view word) {
  if (word.size() > 1 && word[0] == '+' && word[1] != '-') word.remove_prefix(1);
  double number = 0;
  const char* const first = word.data();
  const char* const end = first + word.size();
  const auto [stop, error] = fast_float::from_chars(first, end, number);
  if (error != std::errc() || stop != end || !std::isfinite(number)) return std::nullopt;
  return number;
}

absl::Status ValidateNames(std::string_view kind, std::span<const std::string> names) {
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (!google::protobuf::internal::IsStructurallyValidUTF8(names[i])) {
      return absl::InvalidArgumentError(
          fmt::format("the name of {} {} is not UTF-8; save the file as UTF-8", kind, i));
    }
    if (names[i] == "*") {
      return absl::InvalidArgumentError(fmt::format("'*' stands for every {}, not for one", kind));
    }
  }
  return absl::OkStatus();
}

}  // namespace fettle::server
