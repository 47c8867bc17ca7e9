// One date as people write it, with or without a time of day.

#pragma once

#include <optional>
#include <string_view>

namespace fettle::records {

struct WrittenDate {
  enum class Order {
    kKnown,   // Year first, or with the month's name.
    kDotted,  // As 03.04.2020, which is day first unless another row says otherwise.
    kOpen,    // As 03/04/2020.
  };

  // Seconds since 1970 in UTC. Nothing if there is no such day.
  std::optional<double> Seconds(bool month_first) const;

  // Whether its year has two digits, and so puts it in the future or over 80 years ago.
  bool HasDoubtfulCentury(double seconds) const;

  bool short_year = false;
  Order order = Order::kKnown;
  int year = 0;
  int month = 1;  // Unless the order is known, these two are as if the day came first.
  int day = 1;
  double clock_seconds = 0;  // In UTC, so it may lie outside the day.
};

// Nothing if it has no date's form. A bare number is no date. `year_first` is for dates whose
// parts are all short, as 20/03/14.
std::optional<WrittenDate> ParseDate(std::string_view text, bool year_first = false);

}  // namespace fettle::records
