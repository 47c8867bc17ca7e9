#include "core/continuous/mixture/probes.h"

#include <algorithm>
#include <functional>

#include "core/continuous/outcome_chances.h"

namespace fettle::mixture {

// Collects the tables to be made, and then makes them all in one parallel loop.
class ProbeTables::Filler {
 public:
  Filler(std::span<const Probe> probes, const Bank& bank, Budget& budget)
      : probes_(probes), bank_(bank), budget_(budget) {}

  void Add(MassTable& table, std::function<const Mixture&(const Probe&)> mixture_of) {
    AddJob({{&table},
            static_cast<int>(probes_.size()),
            [this, mixture_of = std::move(mixture_of)](int column, float* entries) {
              bank_.FindMasses(mixture_of(probes_[column]), entries);
            }});
  }

  void Add(ActionTables& tables, const ContinuousModel& model, int action) {
    tables.failure_costs.clear();
    for (const Probe& probe : probes_) {
      tables.failure_costs.push_back(ToFloat(probe.forecasts[action].failure_cost));
    }
    Add(tables.survivors, [=](const Probe& p) -> auto& { return p.forecasts[action].survivors; });
    if (model.announces_failure()) {
      Add(tables.failed, [=](const Probe& p) -> auto& { return p.forecasts[action].failed; });
    }
    tables.sights.resize(model.inspections.size());
    for (int i = 0; i < std::ssize(tables.sights); ++i) Add(tables.sights[i], action, i);
  }

  void Run() {
    budget_.ParallelFor(static_cast<int>(tasks_.size()), [this](int index) {
      FillColumns(jobs_[tasks_[index].job], tasks_[index].first);
    });
  }

 private:
  // `find` writes one column of each table, one after another.
  struct Job {
    std::vector<MassTable*> tables;
    int columns;
    std::function<void(int, float*)> find;
  };
  struct Task {
    std::size_t job;
    int first;
  };

  void Add(SightTables& tables, int action, int inspection) {
    const auto sight = [=](const Probe& p) -> auto& {
      return p.forecasts[action].sights[inspection];
    };
    tables.outcomes.resize(sight(probes_[0]).outcomes.size());
    for (std::size_t o = 0; o < tables.outcomes.size(); ++o) {
      Add(tables.outcomes[o], [=](const Probe& p) -> auto& { return sight(p).outcomes[o]; });
    }
    GaugeTables& gauge = tables.gauge;
    tables.costs.clear();
    gauge.owners.clear();
    gauge.readings.clear();
    gauge.inverse_spreads.clear();
    std::vector<const GaugedPiece*> pieces;
    for (int p = 0; p < std::ssize(probes_); ++p) {
      tables.costs.push_back(ToFloat(sight(probes_[p]).cost));
      for (const GaugedPiece& piece : sight(probes_[p]).pieces) {
        pieces.push_back(&piece);
        gauge.owners.push_back(p);
        gauge.readings.push_back(piece.mean);
        gauge.inverse_spreads.push_back(1 / piece.sd);
      }
    }
    AddJob({{&gauge.masses, &gauge.means, &gauge.inverse_sds},
            static_cast<int>(pieces.size()),
            [this, pieces](int column, float* entries) {
              const GaugedPiece& piece = *pieces[column];
              const std::ptrdiff_t size = bank_.size();
              bank_.FindMasses({&piece.state, 1}, entries);
              bank_.Tilt(piece.state, piece.covariance, entries + size, entries + 2 * size);
            }});
  }

  void AddJob(Job job) {
    for (MassTable* table : job.tables) {
      // Fresh memory takes long enough to clear that the budget must be asked.
      if (budget_.Spent()) return;
      const std::size_t size = std::size_t{1} * bank_.size() * WholeBlocks(job.columns);
      if (size > table->entries.capacity()) table->entries = Floats();
      table->entries.resize(size);
      table->columns = WholeBlocks(job.columns);
    }
    for (int first = 0; first < job.columns; first += kBlock)
      tasks_.push_back({jobs_.size(), first});
    jobs_.push_back(std::move(job));
  }

