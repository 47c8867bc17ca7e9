#include "server/report/axis.h"

#include <utility>

#include "server/report/wording.h"

namespace fettle::report {
namespace {

constexpr int kMostGaps = 8;
constexpr double kSlack = 1e-9;      // Of a gap: rounding must not lose the tick at an end.
constexpr double kNarrowest = 1e-5;  // Of a range beside its ends, so that labels stay short.
constexpr double kLargest = 1e300;

Extent WithWidth(Extent extent) {
  if (!(extent.low <= extent.high)) return {0, 1};
  extent = {std::clamp(extent.low, -kLargest, kLargest),
            std::clamp(extent.high, -kLargest, kLargest)};
  const double size = std::max(-extent.low, extent.high);
  if (size < 1 / kLargest) return {0, 1};
  if (extent.width() > kNarrowest * size) return extent;
  return {extent.low - size / 20, extent.high + size / 20};
}

std::string Label(double value, double spacing, Axis::Scale scale) {
  if (scale == Axis::Scale::kLog) return Number(std::pow(10, value), 1);
  if (value == 0) return "0";
  const int digits = 1 + std::floor(std::log10(std::abs(value)) + kSlack) -
                     std::floor(std::log10(spacing) + kSlack);
  if (scale == Axis::Scale::kPercent) return Number(100 * value, digits) + "%";
  if (spacing >= 1e5 && std::abs(value) < 1e12) return Number(value / 1e6, digits) + "M";
  return Number(value, digits);
}

}  // namespace

Axis::Axis(std::string title, Extent extent, Scale scale, Ends ends)
    : title_(std::move(title)), scale_(scale) {
  if (scale == Scale::kLog) {
    Extent exponents;
    exponents.Add(std::floor(std::log10(extent.low)));
    exponents.Add(std::ceil(std::log10(extent.high)));
    extent = {exponents.low, std::max(exponents.high, exponents.low + 1)};
  }
  range_ = WithWidth(extent);
  spacing_ = Spacing(kMostGaps - (ends == Ends::kRound ? 2 : 0));
  if (ends == Ends::kExact) return;
  range_ = {spacing_ * std::floor(range_.low / spacing_ + kSlack),
            spacing_ * std::ceil(range_.high / spacing_ - kSlack)};
}

double Axis::ShareOf(double value) const {
  return ((scale_ == Scale::kLog ? std::log10(value) : value) - range_.low) / range_.width();
}

std::vector<Axis::Tick> Axis::Ticks(int characters) const {
  std::vector<Tick> ticks = TicksEvery(spacing_);
  for (int gaps = kMostGaps; gaps > 0 && ticks.size() > 1; --gaps) {
    std::size_t longest = 0;
    for (const Tick& tick : ticks) longest = std::max(longest, tick.label.size());
    if (static_cast<double>(longest + 1) <= characters * (ticks[1].share - ticks[0].share)) break;
    std::vector<Tick> fewer = TicksEvery(std::max(spacing_, Spacing(gaps)));
    if (!fewer.empty()) ticks = std::move(fewer);
  }
  return ticks;
}

// The least of 1, 2 and 5 times a power of ten that cuts the range into so many gaps.
double Axis::Spacing(int most_gaps) const {
  double least = range_.width() / most_gaps;
  if (scale_ == Scale::kWhole || scale_ == Scale::kLog) least = std::max(least, 1.0);
  const double power = std::pow(10, std::floor(std::log10(least)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= least * (1 - kSlack)) return factor * power;
  }
  return 10 * power;
}

std::vector<Axis::Tick> Axis::TicksEvery(double spacing) const {
  std::vector<Tick> ticks;
  for (double i = std::ceil(range_.low / spacing - kSlack); i <= range_.high / spacing + kSlack;
       ++i) {
    ticks.push_back({std::clamp((i * spacing - range_.low) / range_.width(), 0.0, 1.0),
                     Label(i * spacing, spacing, scale_)});
  }
  return ticks;
}

}  // namespace fettle::report
