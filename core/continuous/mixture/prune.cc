#include "core/continuous/mixture/prune.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace fettle::mixture {
namespace {

// In resolutions. It is under the gain that admits a function, so that none comes and goes.
constexpr double kLeastWorth = 0.5;
constexpr double kProbeShare = 0.3;  // Of a witness's weight.

constexpr float kBarred = std::numeric_limits<float>::infinity();

// The alpha-functions' values at one belief, and the two least among those still kept.
struct Contest {
  std::vector<float> values;
  double weight = 0;
  float original = 0;  // The least before any was dropped.
  float second = 0;
  int winner = 0;
  int runner_up = 0;

  void Rank() {
    winner = static_cast<int>(std::ranges::min_element(values) - values.begin());
    const float least = std::exchange(values[winner], kBarred);
    runner_up = static_cast<int>(std::ranges::min_element(values) - values.begin());
    second = values[runner_up];
    values[winner] = least;
  }

  // Against the first winner, so that small losses cannot pile up unseen.
  double Stake() const { return weight * (second - original); }
};

std::vector<Contest> HoldContests(const Workspace& workspace, int index, const Stage& stage) {
  const std::size_t count = stage.alphas.size();
  const std::size_t probes = workspace.probes.size();
  std::vector<Contest> contests(probes + count, {.values = std::vector<float>(count)});
  for (std::size_t j = 0; j < count && !workspace.budget.Spent(); ++j) {
    const Floats values = workspace.tables.masses().Integrals(stage.alphas[j].terms);
    for (std::size_t p = 0; p < probes; ++p) contests[p].values[j] = values[p];
  }
  std::vector<float> masses(workspace.bank.size());
  for (std::size_t c = 0; c < contests.size() && !workspace.budget.Spent(); ++c) {
    Contest& contest = contests[c];
    const Point& point = c < probes ? workspace.probes[c].point : stage.witnesses[c - probes];
    if (c >= probes) {
      workspace.bank.FindMasses(point.belief.mixture, masses.data());
      for (std::size_t j = 0; j < count; ++j) {
        contest.values[j] = static_cast<float>(Integrate(stage.alphas[j].terms, masses));
      }
    }
    const Gate gate = workspace.calendar.GateOf(index, point.belief.failed);
    for (std::size_t j = 0; j < count; ++j) {
      if (!gate.Opens(stage.alphas[j].action)) contest.values[j] = kBarred;
    }
    contest.weight = (c < probes ? kProbeShare : 1) / (point.slack * workspace.resolution);
    contest.Rank();
    contest.original = contest.values[contest.winner];
  }
  return contests;
}

}  // namespace

void Prune(const Workspace& workspace, int most, int index, Stage& stage) {
  std::vector<Contest> contests = HoldContests(workspace, index, stage);
  const std::size_t count = stage.alphas.size();
  std::vector<bool> dropped(count);
  // Renewal at any other witness might change the action, and leave none that failure allows.
  const auto guard =
      std::ranges::find_if(stage.witnesses, [](const Point& p) { return p.belief.failed; });
  for (auto kept = static_cast<int>(count); kept > 1; --kept) {
    if (workspace.budget.Spent()) return;
    std::vector<double> worths(count);
    for (const Contest& contest : contests) worths[contest.winner] += contest.Stake();
    for (std::size_t j = 0; j < count; ++j) {
      if (dropped[j] || stage.witnesses.begin() + j == guard) worths[j] = kBarred;
    }
    const auto least = static_cast<int>(std::ranges::min_element(worths) - worths.begin());
    if (!(worths[least] < (kept > most ? kBarred : kLeastWorth))) break;
    dropped[least] = true;
    for (Contest& contest : contests) {
      contest.values[least] = kBarred;
      if (contest.winner == least || contest.runner_up == least) contest.Rank();
    }
  }
  Stage pruned;
  for (std::size_t j = 0; j < count; ++j) {
    if (dropped[j]) continue;
    pruned.alphas.push_back(std::move(stage.alphas[j]));
    pruned.witnesses.push_back(std::move(stage.witnesses[j]));
  }
  stage = std::move(pruned);
}

}  // namespace fettle::mixture
