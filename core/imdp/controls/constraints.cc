#include "core/imdp/controls/constraints.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/base/errors.h"
#include "core/expression/curvature.h"
#include "core/imdp/controls/vertices.h"

namespace fettle::controls {
namespace {

// Each kink doubles the pieces of a constraint.
constexpr int kMaxKinks = 6;

// Keeps a listed value that meets `a < b` only with equality out of the set.
constexpr double kStrictMargin = 100 * kFeasibility;

struct Survey {
  Curvature curvature;
  Interval range;
};

Survey SurveyOf(const Form& form, std::span<const Interval> box) {
  FunctionList list(box.size(), 2, std::vector<double>(MonomialCount(box.size())));
  const Curvature curvature = list.Assign(0, form, box);
  return {curvature, RangeOf(list.Tabulate().data(), list.terms(), box)};
}

// The two expressions of which the weighted term is the greater, if it has that shape.
std::vector<Expression> BranchesOf(const Form::Term& term) {
  const Operation root = term.expression.nodes().back().operation;
  const bool takes_greater = term.weight > 0 ? root == Operation::kMax || root == Operation::kAbs
                                             : root == Operation::kMin;
  if (!takes_greater) return {};
  std::vector<Expression> branches = term.expression.Operands();
  if (root == Operation::kAbs) branches.push_back(Combine(Operation::kNegate, branches[0]));
  return branches;
}

// `max(p, q) + r <= 0` says the same as `p + r <= 0` and `q + r <= 0`, which are smooth, and often
// linear. The form must be convex, and so is each piece.
void AppendPieces(const Form& form, std::span<const Interval> box, int kinks,
                  std::vector<Form>& pieces) {
  for (const Form::Term& term : form.terms) {
    std::vector<Form> halves;
    for (const Expression& branch : BranchesOf(term)) {
      Form& half = halves.emplace_back(form);
      half.Add(-1, {Quadratic(half.quadratic.size()), {term}});
      half.Add(term.weight, ToForm(branch, box.size()));
    }
    const auto is_convex = [&](const Form& half) { return SurveyOf(half, box).curvature.convex; };
    if (kinks == kMaxKinks || halves.empty() || !std::ranges::all_of(halves, is_convex)) continue;
    for (const Form& half : halves) AppendPieces(half, box, kinks + 1, pieces);
    return;
  }
  pieces.push_back(form);
}

// Appends functions that are not positive exactly where the constraint holds, scaled to about 1.
absl::Status ReadConstraint(const ControlSpace& space, const std::string& text,
                            std::vector<Form>& functions, VariableSet& constrained) {
  FETTLE_ASSIGN_OR_RETURN(const Condition condition, ParseCondition(text, space.symbols()));
  FETTLE_ASSIGN_OR_RETURN(const Form excess,
                          space.Admit(Combine(Operation::kNegate, condition.margin)));
  const Survey survey = SurveyOf(excess, space.box());
  const VariableSet variables = VariablesOf(condition.margin);
  const VariableSet continuous = MovingVariables(space.box()) & ~space.whole().listed;
  const bool strict = !condition.inclusive && (variables & continuous).none();
  if (strict ? survey.range.high < 0 : survey.range.high <= 0) return absl::OkStatus();
  if (!survey.curvature.convex) {
    return absl::InvalidArgumentError(
        "is not convex, or not in a form that shows it: put a convex expression on the smaller "
        "side and a concave one on the greater, as in a^2 + b^2 <= 1 or sqrt(a * b) >= 0.5");
  }
  constrained |= variables;
  std::vector<Form> pieces;
  AppendPieces(excess, space.box(), 0, pieces);
  for (const Form& piece : pieces) {
    // How far the function rises outside the set says nothing of the accuracy needed at its edge.
    double size = 0;
    for (const double coefficient : piece.quadratic) size += std::abs(coefficient);
    const double depth = -SurveyOf(piece, space.box()).range.low;
    if (std::isfinite(depth)) size = std::max(size, depth);
    Form& scaled = functions.emplace_back(Quadratic(piece.quadratic.size()));
    scaled.quadratic[0] = strict ? kStrictMargin : 0;
    scaled.Add(std::isnormal(size) ? 1 / size : 1, piece);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Domain> CutDomain(const ControlSpace& space,
                                 std::span<const std::string> constraints) {
  Domain domain = space.whole();
  std::vector<Form> functions;
  for (std::size_t i = 0; i < constraints.size(); ++i) {
    FETTLE_RETURN_IF_ERROR(
        WithinField(fmt::format("constraints[{}]", i),
                    ReadConstraint(space, constraints[i], functions, domain.constrained)));
  }
  if (functions.empty()) return domain;
  FunctionList list(domain.variables(), 2,
                    std::vector<double>(functions.size() * MonomialCount(domain.variables())));
  for (std::size_t i = 0; i < functions.size(); ++i) list.Assign(i, functions[i], space.box());
  domain.constraint_count = list.size();
  domain.constraint_width = list.width();
  domain.constraint_table = list.Tabulate();
  domain.constraint_terms.assign(list.terms().begin(), list.terms().end());
  ListVertices(domain);
  return domain;
}

}  // namespace fettle::controls
