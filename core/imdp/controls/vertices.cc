#include "core/imdp/controls/vertices.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/imdp/controls/linear_system.h"

namespace fettle::controls {
namespace {

// Past these, branch and bound is the quicker way to a maximum.
constexpr int kMaxVertices = 4096;
constexpr int kMaxCandidates = 200'000;

constexpr double kSamePoint = 1e-13;

// At a vertex each variable is at an end or a listed value, or else is among those that are fixed
// by as many constraints that hold with equality. Every such choice is tried.
class VertexLister {
 public:
  explicit VertexLister(const Domain& domain) : domain_(domain) {
    basis_.Reset(domain.variables(), domain.constraint_terms);
  }

  // None if they are too many.
  std::vector<double> List() && { return Place(0) ? std::move(vertices_) : std::vector<double>(); }

 private:
  bool Place(int variable) {
    if (variable == domain_.variables()) return Tighten(0);
    const Interval side = domain_.box[variable];
    const bool continuous = !domain_.listed[variable] && side.width() > 0;
    const std::vector<double> ends =
        continuous ? std::vector{side.low, side.high} : std::vector{side.low};
    for (const double value : domain_.listed[variable] ? domain_.values[variable] : ends) {
      point_[variable] = value;
      if (!Place(variable + 1)) return false;
    }
    if (!continuous || !domain_.constrained[variable]) return true;
    point_[variable] = 0;
    unknowns_.push_back(variable);
    const bool within_limits = unknowns_.size() > domain_.constraint_count || Place(variable + 1);
    unknowns_.pop_back();
    return within_limits;
  }

  bool Tighten(int first) {
    if (tight_.size() == unknowns_.size()) {
      Intersect();
      return ++candidates_ <= kMaxCandidates && vertices_.size() <= kMaxVertices * domain_.box.size;
    }
    for (int constraint = first; constraint < domain_.constraint_count; ++constraint) {
      tight_.push_back(constraint);
      if (!Tighten(constraint + 1)) return false;
      tight_.pop_back();
    }
    return true;
  }

  void Intersect() {
    LinearSystem system;
    system.size = tight_.size();
    basis_.MoveTo(point_.data());
    for (int i = 0; i < system.size; ++i) {
      const double* const constraint = domain_.constraint(tight_[i]);
      for (int k = 0; k < system.size; ++k) system.rows[i][k] = constraint[1 + unknowns_[k]];
      system.rows[i][system.size] = -basis_.Evaluate(constraint);
    }
    if (!system.Solve()) return;
    Coordinates vertex = point_;
    for (int k = 0; k < system.size; ++k) {
      // One that lies on an end is found with that variable at its end.
      const Interval side = domain_.box[unknowns_[k]];
      vertex[unknowns_[k]] = system.solution[k];
      if (!(side.low < system.solution[k] && system.solution[k] < side.high)) return;
    }
    if (domain_.Admits(vertex.data(), basis_) && (tight_.empty() || !IsKnown(vertex))) {
      vertices_.insert(vertices_.end(), vertex.begin(), vertex.begin() + domain_.variables());
    }
  }

  bool IsKnown(const Coordinates& vertex) const {
    const auto close = [](double a, double b) { return std::abs(a - b) < kSamePoint; };
    for (auto known = vertices_.begin(); known != vertices_.end(); known += domain_.variables()) {
      if (std::equal(known, known + domain_.variables(), vertex.begin(), close)) return true;
    }
    return false;
  }

  const Domain& domain_;
  Basis basis_;
  Coordinates point_{};  // 0 where unknown.
  std::vector<int> unknowns_;
  std::vector<int> tight_;
  int candidates_ = 0;
  std::vector<double> vertices_;
};

bool IsLinear(const Domain& domain) {
  for (int i = 0; i < domain.constraint_count; ++i) {
    const std::span constraint(domain.constraint(i), domain.constraint_width);
    const auto curved = constraint.subspan(MonomialCount(domain.variables(), 1));
    if (std::ranges::any_of(curved, [](double weight) { return weight != 0; })) return false;
  }
  return true;
}

}  // namespace

void ListVertices(Domain& domain) {
  const VariableSet continuous = MovingVariables(domain.box.span()) & ~domain.listed;
  domain.polytope = (continuous & domain.constrained).none() || IsLinear(domain);
  domain.vertices = domain.polytope ? VertexLister(domain).List() : std::vector<double>();
  domain.finite = continuous.none() && !domain.vertices.empty();
}

}  // namespace fettle::controls
