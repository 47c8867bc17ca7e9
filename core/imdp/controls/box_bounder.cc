#include "core/imdp/controls/box_bounder.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/imdp/controls/concave_methods.h"

namespace fettle::controls {
namespace {

// Each round of the search for the best blend about quarters its gap.
constexpr int kLeastBlends = 3;
constexpr int kMaxBlends = 60;

double Total(const Coordinates& blame) { return std::reduce(blame.begin(), blame.end()); }

// Where the greater of two profiles, each read as a broken line, is least.
struct Trough {
  double position;
  double value;
  double share;  // The mix of the two that is level there has this much of the second.
};

Trough FindTrough(std::span<const double> a, std::span<const double> b) {
  Trough trough = {0, kInfinity, 0};
  for (std::size_t j = 0; j < a.size(); ++j) {
    const double lead = a[j] - b[j];
    if (std::max(a[j], b[j]) < trough.value) {
      trough = {static_cast<double>(j), std::max(a[j], b[j]), lead > 0 ? 0.0 : 1.0};
    }
    if (j + 1 == a.size()) break;
    const double fall = a[j] - a[j + 1];
    const double rise = b[j + 1] - b[j];
    if (!(fall > 0 && rise > 0 && lead >= 0 && lead <= fall + rise)) continue;
    const double part = lead / (fall + rise);
    if (a[j] - part * fall <= trough.value) {
      trough = {j + part, a[j] - part * fall, fall / (fall + rise)};
    }
  }
  return trough;
}

}  // namespace

void BoxBounder::Reset(const Domain& domain, const Envelope& envelope, const SearchOptions& options,
                       Incumbent& incumbent, std::span<double> multipliers) {
  domain_ = &domain;
  envelope_ = &envelope;
  options_ = &options;
  incumbent_ = &incumbent;
  best_multipliers_ = multipliers;
  multipliers_.assign(multipliers.begin(), multipliers.end());
  ruled_out_ = -kInfinity;
  program_.Reset(domain, envelope.terms);
}

void BoxBounder::Tighten(Cell& cell) {
  if (!envelope_->curvature.concave) {
    relaxation_.Cover(cell.box, envelope_->terms);
    ShrinkAlongSlopes(cell);
  }
  cell.box.Clamp(cell.point);
  cell.bound = std::min(cell.bound, envelope_->least ? BoundLeast(cell) : BoundGreatest(cell));
}

// If every function rises along a variable that no constraint mentions, only that end matters.
void BoxBounder::ShrinkAlongSlopes(Cell& cell) {
  for (int i = 0; i < cell.box.size; ++i) {
    if (domain_->constrained[i] || cell.box[i].width() == 0) continue;
    bool rises = true;
    bool falls = true;
    for (int j = cell.first; j <= cell.last && (rises || falls); ++j) {
      const Interval slope = relaxation_.Slope(envelope_->function(j), i);
      rises &= slope.low >= 0;
      falls &= slope.high <= 0;
    }
    if (!rises && !falls) continue;
    const double end = falls ? cell.box[i].low : cell.box[i].high;
    cell.box[i] = {end, end};
    relaxation_.Cover(cell.box, envelope_->terms);
  }
}

// The maximum of the greatest is the greatest of the maxima. Following the leaders first raises the
// incumbent, so that the certificate of one function rules out most of the others.
double BoxBounder::BoundGreatest(Cell& cell) {
  const int first = std::exchange(cell.first, envelope_->count);
  const int last = std::exchange(cell.last, -1);
  const bool screen = envelope_->curvature.concave && !options_->plain;
  double greatest = -kInfinity;
  bounded_.assign(envelope_->count, false);
  const auto bound = [&](int j) {
    Coordinates point = cell.point;
    Coordinates blame{};
    const Peak peak = Maximise(envelope_->function(j), cell.box, point, blame);
    bounded_[j] = true;
    if (peak.bound > threshold()) {
      cell.first = std::min(cell.first, j);
      cell.last = std::max(cell.last, j);
    } else {
      ruled_out_ = std::max(ruled_out_, peak.bound);
    }
    if (peak.bound > greatest) {
      greatest = peak.bound;
      cell.point = point;
      cell.blame = blame;
      cell.leader = j;
    }
    return peak.leader;
  };
  for (int j = cell.leader; first <= j && j <= last && !bounded_[j];) j = bound(j);
  for (int j = first; j <= last; ++j) {
    if (bounded_[j]) continue;
    const double quick = screen ? program_.BoundOf(envelope_->function(j), threshold()) : kInfinity;
    if (quick <= threshold()) {
      ruled_out_ = std::max(ruled_out_, quick);
    } else {
      bound(j);
    }
  }
  return greatest;
}

// Any blend of two neighbouring functions lies above the least of them all, so its maximum is a
// bound. Each maximum shows on which side a better blend lies. For concave functions the best blend
// leaves no gap, and a mix of the maxima on its two sides attains it.
double BoxBounder::BoundLeast(Cell& cell) {
  falling_.profile.clear();
  rising_.profile.clear();
  blend_.resize(envelope_->width);
  double least = kInfinity;
  double position = cell.leader;
  for (int round = 0; round < kMaxBlends; ++round) {
    const double* const before = envelope_->function(std::floor(position));
    const double* const after = envelope_->function(std::ceil(position));
    const double part = position - std::floor(position);
    for (int k = 0; k < envelope_->width; ++k) blend_[k] = std::lerp(before[k], after[k], part);
    Coordinates blame{};
    const Peak peak = Maximise(blend_.data(), cell.box, cell.point, blame);
    if (peak.bound < least) {
      least = peak.bound;
      cell.blame = blame;
      cell.leader = std::lround(position);
    }
    if (least <= threshold() || peak.leader < 0 || peak.leader == position) break;

    Witness& witness = peak.leader > position ? falling_ : rising_;
    witness.point = cell.point;
    witness.profile.assign(incumbent_->profile().begin(), incumbent_->profile().end());
    if (falling_.profile.empty() || rising_.profile.empty()) {
      position = peak.leader;
      continue;
    }
    const Trough trough = FindTrough(falling_.profile, rising_.profile);
    for (int i = 0; i < cell.box.size; ++i) {
      cell.point[i] = std::lerp(falling_.point[i], rising_.point[i], trough.share);
    }
    incumbent_->Try(cell.point);
    // No blend's maximum is below the trough.
    if (least <= threshold() || trough.value > threshold() || trough.position == position) break;
    // The rest of the gap is the relaxation's, which only a smaller box can close.
    if (round >= kLeastBlends && least - trough.value < Total(cell.blame)) break;
    position = trough.position;
  }
  // Without concavity even the best blend leaves a gap, to which every variable may add.
  if (Total(cell.blame) < 0.5 * (least - threshold())) cell.blame = {};
  return least;
}

BoxBounder::Peak BoxBounder::Maximise(const double* function, const Box& box, Coordinates& point,
                                      Coordinates& blame) {
  double ceiling = kInfinity;
  const Coordinates* origin = nullptr;
  if (!envelope_->curvature.concave) {
    ceiling = relaxation_.Ceiling(function);
    if (ceiling <= threshold()) return {ceiling, -1};
    relaxed_.resize(envelope_->width);
    relaxation_.Overestimate(function, relaxed_.data(), blame);
    function = relaxed_.data();
    origin = &relaxation_.middle();
    if (!std::isfinite(function[0])) return {ceiling, -1};
  }
  program_.Pose(function, origin, box, threshold(), 0.5 * options_->tolerance);
  Settle(point);
  const double bound = std::min(ceiling, program_.bound());
  const double record = incumbent_->value();
  if (program_.value() == -kInfinity || (bound <= threshold() && program_.value() <= record)) {
    return {bound, -1};
  }
  point = program_.best_point();
  const int leader = incumbent_->Try(point);
  if (incumbent_->value() > record) std::ranges::copy(multipliers_, best_multipliers_.begin());
  return {bound, leader};
}

void BoxBounder::Settle(const Coordinates& start) {
  Budget* const budget = options_->budget;
  if (options_->plain) {
    RunIpopt(program_, *budget);
    if (program_.settled()) return;
  }
  RunNewton(program_, start, multipliers_);
  if (program_.settled() || (budget != nullptr && budget->Spent())) return;
  // One box of many is not worth Ipopt's milliseconds, and kinks defeat it.
  const bool only_box = envelope_->curvature.concave && domain_->listed.none();
  if (budget != nullptr && !options_->plain && only_box && program_.smooth()) {
    RunIpopt(program_, *budget);
  }
  RunEllipsoid(program_);
}

}  // namespace fettle::controls
