#include <cmath>

#include "core/imdp/controls/concave_methods.h"
#include "core/imdp/controls/newton_step.h"

namespace fettle::controls {
namespace {

constexpr int kMaxSteps = 30;
constexpr int kMaxRetreats = 8;

// A fall in the Lagrangian that is smaller than this share of its parts is rounding.
constexpr double kRounding = 1e-13;

// Each step maximises a model of the Lagrangian at the new multipliers, so a short enough step
// raises it. Unlike a penalty function, it never turns down a full step near the optimum.
class Merit {
 public:
  Merit(const ConcaveProgram& program, std::span<const double> multipliers)
      : program_(program), multipliers_(multipliers), least_(Lagrangian(-kRounding)) {}

  bool kept() const { return Lagrangian(0) >= least_; }

 private:
  double Lagrangian(double margin) const {
    double value = program_.objective()[0] + margin * std::abs(program_.objective()[0]);
    for (int i = 0; i < program_.constraint_count(); ++i) {
      value -= multipliers_[i] * (program_.constraint(i)[0] - margin);
    }
    return value;
  }

  const ConcaveProgram& program_;
  std::span<const double> multipliers_;
  double least_;
};

void MoveTowards(const Coordinates& target, double share, const Box& box, Coordinates& point) {
  for (int i = 0; i < box.size; ++i) point[i] += share * (target[i] - point[i]);
  box.Clamp(point);
}

}  // namespace

void RunNewton(ConcaveProgram& program, Coordinates point, std::span<double> multipliers) {
  const Box& box = program.box();
  box.Clamp(point);
  if (!program.Visit(point)) {
    MoveTowards(OffCentre(box), 0.01, box, point);
    if (!program.Visit(point)) return;
  }
  program.Certify(multipliers);
  for (int step = 0; step < kMaxSteps && !program.settled(); ++step) {
    Coordinates next = point;
    if (const StepOutcome outcome = FindNewtonStep(program, multipliers, next);
        outcome != StepOutcome::kFound) {
      if (outcome == StepOutcome::kInfeasible) program.CertifyEmpty(multipliers);
      std::ranges::fill(multipliers, 0.0);
      return;
    }
    const Merit merit(program, multipliers);
    for (int retreats = 0;; ++retreats) {
      // An infinite slope, as of sqrt at 0, means that the optimum lies just short of the step.
      const bool finite = program.Visit(next);
      if (finite && merit.kept()) break;
      if (retreats == kMaxRetreats) return;
      MoveTowards(point, finite ? 0.5 : 0.1, box, next);
    }
    point = next;
    program.Certify(multipliers);
  }
}

}  // namespace fettle::controls
