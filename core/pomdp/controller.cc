#include "core/pomdp/controller.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "core/pomdp/change.h"
#include "core/pomdp/lookahead.h"
#include "core/pomdp/work.h"

namespace fettle {
namespace {

// Part of each sweep's change is held back, or a periodic policy would never settle.
constexpr double kDamping = 0.8;

class ControllerFinder {
 public:
  ControllerFinder(const PointModel& model, Stages plans, std::span<const Visit> visits,
                   Budget& budget)
      : model_(model), stages_(std::move(plans)), visits_(visits), budget_(budget) {}

  // The plans of one generation all look equally far ahead, so none wins by its level alone.
  void NextGeneration() {
    std::vector<Plan> plans(visits_.size());
    Share(plans.size(), rating_work_, [&](int i, Lookahead& lookahead) {
      lookahead.Rate(model_, stages_, visits_[i], visits_[i].belief);
      plans[i] = lookahead.PlanOf(lookahead.best());
    });
    if (budget_.Spent()) return;
    std::map<Plan, int> numbers;
    std::vector<int> sizes(model_.parts.size());
    std::vector<Node> older = std::exchange(nodes_, {});
    std::vector<int> node_of;  // By visit.
    for (int i = 0; i < plans.size(); ++i) {
      const auto [found, is_new] = numbers.try_emplace(plans[i], nodes_.size());
      if (is_new) nodes_.push_back({i, sizes[plans[i].part]++, std::move(plans[i])});
      node_of.push_back(found->second);
    }
    heirs_.assign(model_.parts.size(), {});
    for (const Node& old : older)
      heirs_[old.plan.part].push_back(nodes_[node_of[old.visit]].column);

    std::vector<Alpha> alphas = Step();
    if (budget_.Spent()) return;
    stages_ = Stages(model_);
    for (std::size_t n = 0; n < nodes_.size(); ++n) {
      const int states = model_.parts[nodes_[n].plan.part].states;
      nodes_[n].values = std::make_shared_for_overwrite<double[]>(states);
      std::copy_n(alphas[n].values.get(), states, nodes_[n].values.get());
      alphas[n].values = nodes_[n].values;
      stages_[nodes_[n].plan.part].alphas.Add(std::move(alphas[n]));
    }
  }

  // Each successor gives way to the plan that has taken its place at its own belief.
  void CloseLoops() {
    for (Node& node : nodes_) {
      const PointAction& action = model_.parts[node.plan.part].actions[node.plan.action];
      for (std::size_t m = 0; m < action.moves.size(); ++m) {
        for (int& successor : node.plan.successors[m])
          successor = heirs_[action.moves[m].part][successor];
      }
    }
  }

  Controller Evaluate(double tolerance) {
    // The first leap is from a level whose rounding may be larger than the result, so one more
    // follows.
    int leaps = 0;
    for (const double last_work = 2 * work_; leaps < 2;) {
      const std::vector<Alpha> stepped = Step();
      if (budget_.Spent()) return {{}, work_};
      const Change change = Compare(stepped);
      const bool leap = leaps > 0 ||
                        Change::Ahead(model_, change.greatest - change.least) <= tolerance ||
                        work_ > last_work;
      if (leap && change.greatest > kLargestCost) return {{}, work_};
      const double ahead = change.MostAhead(model_);
      for (std::size_t n = 0; n < nodes_.size(); ++n) {
        for (int state = 0; state < model_.parts[nodes_[n].plan.part].states; ++state) {
          double& value = nodes_[n].values[state];
          const double next = stepped[n].values[state];
          if (next > kLargestCost || value > kLargestCost) {
            value = kBarred;
          } else {
            value = leap ? next + ahead : value + kDamping * (next - value);
          }
        }
      }
      if (leap) ++leaps;
    }
    Controller controller = {{}, work_};
    for (const Node& node : nodes_)
      controller.nodes.push_back({&visits_[node.visit], {node.plan, false, node.values}});
    return controller;
  }

 private:
  struct Node {
    int visit;
    int column;  // In its part's alphas.
    Plan plan;
    std::shared_ptr<double[]> values;  // Which those alphas share.
  };

  template <typename Task>
  void Share(std::size_t count, double& last_work, const Task& task) {
    std::vector<double> work(count);
    ForEach(static_cast<int>(count), last_work, budget_, [&](int i) {
      thread_local Lookahead lookahead;
      work[i] = -lookahead.work();
      task(i, lookahead);
      work[i] += lookahead.work();
    });
    last_work = std::accumulate(work.begin(), work.end(), 100 * kScalarWork * count);
    work_ += last_work;
  }

  std::vector<Alpha> Step() {
    std::vector<Alpha> alphas(nodes_.size());
    Share(nodes_.size(), step_work_, [&](int n, Lookahead& lookahead) {
      alphas[n] = lookahead.BuildAlpha(model_, stages_, nodes_[n].plan);
    });
    return alphas;
  }

  // Among the costs that were not barred.
  Change Compare(const std::vector<Alpha>& stepped) const {
    Change change;
    for (std::size_t n = 0; n < nodes_.size(); ++n) {
      for (int state = 0; state < model_.parts[nodes_[n].plan.part].states; ++state) {
        if (nodes_[n].values[state] < kLargestCost)
          change.Add(nodes_[n].values[state], stepped[n].values[state]);
      }
    }
    return change;
  }

  const PointModel& model_;
  Stages stages_;
  std::span<const Visit> visits_;
  Budget& budget_;
  std::vector<Node> nodes_;
  std::vector<std::vector<int>> heirs_;  // By part and column of the generation before.
  double rating_work_ = 0;
  double step_work_ = 0;
  double work_ = 0;
};

}  // namespace

Controller FindController(const PointModel& model, const Stages& plans,
                          std::span<const Visit> visits, int sweeps, double tolerance,
                          Budget& budget) {
  ControllerFinder finder(model, plans, visits, budget);
  for (int sweep = 0; sweep < std::max(sweeps, 2); ++sweep) {
    finder.NextGeneration();
    if (budget.Spent()) return {};
  }
  finder.CloseLoops();
  return finder.Evaluate(tolerance);
}

}  // namespace fettle
