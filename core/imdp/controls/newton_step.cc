#include "core/imdp/controls/newton_step.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/imdp/controls/linear_system.h"

namespace fettle::controls {
namespace {

// Beside a model scaled to 1: the curvature that gives flat directions a maximum, and the size
// under which a violation or a rate is rounding.
constexpr double kLeastCurvature = 1e-10;
constexpr double kNegligible = 1e-13;

constexpr int kMaxChanges = 100;

// A side of the box, or a linearised constraint.
struct Limit {
  int index;  // Of the variable or the constraint.
  int side;   // 1 for the upper side, -1 for the lower, 0 for a constraint.
};

// A step, and the force with which each binding limit holds it back.
struct Balance {
  Coordinates step;
  Coordinates forces;
};

class StepFinder {
 public:
  StepFinder(const ConcaveProgram& program, std::span<double> multipliers)
      : program_(program), size_(program.variables()), multipliers_(multipliers) {
    BuildModel();
  }

  StepOutcome Find(Coordinates& next) {
    if (!StartFromBindingLimits()) return StepOutcome::kFailed;
    for (Limit broken; FindMostBroken(broken);) {
      if (const StepOutcome outcome = Enforce(broken); outcome != StepOutcome::kFound) {
        return outcome;
      }
    }
    WriteMultipliers(balance_, scale_);
    for (int i = 0; i < size_; ++i) next[i] = program_.point()[i] + balance_.step[i];
    for (const Limit limit : binding()) {
      if (limit.side != 0) next[limit.index] = EndOf(limit);
    }
    program_.box().Clamp(next);
    return StepOutcome::kFound;
  }

 private:
  std::span<const Limit> binding() const { return std::span(binding_).first(binding_count_); }
  const double* NormalOf(Limit constraint) const {
    return program_.constraint(constraint.index) + 1;
  }
  double EndOf(Limit side) const {
    return side.side > 0 ? program_.box()[side.index].high : program_.box()[side.index].low;
  }

  // How far the step goes in the direction that the limit forbids.
  double Along(Limit limit, const Coordinates& step) const {
    if (limit.side != 0) return limit.side * step[limit.index];
    double sum = 0;
    for (int i = 0; i < size_; ++i) sum += NormalOf(limit)[i] * step[i];
    return sum;
  }
  double Room(Limit limit) const {
    if (limit.side == 0) return -program_.constraint(limit.index)[0];
    return limit.side * (EndOf(limit) - program_.point()[limit.index]);
  }
  double Excess(Limit limit) const { return Along(limit, balance_.step) - Room(limit); }

  void BuildModel() {
    Coefficients lagrangian;
    program_.ExpandLagrangian(1, multipliers_, lagrangian.data());
    for (int i = 0; i < size_; ++i) {
      scale_ = std::max(scale_, std::abs(program_.objective()[1 + i]));
    }
    for (int k = 1 + size_; k < MonomialCount(size_); ++k) {
      if (!std::isfinite(lagrangian[k])) lagrangian[k] = 0;
      scale_ = std::max(scale_, std::abs(lagrangian[k]));
    }
    if (scale_ < std::numeric_limits<double>::min()) scale_ = 1;
    const double inverse = 1 / scale_;
    FillHessian(size_, lagrangian.data(), -inverse, stiffness_);
    for (int i = 0; i < size_; ++i) {
      stiffness_[i][i] += kLeastCurvature;
      slopes_[i] = program_.objective()[1 + i] * inverse;
    }
  }

  // Balances `pull` against the stiffness, with the binding limits met exactly. If `from_rest`,
  // the result is instead the change in a balance for each unit of extra pull.
  bool Solve(const Coordinates& pull, bool from_rest, Balance& balance) const {
    std::array<int, kMaxQuadraticVariables> free;
    std::array<int, kMaxQuadraticVariables> constraints;  // Positions among the binding limits.
    int free_count = 0;
    int constraint_count = 0;
    VariableSet held = ~program_.moving();
    std::fill_n(balance.step.begin(), size_, 0.0);
    for (int b = 0; b < binding_count_; ++b) {
      const Limit limit = binding_[b];
      if (limit.side == 0) {
        constraints[constraint_count++] = b;
      } else {
        held[limit.index] = true;
        if (!from_rest) balance.step[limit.index] = limit.side * Room(limit);
      }
    }
    for (int i = 0; i < size_; ++i) {
      if (!held[i]) free[free_count++] = i;
    }
    const auto net_pull = [&](int i) {
      double net = pull[i];
      for (int j = 0; j < size_; ++j) net -= stiffness_[i][j] * balance.step[j];
      return net;
    };

    LinearSystem system;
    system.size = free_count + constraint_count;
    for (int f = 0; f < free_count; ++f) {
      for (int g = 0; g < free_count; ++g) system.rows[f][g] = stiffness_[free[f]][free[g]];
      system.rows[f][system.size] = net_pull(free[f]);
    }
    for (int c = 0; c < constraint_count; ++c) {
      const Limit limit = binding_[constraints[c]];
      auto& row = system.rows[free_count + c];
      for (int f = 0; f < free_count; ++f) {
        row[f] = system.rows[f][free_count + c] = NormalOf(limit)[free[f]];
      }
      std::fill_n(&row[free_count], constraint_count, 0.0);
      row[system.size] = from_rest ? 0 : Room(limit) - Along(limit, balance.step);
    }
    if (!system.Solve()) return false;

    for (int f = 0; f < free_count; ++f) balance.step[free[f]] = system.solution[f];
    for (int c = 0; c < constraint_count; ++c) {
      balance.forces[constraints[c]] = system.solution[free_count + c];
    }
    for (int b = 0; b < binding_count_; ++b) {
      const auto [i, side] = binding_[b];
      if (side == 0) continue;
      double net = net_pull(i);
      for (int c = 0; c < constraint_count; ++c) {
        net -= balance.forces[constraints[c]] * NormalOf(binding_[constraints[c]])[i];
      }
      balance.forces[b] = side * net;
    }
    return true;
  }

