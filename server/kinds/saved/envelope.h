// The checksum around a saved policy, and what the readers of all its forms share.

#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/rules/cap.h"
#include "server/kinds/saved/saved_policy.pb.h"

namespace fettle::server {

absl::StatusOr<std::string> Seal(const saved::Policy& policy);
absl::StatusOr<saved::Policy> Unseal(std::string_view bytes);

// DATA_LOSS, for a part of a policy that is whole and yet does not suit the model.
absl::Status Misfit(std::string_view part);

void SaveCap(const CapTerms& terms, saved::Policy& policy);
absl::StatusOr<CapTerms> RestoreCap(const saved::Policy& policy, const Rules& rules);

template <typename List>
bool AllFinite(const List& numbers) {
  return std::ranges::all_of(numbers, [](double number) { return std::isfinite(number); });
}

// Whether each number is a position in a list of `size`.
template <typename List>
bool AllBelow(const List& positions, std::size_t size) {
  return std::ranges::all_of(positions, [&](int i) { return i >= 0 && i < size; });
}

template <typename Number>
std::vector<Number> ToVector(const google::protobuf::RepeatedField<Number>& numbers) {
  return {numbers.data(), numbers.data() + numbers.size()};
}

template <typename List, typename Number>
void Append(const List& list, google::protobuf::RepeatedField<Number>* numbers) {
  numbers->Add(std::begin(list), std::end(list));
}

}  // namespace fettle::server