  // A block of columns is one cache line of each row.
  void FillColumns(const Job& job, int first) const {
    if (budget_.Spent()) return;
    const std::size_t height = bank_.size() * job.tables.size();
    Floats block(kBlock * height);
    for (int c = 0; c < std::min(kBlock, job.columns - first); ++c)
      job.find(first + c, &block[c * height]);
    const float* from = block.data();
    for (MassTable* table : job.tables) {
      for (int k = 0; k < bank_.size(); ++k, ++from) {
        float* to = table->row(k) + first;
        for (int c = 0; c < kBlock; ++c) to[c] = from[c * height];
      }
    }
  }

  std::span<const Probe> probes_;
  const Bank& bank_;
  Budget& budget_;
  std::vector<Job> jobs_;
  std::vector<Task> tasks_;
};

std::size_t ProbeTables::Bytes(const ContinuousModel& model, std::span<const Probe> probes,
                               int components) {
  std::size_t columns = probes.size();
  for (const Probe& probe : probes) {
    for (const Forecast& forecast : probe.forecasts) {
      columns += model.announces_failure() ? 2 : 1;
      for (const Sight& sight : forecast.sights)
        columns += sight.outcomes.size() + 3 * sight.pieces.size();
    }
  }
  return columns * components * sizeof(float);
}

void ProbeTables::Fill(const ContinuousModel& model, std::span<const Probe> probes,
                       const Bank& bank, Budget& budget) {
  Filler filler(probes, bank, budget);
  filler.Add(masses_, [](const Probe& probe) -> auto& { return probe.point.belief.mixture; });
  actions_.resize(model.actions.size());
  for (int action = 0; action < std::ssize(actions_) && !budget.Spent(); ++action) {
    filler.Add(actions_[action], model, action);
  }
  filler.Run();
}

Floats ProbeTables::Values(const Plan& plan, const Future& future) const {
  const ActionTables& action = actions_[plan.action];
  const SightTables& sight = action.sights[plan.inspection];
  if (!plan.next_stage) return sight.costs;
  const std::span<const Alpha> next = future.alphas(*plan.next_stage);
  Floats values = action.failure_costs;
  const auto add = [&](int successor, const MassTable& table) {
    table.AddIntegrals(next[successor].terms, values);
  };
  if (!action.failed.entries.empty()) add(plan.after_failure, action.failed);
  if (plan.successors.size() == 1) {
    add(plan.successors[0], action.survivors);
  } else if (plan.edges.empty()) {
    for (std::size_t o = 0; o < sight.outcomes.size(); ++o)
      add(plan.successors[o], sight.outcomes[o]);
  } else {
    AddBands(sight.gauge, plan, next, values);
  }
  const auto discount = static_cast<float>(future.forecaster.model().discount);
  for (int p = 0; p < masses_.columns; ++p) values[p] = sight.costs[p] + discount * values[p];
  return values;
}

void ProbeTables::AddBands(const GaugeTables& gauge, const Plan& plan, std::span<const Alpha> next,
                           Floats& values) {
  const int pieces = static_cast<int>(gauge.owners.size());
  const int columns = WholeBlocks(pieces);
  Floats low(columns);
  Floats high(columns);
  Floats sums(columns);
  for (std::size_t e = 0; e < plan.edges.size(); ++e) {
    low.swap(high);
    for (int c = 0; c < pieces; ++c) {
      high[c] = Standardise(plan.edges[e], gauge.readings[c], gauge.inverse_spreads[c]);
    }
    if (e == 0) continue;
    const Terms& terms = next[plan.successors[e - 1]].terms;
    AddRowsInBand(terms, {gauge.masses.row(0), gauge.means.row(0), gauge.inverse_sds.row(0)},
                  low.data(), high.data(), columns, sums.data());
  }
  for (int c = 0; c < pieces; ++c) values[gauge.owners[c]] += sums[c];
}

}  // namespace fettle::mixture
