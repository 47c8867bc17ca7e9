#include "core/imdp/controls/controlled_row.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "core/base/errors.h"
#include "core/imdp/controls/basis.h"
#include "core/imdp/controls/validate.h"

namespace fettle {
namespace {

// A backup keeps a coefficient for each successor and each term: this many take 128 MB.
constexpr std::size_t kMaxPivotCoefficients = 1 << 24;

absl::Status BoundError(const RowNames& names, int bound, std::string_view cause) {
  const std::string successor = names.successor(bound / 2);
  return FieldError("to." + successor,
                    fmt::format("in state '{}', the {} bound for '{}': {}", names.state,
                                bound % 2 == 0 ? "lower" : "upper", successor, cause));
}

absl::StatusOr<int> CountBounds(const BoundsSpec& spec, int controls) {
  if (spec.degree < 0 || spec.degree > 2) return FieldError("degree", "must be 0, 1 or 2");
  const int stride = MonomialCount(controls, spec.degree);
  const int count =
      spec.formulas.empty() ? spec.coefficients.size() / stride : spec.formulas.size();
  if (count % 2 != 0 ||
      (!spec.coefficients.empty() && spec.coefficients.size() != count * stride)) {
    return FieldError("to", "needs a lower and an upper bound for each successor");
  }
  if (count == 0) return FieldError("to", "there are no successors");
  return count;
}

// By bound: its formula, if it has one.
absl::StatusOr<std::vector<std::optional<Form>>> ReadFormulas(const controls::ControlSpace& space,
                                                              const BoundsSpec& spec,
                                                              const RowNames& names) {
  std::vector<std::optional<Form>> forms(spec.formulas.size());
  for (std::size_t bound = 0; bound < forms.size(); ++bound) {
    if (spec.formulas[bound].empty() && !spec.coefficients.empty()) continue;
    absl::StatusOr<Form> form = space.Read(spec.formulas[bound]);
    if (!form.ok()) return BoundError(names, bound, std::string(form.status().message()));
    forms[bound] = *std::move(form);
  }
  return forms;
}

// The spec's coefficients in scaled coordinates, with room for polynomials of `degree`.
absl::StatusOr<std::vector<double>> TakePolynomials(const controls::ControlSpace& space,
                                                    BoundsSpec spec, int count, int degree,
                                                    const RowNames& names) {
  const int given = MonomialCount(space.names().size(), spec.degree);
  space.Rescale(spec.degree, spec.coefficients);
  const auto fault = std::ranges::find_if_not(spec.coefficients, controls::IsModest);
  if (fault != spec.coefficients.end()) {
    return BoundError(names, (fault - spec.coefficients.begin()) / given,
                      "a coefficient is too large or not finite");
  }
  const int stride = MonomialCount(space.names().size(), degree);
  if (spec.coefficients.size() == count * stride) return std::move(spec.coefficients);
  std::vector<double> polynomials(count * stride);
  for (std::size_t k = 0; k < spec.coefficients.size(); ++k) {
    polynomials[k / given * stride + k % given] = spec.coefficients[k];
  }
  return polynomials;
}

}  // namespace

std::string_view NameOf(ControlCase control_case) {
  constexpr std::array kNames = {"listed", "linear", "convex", "concave", "general"};
  return kNames[static_cast<int>(control_case)];
}

absl::StatusOr<ControlledRow> ControlledRow::Compile(std::shared_ptr<const ControlSet> controls,
                                                     BoundsSpec spec, const RowNames& names) {
  const controls::ControlSpace& space = controls->space();
  const int size = controls->size();
  FETTLE_ASSIGN_OR_RETURN(const int count, CountBounds(spec, size));
  FETTLE_ASSIGN_OR_RETURN(const auto forms, ReadFormulas(space, spec, names));
  int degree = spec.degree;
  for (const std::optional<Form>& form : forms) {
    if (form) degree = std::max(degree, Degree(size, form->quadratic));
  }
  FETTLE_ASSIGN_OR_RETURN(std::vector<double> polynomials,
                          TakePolynomials(space, std::move(spec), count, degree, names));

  ControlledRow row;
  const std::span<const controls::Term> cost_terms = controls->cost().terms();
  row.bounds_ = {size, degree, std::move(polynomials), {cost_terms.begin(), cost_terms.end()}};
  row.controls_ = std::move(controls);
  std::vector<Curvature> curvatures(count);
  for (int bound = 0; bound < count; ++bound) {
    curvatures[bound] = !forms.empty() && forms[bound]
                            ? row.bounds_.Assign(bound, *forms[bound], space.box())
                            : row.bounds_.PolynomialCurvature(bound, space.box());
    row.curvature_ = row.curvature_ + (bound % 2 == 0 ? 1 : -1) * curvatures[bound];
    if (row.bounds_.terms().size() * row.size() > kMaxPivotCoefficients) {
      return FieldError("to", fmt::format("in state '{}', the successors times the different terms "
                                          "that are not quadratic exceed the limit of {}",
                                          names.state, kMaxPivotCoefficients));
    }
  }
  FETTLE_RETURN_IF_ERROR(controls::ValidateBounds(row, curvatures, names));
  return row;
}

ControlCase ControlledRow::control_case() const {
  const controls::Domain& domain = controls_->domain();
  const Curvature pivots = curvature_ + -1 * controls_->cost_curvature();
  if (domain.finite) return ControlCase::kListed;
  if (pivots.affine() && domain.polytope) return ControlCase::kLinear;
  if (pivots.concave) return ControlCase::kConcave;
  return pivots.convex && !domain.vertices.empty() ? ControlCase::kConvex : ControlCase::kGeneral;
}

void ControlledRow::BoundsAt(std::span<const double> control, std::span<double> lower,
                             std::span<double> upper) const {
  thread_local controls::Basis basis;
  basis.Reset(controls_->size(), bounds_.terms());
  basis.MoveTo(controls_->space().ToPoint(control).data());
  for (int i = 0; i < size(); ++i) {
    lower[i] = std::clamp(bounds_.Evaluate(2 * i, basis.values()), 0.0, 1.0);
    upper[i] = std::clamp(bounds_.Evaluate(2 * i + 1, basis.values()), lower[i], 1.0);
  }
}

}  // namespace fettle
