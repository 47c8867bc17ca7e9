// Times forecasts and a comparison under their defaults, as the daemon makes them:
//
//   decision_benchmark [--forecast-only] MODEL_FILE...

#include <fmt/core.h>

#include <algorithm>
#include <ctime>
#include <fstream>
#include <iterator>
#include <span>
#include <string>
#include <vector>

#include "core/base/errors.h"
#include "server/decision/compare.h"
#include "server/decision/forecast.h"
#include "server/jobs/solving.h"

namespace fettle::server {
namespace {

constexpr int kRepeats = 5;
constexpr double kSolveSeconds = 3;

// Processor time, which a busy machine changes least.
double Seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

absl::Status TimeForecast(const ModelEntry& model, const PolicyEntry* policy) {
  std::vector<double> times;
  v1::Forecast forecast;
  for (int repeat = 0; repeat < kRepeats; ++repeat) {
    forecast.Clear();
    const double start = Seconds();
    FETTLE_RETURN_IF_ERROR(MakeForecast(model, policy, {}, nullptr, forecast));
    times.push_back(Seconds() - start);
  }
  std::ranges::sort(times);
  const v1::Estimate& chance = forecast.next_failure().chance();
  fmt::print(
      "  forecast, {:<9} {:6.1f} ms  {} steps, {} episodes, spend {:.4g} ± {:.2g}, failure "
      "{:.3g} ± {:.2g}\n",
      policy != nullptr ? "policy" : "no action", 1e3 * times[kRepeats / 2],
      forecast.rows_size() - 1, forecast.episodes(), forecast.spend().total().mean(),
      forecast.spend().total().standard_error(), chance.mean(), chance.standard_error());
  return absl::OkStatus();
}

absl::Status Run(const std::string& path, bool compares) {
  v1::FileSet files;
  v1::File& file = *files.add_files();
  file.set_name(path);
  std::ifstream stream(path);
  file.mutable_content()->assign(std::istreambuf_iterator<char>(stream), {});
  FETTLE_ASSIGN_OR_RETURN(ModelDraft draft, ReadModelFiles(files));
  FETTLE_ASSIGN_OR_RETURN(const ModelEntry model, MakeModelEntry(std::move(draft), {}));
  const JobContext job = {WorkerPool::Default(), {}, [](const v1::Progress& /*progress*/) {}};
  v1::SolveOptions options;
  options.set_time_limit(kSolveSeconds);
  FETTLE_ASSIGN_OR_RETURN(const PolicyEntry policy,
                          SolveToPolicy(model, "timed", options, kUnlimitedBytes, job));

  fmt::print("{}: value {:.5g}\n", path, policy.record.result().value());
  FETTLE_RETURN_IF_ERROR(TimeForecast(model, &policy));
  if (!model.record.outline().idle().empty()) FETTLE_RETURN_IF_ERROR(TimeForecast(model, nullptr));
  if (!compares) return absl::OkStatus();
  const double start = Seconds();
  FETTLE_ASSIGN_OR_RETURN(const v1::CompareResult result,
                          Compare(model, policy, {}, kUnlimitedBytes, job));
  fmt::print("  compare: {:.2f} s, and {:.2f} s of processor time, {} episodes\n", result.seconds(),
             Seconds() - start, result.episodes());
  for (const v1::CompareResult::Strategy& strategy : result.strategies()) {
    const v1::Estimate& total = strategy.cost().total();
    fmt::print("    {:<25} {:10.5g} ± {:<8.2g} {}{}\n", strategy.name(), total.mean(),
               total.high() - total.mean(), strategy.description(), strategy.not_applicable());
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace fettle::server

int main(int count, char** words) {
  bool compares = true;
  for (const std::string word : std::span(words + 1, count - 1)) {
    if (word == "--forecast-only") {
      compares = false;
    } else if (const absl::Status status = fettle::server::Run(word, compares); !status.ok()) {
      fmt::print(stderr, "{}: {}\n", word, status.ToString());
      return 1;
    }
  }
}
