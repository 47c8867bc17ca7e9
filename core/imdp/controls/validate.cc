#include "core/imdp/controls/validate.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "core/base/errors.h"
#include "core/expression/identity.h"
#include "core/imdp/controls/basis.h"
#include "core/imdp/controls/search.h"

namespace fettle::controls {
namespace {

constexpr int kFewBoxes = 50;
constexpr int kMaxBoxes = 100'000;

bool IsOpen(const Maximum& found) {
  return found.value <= kBoundsTolerance && found.bound > kBoundsTolerance;
}

// Each requirement is that some signed sum of bounds, its excess, is nowhere positive.
class Validator {
 public:
  Validator(const ControlledRow& row, std::span<const Curvature> curvatures, const RowNames& names)
      : set_(row.controls()),
        bounds_(row.bounds()),
        curvatures_(curvatures),
        names_(names),
        excess_(bounds_.width()),
        multipliers_(set_.domain().constraint_count) {}

  absl::Status CheckSuccessor(int successor) {
    const int lower = 2 * successor;
    const int upper = lower + 1;
    const auto refuse = [&](std::string_view claim, std::string_view fault, const Maximum& found) {
      const std::string name = names_.successor(successor);
      return Refuse("to." + name, fmt::format("the {} of reaching '{}'", claim, name), fault, found,
                    fmt::format("the bounds are [{:.10g}, {:.10g}]", Total(lower, 1, found.point),
                                Total(upper, 1, found.point)));
    };
    if (const auto found = Start(0).Add(-1, lower).Search()) {
      return refuse("lower bound on the chance", "is below 0", *found);
    }
    if (const auto found = Start(-1).Add(1, upper).Search()) {
      return refuse("upper bound on the chance", "is above 1", *found);
    }
    if (const auto found = Start(0).Add(1, lower).Add(-1, upper).Search()) {
      return refuse("lower bound on the chance", "is above the upper bound", *found);
    }
    return absl::OkStatus();
  }

  // Side 0 is that of the lower bounds, and 1 that of the upper.
  absl::Status CheckTotal(int side) {
    const double sign = side == 0 ? 1 : -1;
    Start(-sign);
    for (int bound = side; bound < bounds_.size(); bound += 2) Add(sign, bound);
    const std::optional<Maximum> found = Search();
    if (!found) return absl::OkStatus();
    return Refuse("to", side == 0 ? "the sum of the lower bounds" : "the sum of the upper bounds",
                  side == 0 ? "is above 1, which admits no distribution,"
                            : "is below 1, which admits no distribution,",
                  *found,
                  fmt::format("it is {:.10g}", Total(side, bounds_.size() / 2, found->point)));
  }

 private:
  Validator& Start(double constant) {
    std::ranges::fill(excess_, 0.0);
    excess_[0] = constant;
    curvature_ = {};
    return *this;
  }

  Validator& Add(double sign, int bound) {
    bounds_.AddTo(bound, sign, excess_.data());
    curvature_ = curvature_ + sign * curvatures_[bound];
    return *this;
  }

  // Nothing, if the excess is proved to stay within the tolerance.
  std::optional<Maximum> Search() {
    if (RangeOf(excess_.data(), bounds_.terms(), set_.space().box()).high <= kBoundsTolerance) {
      return std::nullopt;
    }
    // Most bounds are valid all over the box, where the proof is easier.
    Maximum found = SearchOver(set_.space().whole(), kFewBoxes);
    if (IsOpen(found)) {
      if (IsIdenticallyZero(ExcessBeyond(found.value))) return std::nullopt;
      found = SearchOver(set_.space().whole(), kMaxBoxes);
    }
    if (found.bound > kBoundsTolerance && !multipliers_.empty()) {
      found = SearchOver(set_.domain(), kMaxBoxes);
    }
    if (found.bound <= kBoundsTolerance) return std::nullopt;
    return found;
  }

  // Chances that are known exactly add up to the same at every control, which no search can show.
  Expression ExcessBeyond(double level) const {
    const int monomials = MonomialCount(set_.size());
    Form form = {Quadratic(excess_.begin(), excess_.begin() + monomials)};
    for (std::size_t t = 0; t < bounds_.terms().size(); ++t) {
      form.terms.push_back({excess_[monomials + t], bounds_.terms()[t].expression});
    }
    // A level this near to 0 is the rounding of an excess of 0.
    if (std::abs(level) > 1e-14) form.quadratic[0] -= level;
    return ToExpression(form, set_.size());
  }

  Maximum SearchOver(const Domain& domain, int max_boxes) {
    const Envelope envelope = {excess_.data(), 1, bounds_.width(), bounds_.terms(), curvature_};
    std::ranges::fill(multipliers_, 0.0);
    return FindMaximum(domain, envelope, {.limit = kBoundsTolerance, .max_boxes = max_boxes},
                       set_.default_point(),
                       std::span(multipliers_).first(domain.constraint_count));
  }

  // The sum of `count` bounds of one side.
  double Total(int first, int count, const Coordinates& point) const {
    Basis basis;
    basis.Reset(set_.size(), bounds_.terms());
    basis.MoveTo(point.data());
    double total = 0;
    for (int i = 0; i < count; ++i) total += bounds_.Evaluate(first + 2 * i, basis.values());
    return total;
  }

  absl::Status Refuse(std::string_view field, std::string_view subject, std::string_view fault,
                      const Maximum& found, std::string_view figures) const {
    const std::string control = set_.space().Describe(found.point);
    if (!IsOpen(found)) {
      return FieldError(field, fmt::format("in state '{}', {} {} at {}, where {}", names_.state,
                                           subject, fault, control, figures));
    }
    return FieldError(
        field, fmt::format("in state '{}', it could be neither proved nor refuted that {} {} at "
                           "some control; the closest found is {}, where {}. Leave more room, "
                           "or clip the bound with min or max",
                           names_.state, subject, fault, control, figures));
  }

  const ControlSet& set_;
  const FunctionList& bounds_;
  std::span<const Curvature> curvatures_;
  const RowNames& names_;
  std::vector<double> excess_;
  Curvature curvature_;
  std::vector<double> multipliers_;
};

}  // namespace

absl::Status ValidateBounds(const ControlledRow& row, std::span<const Curvature> curvatures,
                            const RowNames& names) {
  Validator validator(row, curvatures, names);
  for (int i = 0; i < row.size(); ++i) FETTLE_RETURN_IF_ERROR(validator.CheckSuccessor(i));
  FETTLE_RETURN_IF_ERROR(validator.CheckTotal(0));
  return validator.CheckTotal(1);
}

}  // namespace fettle::controls
