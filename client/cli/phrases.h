// Numbers, times and lists as people read them.

#pragma once

#include <fmt/format.h>
#include <google/protobuf/duration.pb.h>
#include <google/protobuf/timestamp.pb.h>

#include <algorithm>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "fettle/v1/solve.pb.h"

namespace fettle::cli {

using Phrases = std::vector<std::string>;

// The most items of a list that are shown.
inline constexpr int kMostListed = 20;

// To that many significant digits, but with every digit before the point.
std::string Number(double number, int digits = 5);
std::string Value(double value, bool checked);
std::string Percent(double share);
// Such as "1 step" and "3 steps".
std::string Count(long count, const std::string& noun);
std::string WithUnit(const std::string& amount, const std::string& unit);

std::string Time(const google::protobuf::Timestamp& time);
// In UTC.
std::string Date(const google::protobuf::Timestamp& time);
// In the largest unit of which it is a whole number.
std::string Length(const google::protobuf::Duration& length);

// "STOP_REASON_TIME_LIMIT" after its prefix, as "time limit".
std::string Words(const std::string& constant, std::string_view prefix);
std::string Words(v1::StopReason reason);

// Without those that are empty.
std::string Joined(Phrases phrases, std::string_view between = ", ");

// Each made printable and ended, without those that are empty.
std::string Lines(const Phrases& lines);

// The first few, where there are many.
template <typename Names>
std::string Listed(const Names& names) {
  const int shown = std::min(names.size(), kMostListed);
  const std::string rest = fmt::format(" and {} more", names.size() - shown);
  return fmt::format("{}{}", fmt::join(names.begin(), names.begin() + shown, ", "),
                     shown < names.size() ? rest : "");
}

template <typename Map>
std::map<std::string, typename Map::mapped_type> Sorted(const Map& by_name) {
  return {by_name.begin(), by_name.end()};
}

// Each NAME=VALUE in full, as it was sent.
template <typename Map>
std::string Pairs(const Map& by_name) {
  Phrases pairs;
  for (const auto& [name, value] : Sorted(by_name)) {
    pairs.push_back(fmt::format("{}={}", name, value));
  }
  return Joined(pairs);
}

}  // namespace fettle::cli
