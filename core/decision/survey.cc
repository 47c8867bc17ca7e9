#include "core/decision/survey.h"

#include <algorithm>

#include "core/base/errors.h"

namespace fettle::decision {
namespace {

constexpr int kOffsets = 1 << 24;
constexpr double kRounding = 1e-12;

Timing TimingOf(std::span<const Estimate> by_step, int first, std::span<const double> levels) {
  const auto reach = [&](double level, double Estimate::* part) -> std::optional<int> {
    for (int step = first; step < by_step.size(); ++step) {
      if (by_step[step].*part >= level * (1 - kRounding)) return step;
    }
    return std::nullopt;
  };
  Timing timing = {.median = reach(0.5, &Estimate::mean),
                   .chance = by_step.back(),
                   .steps_searched = static_cast<int>(by_step.size()) - 1};
  for (const double level : levels) {
    timing.quantiles.push_back({reach(level, &Estimate::mean), reach(level, &Estimate::high),
                                reach(level, &Estimate::low)});
  }
  return timing;
}

}  // namespace

Survey::Survey(const Process& process, const Course& course, const Halted& halted)
    : outline_(process.outline()),
      course_(course),
      halted_(halted),
      seer_(process.NewSeer(course, halted)),
      sketches_(seer_->exact() ? 1 : kBatches),
      estimator_(static_cast<int>(sketches_.size())) {
  for (Sketch& sketch : sketches_) {
    sketch.rows.resize(course.search + 2);
    sketch.chances.resize((course.steps + 1) * outline_.ratings.size());
  }
  inspections_.by_step.resize(course.steps + 1);
  actions_.by_step.resize(course.steps + 1);
}

absl::Status Survey::Run(std::int64_t episodes, double effort, std::uint64_t seed) {
  Random offsets(~seed);
  for (Sketch& sketch : sketches_) sketch.offset = offsets.Below(kOffsets);
  std::vector<Step> taken;
  double last_round = 0;
  do {
    const double before = seer_->effort();
    for (Sketch& sketch : sketches_) {
      if (effort == 0 && episodes_ == episodes) break;
      if (halted_()) return HaltedError();
      Random random(seed, episodes_++);
      taken.clear();
      FETTLE_RETURN_IF_ERROR(seer_->Foresee(random, sketch, taken));
      ++sketch.episodes;
      Note(taken);
    }
    last_round = seer_->effort() - before;
  } while (!seer_->exact() && (episodes_ < episodes || seer_->effort() + last_round < effort));
  return halted_() ? HaltedError() : absl::OkStatus();
}

void Survey::Note(std::span<const Step> taken) {
  const auto inspects = [&](Step step) { return outline_.inspections[step.inspection].sees; };
  if (const auto first = std::ranges::find_if(taken, inspects); first != taken.end()) {
    const std::string& name = outline_.inspections[first->inspection].name;
    ++inspections_.by_step[first - taken.begin() + 1];
    ++inspections_.by_name[name.empty() ? outline_.actions[first->action].name : name];
  }
  const auto acts = [&](Step step) {
    return step.action != outline_.idle &&
           std::ranges::count(outline_.probes, step, &Outline::Probe::step) == 0;
  };
  if (const auto first = std::ranges::find_if(taken, acts); first != taken.end()) {
    ++actions_.by_step[first - taken.begin() + 1];
    ++actions_.by_name[outline_.actions[first->action].name];
  }
}

Timing Survey::Firsts::Summarise(double episodes, std::span<const double> levels) const {
  std::vector<Estimate> so_far;
  double hits = 0;
  for (const double count : by_step) so_far.push_back(Share(hits += count, episodes));
  Timing timing = TimingOf(so_far, 1, levels);
  if (!by_name.empty()) {
    timing.name = std::ranges::max_element(by_name, {}, [](const auto& entry) {
                    return entry.second;
                  })->first;
  }
  return timing;
}

std::vector<double> Survey::Counts() const {
  return Column([](const Sketch& sketch) -> double { return sketch.episodes; });
}

std::vector<Estimate> Survey::FailedBy() const {
  std::vector<Estimate> by_step;
  std::vector<double> failed(sketches_.size());
  std::vector<double> all(sketches_.size());
  for (int step = 0; step <= course_.search; ++step) {
    for (std::size_t batch = 0; batch < sketches_.size(); ++batch) {
      const Sketch::Row& row = sketches_[batch].rows[step];
      failed[batch] += row.first_failure;
      all[batch] = failed[batch] + row.sound;
    }
    const Estimate chance = estimator_.Chance(failed, all);
    // The start is exact, so noise could make the next seem less.
    by_step.push_back(step > 0 && chance.mean < by_step.back().mean ? by_step.back() : chance);
  }
  return by_step;
}

Timing Survey::FirstFailure(std::span<const double> levels) const {
  return TimingOf(FailedBy(), 0, levels);
}

void Survey::FillRatings(Forecast& forecast) const {
  const std::vector<double> counts = Counts();
  std::size_t entry = 0;
  for (Forecast::Row& row : forecast.rows) {
    for (std::size_t rating = 0; rating < outline_.ratings.size(); ++rating, ++entry) {
      row.ratings.push_back(estimator_.Chance(
          Column([entry](const Sketch& sketch) { return sketch.chances[entry]; }), counts));
    }
  }
}

absl::Status Survey::FillVariables(Forecast& forecast) const {
  const std::size_t variables = outline_.variables.size();
  if (variables == 0) return absl::OkStatus();
  const std::vector<Mixture> known = seer_->KnownStates();
  const std::size_t each = sketches_.front().points_each;
  const std::size_t per_episode = (forecast.rows.size() - known.size()) * variables * each;
  std::vector<double> points;
  std::size_t first = 0;
  for (std::size_t step = 0; step < forecast.rows.size(); ++step) {
    if (halted_()) return HaltedError();
    for (int variable = 0; variable < variables; ++variable) {
      std::vector<Spread>& spreads = forecast.rows[step].variables;
      if (step < known.size()) {
        spreads.push_back(SpreadOf(known[step], variable, forecast.levels));
        continue;
      }
      points.clear();
      const std::vector<double> counts = Column([&](const Sketch& sketch) {
        const std::size_t before = points.size();
        for (std::size_t at = first; at < sketch.points.size(); at += per_episode) {
          for (std::size_t k = 0; k < each; ++k) points.push_back(sketch.points[at + k]);
        }
        return static_cast<double>(points.size() - before);
      });
      spreads.push_back(SpreadOf(points, counts, forecast.levels, estimator_));
      first += each;
    }
  }
  return absl::OkStatus();
}

// Work that no episode happened to do may still be due in others.
void Survey::AllowForUnseenWork(Spend& spend) const {
  const double share = Share(0, static_cast<double>(episodes_)).high;
  const auto allow = [&](Estimate& part, double price) {
    if (part.mean != 0 || price <= 0) return;
    part.high = share * price;
    spend.total.high += part.high;
  };
  allow(spend.action, std::ranges::max(outline_.actions, {}, &Outline::Action::price).price);
  allow(spend.inspection,
        std::ranges::max(outline_.inspections, {}, &Outline::Inspection::price).price);
}

void Survey::FillSpend(Forecast& forecast) const {
  bool parted = false;  // Episodes go their own ways once any has been inspected.
  const std::vector<double> counts = Counts();
  std::vector<Costs> sums(sketches_.size());
  std::vector<Costs> discounted(sketches_.size());
  double weight = 1;
  for (int step = 1; step <= course_.steps; ++step, weight *= outline_.discount) {
    const std::vector<Costs> paid =
        Column([step](const Sketch& sketch) { return sketch.rows[step].paid; });
    forecast.rows[step].spend = estimator_.Ratio(paid, counts);
    if (parted) AllowForUnseenWork(forecast.rows[step].spend);
    parted |= !seer_->exact() && inspections_.by_step[step] > 0;
    for (std::size_t batch = 0; batch < paid.size(); ++batch) {
      sums[batch].Add(paid[batch]);
      discounted[batch].Add(paid[batch], weight);
    }
  }
  forecast.spend = estimator_.Ratio(sums, counts);
  forecast.discounted_spend = estimator_.Ratio(discounted, counts);
}

absl::Status Survey::Fill(Forecast& forecast) const {
  forecast.episodes = seer_->exact() ? 0 : episodes_;
  forecast.rows.resize(course_.steps + 1);
  FETTLE_RETURN_IF_ERROR(FillVariables(forecast));
  FillRatings(forecast);
  FillSpend(forecast);
  if (!course_.no_action) {
    const auto episodes = static_cast<double>(episodes_);
    forecast.next_inspection = inspections_.Summarise(episodes, forecast.levels);
    if (outline_.idle) forecast.next_action = actions_.Summarise(episodes, forecast.levels);
  }
  if (!outline_.can_fail) return absl::OkStatus();

  const std::vector<Estimate> failed_by = FailedBy();
  forecast.next_failure = TimingOf(failed_by, 0, forecast.levels);
  const bool stays_failed = course_.no_action && outline_.forced_action;
  for (int step = 0; step <= course_.steps; ++step) {
    const auto failed = [step](const Sketch& sketch) { return sketch.rows[step].failed; };
    const auto all = [&](const Sketch& sketch) {
      return failed(sketch) + sketch.rows[step].working;
    };
    Forecast::Row& row = forecast.rows[step];
    row.failed_by = failed_by[step];
    row.failed = stays_failed ? row.failed_by : estimator_.Chance(Column(failed), Column(all));
    if (step > 0 && row.failed.mean > row.failed_by.mean) row.failed = row.failed_by;
  }
  return absl::OkStatus();
}

}  // namespace fettle::decision
