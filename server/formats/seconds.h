// The lengths of time that files and pages name, in seconds.

#pragma once

namespace fettle {

inline constexpr double kMinute = 60;
inline constexpr double kHour = 60 * kMinute;
inline constexpr double kDay = 24 * kHour;
inline constexpr double kYear = 365.25 * kDay;

}  // namespace fettle
