#include "core/continuous/gauge_update.h"

#include <algorithm>
#include <cmath>

#include "core/continuous/noisy_line.h"
#include "core/gaussian/normal.h"

namespace fettle {
namespace {

// Each split shrinks a linearisation's error fourfold.
constexpr int kMaxCurvatureSplits = 6;
constexpr int kMaxNoiseSplits = 2;

// In sd of the predicted reading: news further off than this makes a piece irrelevant, and a band's
// edge further off cuts nothing from it.
constexpr double kIrrelevant = 4.5;
constexpr double kUntouched = 8;

// Stands in for an infinite log-likelihood, when a reading is certain or impossible.
constexpr double kDecisive = 1e6;

class GaugeUpdate {
 public:
  GaugeUpdate(const GaugeNews& news, const Range& range, Posterior& posterior)
      : news_(news), range_(range), posterior_(posterior) {}

  void Run(const Gaussian& prior, int depth) {
    Lineariser linearise(prior);
    const auto [line, sd, sd_variance, noise, variance] =
        NoisyLine(linearise, news_.reads, news_.sd);
    const double spread = std::sqrt(variance);
    const double distance =
        std::min(std::abs(news_.band.low - line.mean), std::abs(news_.band.high - line.mean));
    if (spread <= 1e-12 * std::abs(line.mean)) {
      AddCertain(prior, line);
      return;
    }
    if (line.residual > 0 || sd_variance > 0) posterior_.MarkApproximate();

    const bool curved =
        depth < kMaxCurvatureSplits && line.residual > 0.02 * noise + 5e-4 * variance;
    const bool uneven = depth < kMaxNoiseSplits && sd_variance > 0.02 * noise + 2e-3 * variance;
    if ((curved || uneven) && (depth == 0 || distance < kIrrelevant * spread)) {
      const Vector axis = curved ? linearise.CurvedAxis(line) : linearise.SteepAxis(sd);
      for (const Gaussian& part : Split(prior, axis)) Run(part, depth + 1);
      return;
    }

    const Vector gain = Scaled(CovarianceWith(prior, line.slope), 1 / spread);
    const Interval band = {(news_.band.low - line.mean) / spread,
                           (news_.band.high - line.mean) / spread};
    if (news_.band.width() == 0) {
      AddReading(prior, gain, band.low, spread);
    } else {
      AddBand(prior, gain, band, /*sharp=*/noise < 0.25 * variance);
    }
  }

 private:
  // `z` and `band` below are in sd of the predicted reading, and `gain` is for that unit.
  void AddReading(Gaussian piece, const Vector& gain, double z, double spread) {
    ShiftAlong(gain, z, -1, piece);
    posterior_.Add(piece, -0.5 * z * z - std::log(spread), 2 * NormalCdf(-std::abs(z)));
  }

  void AddBand(const Gaussian& prior, const Vector& gain, Interval band, bool sharp) {
    if (band.low < -kUntouched && band.high > kUntouched) {
      posterior_.Add(prior, 0, 1);
      return;
    }
    posterior_.MarkApproximate();
    const auto add = [&](const TruncatedNormal& part) {
      Gaussian piece = prior;
      ShiftAlong(gain, part.mean, part.variance - 1, piece);
      posterior_.Add(piece, part.log_mass, std::exp(part.log_mass));
    };
    // A deep, sharp cut leaves a shape far from Gaussian. Two slices follow it better than one.
    const TruncatedNormal whole = Truncate(band.low, band.high);
    if (sharp && whole.log_mass < -0.05 && whole.variance > 1e-3) {
      add(Truncate(band.low, whole.mean));
      add(Truncate(whole.mean, band.high));
    } else {
      add(whole);
    }
  }

  // The belief leaves no doubt about the reading. If it is wrong, believe the gauge: move the state
  // as little as possible, measured in ranges, to where it agrees.
  void AddCertain(Gaussian piece, const Linearisation& line) {
    const double miss = std::clamp(line.mean, news_.band.low, news_.band.high) - line.mean;
    if (std::abs(miss) <= 1e-9 * std::abs(line.mean)) {
      posterior_.Add(piece, news_.band.width() == 0 ? kDecisive : 0, 1);
      return;
    }
    Gaussian around = {.size = piece.size, .mean = piece.mean};
    for (int i = 0; i < piece.size; ++i) {
      around.covariance[i][i] = std::pow(1e-4 * range_.width(i), 2);
    }
    const Vector slope = Lineariser(around)(news_.reads).slope;
    const Vector direction = CovarianceWith(around, slope);
    if (const double effect = Dot(slope, direction); effect > 0) {
      piece.mean = Moved(piece.mean, miss / effect, direction);
    }
    posterior_.Add(piece, -kDecisive * (1000 + std::log(std::abs(miss))), 0);
  }

  const GaugeNews& news_;
  const Range& range_;
  Posterior& posterior_;
};

}  // namespace

void UpdateByGauge(const Gaussian& prior, const GaugeNews& news, const Range& range,
                   Posterior& posterior) {
  GaugeUpdate(news, range, posterior).Run(prior, 0);
}

}  // namespace fettle
