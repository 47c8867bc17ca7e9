// The only file that knows Ipopt.

#include <IpIpoptApplication.hpp>
#include <IpTNLP.hpp>
#include <algorithm>
#include <chrono>
#include <cmath>
#include <condition_variable>
#include <list>
#include <mutex>
#include <stdexcept>
#include <string>
#include <vector>

#include "core/imdp/controls/concave_methods.h"

namespace fettle::controls {
namespace {

using Ipopt::Index;

constexpr double kNoLimit = 1e20;  // Ipopt takes anything past 1e19 for infinity.
constexpr double kTolerance = 1e-10;
constexpr int kMaxIterations = 200;

// The process-wide lock: two solves at once crash in MUMPS. It is granted in the order of asking,
// so that one job cannot starve another. A waiter keeps polling its budget, which also lends its
// seat in the pool to the holder, who may need it to finish.
class Turn {
 public:
  explicit Turn(Budget& budget) : queue_(SharedQueue()) {
    std::unique_lock lock(queue_.mutex);
    place_ = queue_.turns.insert(queue_.turns.end(), this);
    const auto is_first = [&] { return queue_.turns.front() == this; };
    while (!queue_.moved.wait_for(lock, std::chrono::microseconds(500), is_first)) {
      lock.unlock();
      if (budget.Spent()) return;
      lock.lock();
    }
    granted_ = true;
  }

  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

  ~Turn() {
    const std::scoped_lock lock(queue_.mutex);
    queue_.turns.erase(place_);
    queue_.moved.notify_all();
  }

  bool granted() const { return granted_; }

 private:
  struct Queue {
    std::mutex mutex;
    std::condition_variable moved;
    std::list<const Turn*> turns;
  };

  static Queue& SharedQueue() {
    static Queue queue;
    return queue;
  }

  Queue& queue_;
  std::list<const Turn*>::iterator place_;
  bool granted_ = false;
};

// Ipopt minimises, and adds the constraints to its Lagrangian. So it is given minus the objective,
// divided by `scale_`, and its Lagrangian is minus ours.
class Problem : public Ipopt::TNLP {
 public:
  Problem(ConcaveProgram& program, Budget& budget)
      : program_(program), budget_(budget), start_(OffCentre(program.box())) {
    for (int i = 0; i < program.variables(); ++i) {
      if (program.moving()[i]) moving_.push_back(i);
    }
    finite_ = program.Visit(start_);
    for (int k = 1; k < MonomialCount(program.variables()); ++k) {
      scale_ = std::max(scale_, std::abs(program.objective()[k]));
    }
    if (!std::isnormal(scale_)) scale_ = 1;
  }

  bool get_nlp_info(Index& n, Index& m, Index& jacobian_size, Index& hessian_size,
                    IndexStyleEnum& style) override {
    n = moving_.size();
    m = program_.constraint_count();
    jacobian_size = n * m;
    hessian_size = n * (n + 1) / 2;
    style = C_STYLE;
    return true;
  }

  bool get_bounds_info(Index n, double* low, double* high, Index m, double* constraint_low,
                       double* constraint_high) override {
    for (Index i = 0; i < n; ++i) {
      low[i] = program_.box()[moving_[i]].low;
      high[i] = program_.box()[moving_[i]].high;
    }
    std::fill_n(constraint_low, m, -kNoLimit);
    std::fill_n(constraint_high, m, 0.0);
    return true;
  }

  bool get_starting_point(Index n, bool /*init_x*/, double* x, bool /*init_z*/, double* /*z_low*/,
                          double* /*z_high*/, Index /*m*/, bool /*init_lambda*/,
                          double* /*lambda*/) override {
    for (Index i = 0; i < n; ++i) x[i] = start_[moving_[i]];
    return true;
  }

  bool eval_f(Index /*n*/, const double* x, bool /*new_x*/, double& value) override {
    if (!MoveTo(x)) return false;
    value = -program_.objective()[0] / scale_;
    return true;
  }

  bool eval_grad_f(Index n, const double* x, bool /*new_x*/, double* slopes) override {
    if (!MoveTo(x)) return false;
    for (Index i = 0; i < n; ++i) slopes[i] = -program_.objective()[1 + moving_[i]] / scale_;
    return true;
  }

  bool eval_g(Index /*n*/, const double* x, bool /*new_x*/, Index m, double* values) override {
    if (!MoveTo(x)) return false;
    for (Index c = 0; c < m; ++c) values[c] = program_.constraint(c)[0];
    return true;
  }