  void Release(int position) { binding_[position] = binding_[--binding_count_]; }

  // Takes the limits that bind at the current point, and releases any that would have to pull.
  bool StartFromBindingLimits() {
    int freedom = 0;
    for (int i = 0; i < size_; ++i) {
      if (!program_.moving()[i]) continue;
      ++freedom;
      for (const int side : {-1, 1}) {
        if (Room({i, side}) == 0) binding_[binding_count_++] = {i, side};
      }
    }
    for (int c = 0; c < program_.constraint_count() && binding_count_ < freedom; ++c) {
      if (multipliers_[c] > 0) binding_[binding_count_++] = {c, 0};
    }
    while (true) {
      if (!Solve(slopes_, false, balance_)) {
        if (binding_count_-- == 0) return false;
        continue;
      }
      const std::span forces = std::span(balance_.forces).first(binding_count_);
      const auto weakest = std::ranges::min_element(forces);
      if (forces.empty() || *weakest >= 0) return true;
      Release(weakest - forces.begin());
    }
  }

  bool FindMostBroken(Limit& broken) const {
    double most = kNegligible;
    const auto consider = [&](Limit limit) {
      if (const double excess = Excess(limit); excess > most) {
        most = excess;
        broken = limit;
      }
    };
    for (int i = 0; i < size_; ++i) consider({i, balance_.step[i] > 0 ? 1 : -1});
    for (int c = 0; c < program_.constraint_count(); ++c) {
      const auto is_it = [&](Limit limit) { return limit.side == 0 && limit.index == c; };
      if (std::ranges::none_of(binding(), is_it)) consider({c, 0});
    }
    return most > kNegligible;
  }

  // Pushes back along the limit ever harder until it is met, releasing each binding limit whose
  // force falls to 0 on the way.
  StepOutcome Enforce(Limit broken) {
    Coordinates push;
    for (int i = 0; i < size_; ++i) {
      push[i] = broken.side == 0 ? -NormalOf(broken)[i] : -broken.side * (i == broken.index);
    }
    for (bool met = false; !met;) {
      Balance rate;
      if (++changes_ > kMaxChanges || !Solve(push, true, rate)) return StepOutcome::kFailed;
      const double retreat = -Along(broken, rate.step);
      met = retreat > kNegligible && binding_count_ < program_.moving().count();
      double force = met ? Excess(broken) / retreat : kInfinity;
      int released = -1;
      for (int b = 0; b < binding_count_; ++b) {
        if (rate.forces[b] < -kNegligible && balance_.forces[b] / -rate.forces[b] < force) {
          force = balance_.forces[b] / -rate.forces[b];
          released = b;
        }
      }
      if (released >= 0) {
        met = false;
        Release(released);
      } else if (met) {
        binding_[binding_count_++] = broken;
      } else {
        WriteMultipliers(rate, 1);
        if (broken.side == 0) multipliers_[broken.index] = 1;
        return StepOutcome::kInfeasible;
      }
      if (!Solve(slopes_, false, balance_)) return StepOutcome::kFailed;
    }
    return StepOutcome::kFound;
  }

  void WriteMultipliers(const Balance& balance, double scale) {
    std::ranges::fill(multipliers_, 0.0);
    for (int b = 0; b < binding_count_; ++b) {
      if (binding_[b].side != 0) continue;
      multipliers_[binding_[b].index] = scale * std::max(balance.forces[b], 0.0);
    }
  }

  const ConcaveProgram& program_;
  int size_;
  std::span<double> multipliers_;
  double scale_ = 0;
  SquareMatrix stiffness_;  // Minus the Lagrangian's Hessian.
  Coordinates slopes_;
  std::array<Limit, kMaxQuadraticVariables> binding_;
  int binding_count_ = 0;
  int changes_ = 0;
  Balance balance_;
};

}  // namespace

StepOutcome FindNewtonStep(const ConcaveProgram& program, std::span<double> multipliers,
                           Coordinates& next) {
  return StepFinder(program, multipliers).Find(next);
}

}  // namespace fettle::controls
