#include "server/fit/rating_scale.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/base/errors.h"
#include "core/fit/rating_likelihood.h"
#include "core/fit/rating_order.h"
#include "server/formats/scalars.h"

namespace fettle::server {
namespace {

constexpr std::size_t kLongestRating = 200;

absl::Status CheckScale(std::span<const std::string> ratings) {
  if (ratings.size() < 2)
    return absl::InvalidArgumentError("there is only one rating, so no wear shows");
  if (ratings.size() > fit::kMaxRatings) {
    return absl::InvalidArgumentError(fmt::format(
        "there are {} different ratings, past the limit of {}", ratings.size(), fit::kMaxRatings));
  }
  for (int i = 0; i < std::ssize(ratings); ++i) {
    if (ratings[i].empty() || ratings[i].size() > kLongestRating) {
      return absl::InvalidArgumentError(
          fmt::format("a rating must have from 1 to {} bytes", kLongestRating));
    }
    if (FindRating(ratings[i], ratings.first(i)).ok()) {
      return absl::InvalidArgumentError(fmt::format("the rating '{}' is there twice", ratings[i]));
    }
  }
  return absl::OkStatus();
}

// The labels in the order of their meaning, if all are words that have a plain one.
std::optional<std::vector<std::string>> ByMeaning(std::span<const std::string> labels) {
  std::vector<std::string> ratings;
  for (const char* word : {"new", "excellent", "very good", "good", "satisfactory", "fair", "poor",
                           "very poor", "serious", "critical", "failed"}) {
    if (const absl::StatusOr<int> found = FindRating(word, labels); found.ok())
      ratings.push_back(labels[*found]);
  }
  return ratings.size() == labels.size() ? std::optional(ratings) : std::nullopt;
}

absl::StatusOr<std::vector<std::string>> Infer(const fit::Lives& lives,
                                               std::span<const std::string> labels) {
  FETTLE_RETURN_IF_ERROR(CheckScale(labels));
  if (auto ratings = ByMeaning(labels)) return *std::move(ratings);
  const bool numbers =
      std::ranges::all_of(labels, [](const auto& label) { return ParseNumber(label).ok(); });
  const fit::RatingOrder order = fit::InferOrder(lives, static_cast<int>(labels.size()), numbers);
  std::vector<std::string> ratings;
  for (const int label : order.best_first) ratings.push_back(labels[label]);
  if (order.doubtful < 0) return ratings;
  return FieldError(
      "ratings",
      fmt::format("the records do not show whether '{}' or '{}' is the worse; give these in order, "
                  "from the best: {}",
                  ratings[order.doubtful], ratings[order.doubtful + 1], fmt::join(ratings, ",")));
}

}  // namespace

bool TakeNumbersAsRatings(records::Histories& histories) {
  constexpr int kGreatest = 10;
  constexpr int kReadingsOfEach = 5;
  std::array<int, kGreatest + 1> positions{};
  int readings = 0;
  for (const records::Entry& entry : histories.entries) {
    if (entry.kind != records::Entry::Kind::kReading) continue;
    if (entry.value < 0 || entry.value > kGreatest || entry.value != std::round(entry.value))
      return false;
    positions[static_cast<int>(entry.value)] = 1;
    ++readings;
  }
  if (readings < kReadingsOfEach * std::ranges::count(positions, 1)) return false;
  for (int number = 0; number <= kGreatest; ++number) {
    if (positions[number] == 0) continue;
    positions[number] = static_cast<int>(histories.ratings.size());
    histories.ratings.push_back(std::to_string(number));
  }
  for (records::Entry& entry : histories.entries) {
    if (entry.kind == records::Entry::Kind::kReading)
      entry.value = positions[static_cast<int>(entry.value)];
  }
  return true;
}

absl::StatusOr<RankedLives> Rank(const fit::Lives& lives, std::span<const std::string> labels,
                                 std::vector<std::string> given) {
  RankedLives ranked = {.ratings = std::move(given)};
  for (std::string& rating : ranked.ratings) absl::StripAsciiWhitespace(&rating);
  if (ranked.ratings.empty()) {
    FETTLE_ASSIGN_OR_RETURN(ranked.ratings, Infer(lives, labels));
  }
  FETTLE_RETURN_IF_ERROR(WithinField("ratings", CheckScale(ranked.ratings)));

  std::vector<int> ranks(labels.size(), -1);
  std::vector<fit::Reading> readings;
  for (const fit::Life& life : lives.all()) {
    readings.assign(lives.of(life).begin(), lives.of(life).end());
    for (fit::Reading& reading : readings) {
      const int label = static_cast<int>(reading.value);
      if (ranks[label] < 0) {
        const absl::StatusOr<int> rank = FindRating(labels[label], ranked.ratings);
        if (!rank.ok()) {
          return FieldError("ratings", fmt::format("line {}: {}", reading.line,
                                                   std::string(rank.status().message())));
        }
        ranks[label] = *rank;
      }
      reading.value = ranks[label];
    }
    ranked.lives.Add(life, readings);
  }
  return ranked;
}

absl::StatusOr<int> FindRating(std::string_view name, std::span<const std::string> ratings) {
  const absl::StatusOr<double> number = ParseNumber(name);
  for (int i = 0; i < std::ssize(ratings); ++i) {
    const bool same = number.ok() ? ParseNumber(ratings[i]) == number
                                  : absl::EqualsIgnoreCase(ratings[i], std::string(name));
    if (same) return i;
  }
  return absl::InvalidArgumentError(UnknownName("rating", name, ratings));
}

}  // namespace fettle::server