  // Without `values`, Ipopt asks where the entries lie. So too for the Hessian.
  bool eval_jac_g(Index n, const double* x, bool /*new_x*/, Index /*m*/, Index size, Index* rows,
                  Index* columns, double* values) override {
    if (values != nullptr && !MoveTo(x)) return false;
    for (Index k = 0; k < size; ++k) {
      if (values != nullptr) {
        values[k] = program_.constraint(k / n)[1 + moving_[k % n]];
      } else {
        rows[k] = k / n;
        columns[k] = k % n;
      }
    }
    return true;
  }

  bool eval_h(Index n, const double* x, bool /*new_x*/, double weight, Index m,
              const double* multipliers, bool /*new_lambda*/, Index /*size*/, Index* rows,
              Index* columns, double* values) override {
    SquareMatrix hessian{};
    if (values != nullptr) {
      if (!MoveTo(x)) return false;
      Coefficients lagrangian;
      program_.ExpandLagrangian(weight / scale_, std::span(multipliers, m), lagrangian.data());
      FillHessian(program_.variables(), lagrangian.data(), -1, hessian);
    }
    for (Index i = 0, k = 0; i < n; ++i) {
      for (Index j = 0; j <= i; ++j, ++k) {
        if (values != nullptr) {
          values[k] = hessian[moving_[i]][moving_[j]];
          if (!std::isfinite(values[k])) return false;
        } else {
          rows[k] = i;
          columns[k] = j;
        }
      }
    }
    return true;
  }

  bool intermediate_callback(Ipopt::AlgorithmMode /*mode*/, Index /*iteration*/, double /*value*/,
                             double /*primal_error*/, double /*dual_error*/, double /*barrier*/,
                             double /*step*/, double /*regularisation*/, double /*dual_share*/,
                             double /*primal_share*/, Index /*trials*/,
                             const Ipopt::IpoptData* /*data*/,
                             Ipopt::IpoptCalculatedQuantities* /*quantities*/) override {
    return !budget_.Spent();
  }

  // Ipopt's verdict is ignored: the program works out what the point and the multipliers prove.
  void finalize_solution(Ipopt::SolverReturn /*status*/, Index /*n*/, const double* x,
                         const double* /*z_low*/, const double* /*z_high*/, Index m,
                         const double* /*constraints*/, const double* lambda, double /*value*/,
                         const Ipopt::IpoptData* /*data*/,
                         Ipopt::IpoptCalculatedQuantities* /*quantities*/) override {
    if (x == nullptr || !MoveTo(x)) return;
    std::vector<double> multipliers(m);
    for (Index c = 0; c < m; ++c) multipliers[c] = scale_ * lambda[c];
    program_.Certify(multipliers);
    program_.CertifyEmpty(multipliers);
  }

 private:
  bool MoveTo(const double* x) {
    Coordinates point = start_;
    for (std::size_t i = 0; i < moving_.size(); ++i) point[moving_[i]] = x[i];
    program_.box().Clamp(point);
    if (point != program_.point()) finite_ = program_.Visit(point);
    return finite_;
  }

  ConcaveProgram& program_;
  Budget& budget_;
  Coordinates start_;
  std::vector<int> moving_;  // Ipopt sees only these variables.
  bool finite_ = false;
  double scale_ = 0;
};

}  // namespace

void RunIpopt(ConcaveProgram& program, Budget& budget) try {
  if (program.moving().none() || budget.Spent()) return;
  const Turn turn(budget);
  if (!turn.granted()) return;
  const Ipopt::SmartPtr<Ipopt::IpoptApplication> ipopt =
      new Ipopt::IpoptApplication(/*create_console_out=*/false);
  const Ipopt::SmartPtr<Ipopt::OptionsList> options = ipopt->Options();
  options->SetStringValue("sb", "yes");               // No banner.
  options->SetNumericValue("bound_relax_factor", 0);  // Functions may be undefined past the box.
  // The programs are tiny and already scaled, and the result is checked, so each iteration needs
  // only one plain factorisation and one solve.
  options->SetIntegerValue("mumps_permuting_scaling", 0);
  options->SetIntegerValue("mumps_scaling", 0);
  options->SetIntegerValue("mumps_pivot_order", 0);
  options->SetIntegerValue("min_refinement_steps", 0);
  options->SetNumericValue("constr_mult_init_max", 0);
  options->SetNumericValue("mu_init", 1e-3);
  options->SetNumericValue("tol", kTolerance);
  options->SetIntegerValue("max_iter", kMaxIterations);
  // With no name given, Ipopt would read options from a file in the working directory.
  if (ipopt->Initialize(std::string()) != Ipopt::Solve_Succeeded) return;
  ipopt->OptimizeTNLP(new Problem(program, budget));
} catch (const Ipopt::IpoptException& error) {
  // It is no `std::exception`, so it would end the process and not the job.
  throw std::runtime_error("Ipopt: " + error.Message());
}

}  // namespace fettle::controls
