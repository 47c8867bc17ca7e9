// The episodes of one forecast, and the figures that they give.

#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "core/decision/forecast.h"

namespace fettle::decision {

class Survey {
 public:
  static constexpr int kBatches = 20;

  // What it is given must outlive it.
  Survey(const Process& process, const Course& course, const Halted& halted);

  // Runs at least `episodes`, and more while they fit in `effort`.
  absl::Status Run(std::int64_t episodes, double effort, std::uint64_t seed);

  // All but the remaining life.
  absl::Status Fill(Forecast& forecast) const;

  Timing FirstFailure(std::span<const double> levels) const;

 private:
  // How many episodes did something first at each step, and under each name.
  struct Firsts {
    std::vector<double> by_step;
    std::map<std::string_view, int> by_name;

    Timing Summarise(double episodes, std::span<const double> levels) const;
  };

  void Note(std::span<const Step> taken);
  std::vector<Estimate> FailedBy() const;
  void FillRatings(Forecast& forecast) const;
  absl::Status FillVariables(Forecast& forecast) const;
  void AllowForUnseenWork(Spend& spend) const;
  void FillSpend(Forecast& forecast) const;

  // One figure of each batch.
  template <typename Read>
  auto Column(const Read& read) const {
    std::vector<std::decay_t<std::invoke_result_t<Read, const Sketch&>>> column;
    column.reserve(sketches_.size());
    for (const Sketch& sketch : sketches_) column.push_back(read(sketch));
    return column;
  }
  std::vector<double> Counts() const;

  const Outline& outline_;
  const Course course_;
  const Halted& halted_;
  const std::unique_ptr<Seer> seer_;
  std::vector<Sketch> sketches_;
  const Estimator estimator_;
  std::int64_t episodes_ = 0;
  Firsts inspections_;
  Firsts actions_;
};

}  // namespace fettle::decision
