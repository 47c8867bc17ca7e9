// Times interval MDPs with continuous controls, on models made afresh from a seed.
//
//   controls_benchmark cylinder|pump [SEED]           the default method against the reference
//   controls_benchmark dense|sparse [SEED] [SHAPE]    a large model; SHAPE is concave, convex or
//   linear

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <ctime>
#include <memory>
#include <string>
#include <vector>

#include "core/base/random.h"
#include "core/imdp/solve.h"

namespace fettle {
namespace {

constexpr int kControls = 3;
constexpr int kHorizon = 10;

// Wall and processor time since it was made.
class Stopwatch {
 public:
  double wall() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }
  double processor() const { return static_cast<double>(std::clock() - ticks_) / CLOCKS_PER_SEC; }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start_ = Clock::now();
  std::clock_t ticks_ = std::clock();
};

// Appends `base + weight * f`, where f lies in [0, 1] on the unit cube: the mean square of three
// affine functions, or if `degree` is 1, one such function.
void AppendBound(double base, double weight, int degree, Random& random, std::vector<double>& all) {
  Coefficients bound{base};
  for (int part = 0; part < (degree == 1 ? 1 : 3); ++part) {
    std::array<double, 1 + kControls> affine{};
    Interval range;
    for (int i = 1; i <= kControls; ++i) {
      affine[i] = random.Normal();
      affine[0] -= affine[i] * random.Uniform();
      range = range + affine[i] * Interval{0, 1};
    }
    if (degree == 1) affine[0] = -range.low;
    const double reach = std::max(affine[0] + range.high, -affine[0] - range.low);
    for (int i = 0, k = 0; i <= kControls; ++i) {
      if (degree == 1) bound[i] += weight * affine[i] / reach;
      for (int j = i; degree == 2 && j <= kControls; ++j) {
        bound[k++] += weight * (j == i ? 1 : 2) * affine[i] * affine[j] / (3 * reach * reach);
      }
    }
  }
  all.insert(all.end(), bound.begin(), bound.begin() + MonomialCount(kControls, degree));
}

// Concave bounds have a cylinder for their control set, and the others a cube with a corner cut
// off.
IntervalSpec RandomTable(int states, int successors, const std::string& shape, Random& random,
                         std::vector<double>& coefficients) {
  const bool concave = shape == "concave";
  TableSpec table = {.choice_counts = std::vector(states, 1),
                     .successor_counts = std::vector(states, successors),
                     .degree = shape == "linear" ? 1 : 2,
                     .rewards = {{}}};
  coefficients.reserve(2UL * states * successors * MonomialCount(kControls, table.degree));
  const int spacing = states / successors;
  for (int state = 0; state < states; ++state) {
    table.rewards[0].states.push_back(10 * random.Uniform());
    for (int i = 0; i < successors; ++i) {
      table.successors.push_back(i * spacing + random.Below(spacing));
      const double lower = (0.5 + 0.5 * random.Uniform()) / successors;
      const double upper = (1 + 0.5 * random.Uniform()) / successors;
      const double room = 2 * random.Uniform() / successors;
      AppendBound(concave ? lower : 0, concave ? -lower : lower, table.degree, random,
                  coefficients);
      AppendBound(concave ? upper : upper + room, concave ? room : -room, table.degree, random,
                  coefficients);
    }
  }
  table.coefficients = coefficients;
  return {.horizon = kHorizon,
          .controls = {{{"a", 0, 1}, {"b", 0, 1}, {"c", 0, 1}},
                       {concave ? "(a - 0.5)^2 + (b - 0.5)^2 <= 0.2" : "a + b + c <= 2.5"}},
          .table = std::move(table)};
}

// Eight grades of wear, which derating slows and service undoes, with no end.
IntervalSpec RandomPump(Random& random) {
  constexpr int kWorst = 7;
  const auto near = [&](double x) { return x * (0.8 + 0.4 * random.Uniform()); };
  const auto name = [](int wear) { return fmt::format("wear{}", wear); };
  IntervalSpec spec = {
      .discount = 0.9,
      .controls = {{{"derate", 0, 1}, {"service", 0, 1}},
                   {"derate + service <= 1.5"},
                   fmt::format("{}*derate^2 + 0.5*service + {}*service^2", near(4), near(3))}};
  for (int wear = 0; wear <= kWorst; ++wear) {
    IntervalSpec::State& state = spec.states.emplace_back(name(wear));
    state.amount.cost = fmt::to_string(near(wear == kWorst ? 30 : wear * wear / 16.0));
    state.to.push_back({name(wear), "0.05", "0.95"});
    if (wear > 0) {
      state.to.push_back({name(wear == kWorst ? 0 : wear - 1),
                          fmt::format("{}*log(1 + 2*service)", near(0.25)), "0.05 + 0.6*service"});
    }
    if (wear < kWorst) {
      state.to.push_back({name(wear + 1), fmt::format("{}*(1 - derate)", near(0.03)),
                          fmt::format("0.1 + {}*exp(0.5 - 2*derate - service)", near(0.28))});
    }
    if (wear < kWorst - 1) {
      state.to.push_back(
          {name(kWorst), "0", fmt::format("{}*exp(-3*derate)", near(0.0125 * (wear + 1)))});
    }
  }
  return spec;
}

template <typename T>
T OrExit(absl::StatusOr<T> result) {
  if (result.ok()) return *std::move(result);
  fmt::print(stderr, "{}\n", result.status().ToString());
  std::exit(1);
}

// Returns the processor time of one solve.
double TimeSolve(const std::shared_ptr<const IntervalModel>& model, const std::string& method,
                 int threads, int repeats) {
  IntervalSolveOptions options;
  options.method = method;
  options.limits = {.threads = threads};
  const Stopwatch watch;
  IntervalSolution solution;
  for (int i = 0; i < repeats; ++i) solution = OrExit(Solve(model, options, {}, nullptr));
  const double seconds = watch.processor() / repeats;
  fmt::print("{:<10} {:9.4g} s wall {:9.4g} s processor {:8} backups  [{:.9g}, {:.9g}]{}\n",
             method.empty() ? "default" : method, watch.wall() / repeats, seconds, solution.backups,
             solution.lower, solution.upper,
             solution.stop_reason == StopReason::kConverged ? "" : " NOT CONVERGED");
  return seconds;
}

int Run(const std::string& kind, int seed, const std::string& shape) {
  Random random(seed);
  std::vector<double> coefficients;
  IntervalSpec spec;
  if (kind == "pump") {
    spec = RandomPump(random);
  } else if (kind == "cylinder") {
    spec = RandomTable(25, 25, shape, random, coefficients);
  } else if (kind == "dense") {
    spec = RandomTable(1000, 1000, shape, random, coefficients);
  } else if (kind == "sparse") {
    spec = RandomTable(100'000, 10, shape, random, coefficients);
  } else {
    fmt::print(stderr, "usage: controls_benchmark cylinder|pump|dense|sparse [SEED] [SHAPE]\n");
    return 2;
  }
  const Stopwatch watch;
  const auto model = std::make_shared<const IntervalModel>(OrExit(Compile(std::move(spec))));
  fmt::print("{:<10} {:9.4g} s wall {:9.4g} s processor  {} case\n", "validation", watch.wall(),
             watch.processor(), NameOf(*model->HardestCase()));
  if (kind == "pump" || kind == "cylinder") {
    const double fast = TimeSolve(model, "", 1, 100);
    fmt::print("ratio      {:.0f}\n", TimeSolve(model, "reference", 1, 1) / fast);
    return 0;
  }
  TimeSolve(model, "", 0, 1);
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  fmt::print("{:<10} {:9.4g} s wall {:9.4g} s processor {:8} MB at most\n", "in all", watch.wall(),
             watch.processor(), usage.ru_maxrss / 1000);
  return 0;
}

}  // namespace
}  // namespace fettle

int main(int argc, char** argv) {
  return fettle::Run(argc > 1 ? argv[1] : "", argc > 2 ? std::stoi(argv[2]) : 1,
                     argc > 3 ? argv[3] : "concave");
}
