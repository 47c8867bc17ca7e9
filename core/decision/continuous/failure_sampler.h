// Draws paths of the true state under a fixed list of actions, so that even a rare failure is seen
// often.
//
// For some of the steps it finds the likeliest noise that has failed by then, as in first-order
// reliability methods, and shifts a share of the paths that way. Weighing each path against all the
// shifts together leaves no bias, however curved the model is.

#pragma once

#include <vector>

#include "core/base/random.h"
#include "core/continuous/model.h"
#include "core/decision/process.h"

namespace fettle::decision {

// For one thread at a time. The model must have a failure, and what it is given must outlive
// it. Once `halted` is true, its paths mean nothing.
class FailureSampler {
 public:
  enum class Aim { kLastStep, kEveryStep };

  struct Path {
    struct Failed {
      int step;  // From 1.
      double cost;
    };

    bool failed_at_start = false;
    std::vector<Failed> failures;
    double weight = 1;  // Set only if there are failures.
  };

  FailureSampler(const ContinuousModel& model, const Mixture& from, std::vector<int> actions,
                 Aim aim, const Halted& halted);

  // Successive turns take the shifts in rotation. Once the path has failed and has `at_least`
  // steps, it ends. It lasts until the next call.
  const Path& Draw(std::size_t turn, int at_least, Random& random);

  // How many moves it has worked out.
  double moves() const { return moves_; }

 private:
  // A change of the start, by the covariance times `pull`, and of each move's noise.
  struct Shift {
    Vector pull{};
    std::vector<Vector> noise;
  };
  struct Tilt {
    Shift shift;
    Mixture start;
    double log_scale = 0;  // Of the start's density.
  };

  // The margin after the shift's last move. It keeps the states on the way.
  double MarginUnder(const Shift& shift);
  // The slope of that margin in the start and in the noise, after `MarginUnder`.
  Shift Slope(const Shift& shift);
  double Overlap(const Shift& a, const Shift& b) const;
  Shift Search(Shift shift);

  bool Tired() const;

  // Adds the tilts for a step. Gives how many sd away failure is then.
  double AimAt(int step);
  void AimAtEveryStep();
  void Add(Shift shift);
  double Weigh(const Vector& start) const;

  const ContinuousModel& model_;
  const Mixture& from_;
  const Halted& halted_;
  const Gaussian whole_;
  const std::vector<int> actions_;
  std::vector<Tilt> tilts_;
  std::size_t plain_turns_ = 1;
  std::vector<Vector> states_;
  std::vector<Vector> noise_;
  Path path_;
  double moves_ = 0;
};

}  // namespace fettle::decision
