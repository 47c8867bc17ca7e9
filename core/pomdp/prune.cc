#include "core/pomdp/prune.h"

#include <algorithm>

#include "core/pomdp/work.h"

namespace fettle {
namespace {

// The visits that are scored side by side.
constexpr int kBatch = 512;

// The alphas that would serve a visit.
struct Need {
  int best = -1;
  std::vector<int> serving;
};

}  // namespace

std::vector<const Visit*> Cover(const AlphaSet& alphas, std::span<const Visit* const> visits,
                                double slack, Budget& budget) {
  std::vector<const Visit*> chosen(alphas.size());
  std::vector<Need> needs(std::min<std::size_t>(kBatch, visits.size()));
  const double visit_work = (alphas.size() + kScalarWork) * (4 + visits.back()->belief.size());

  const auto find_need = [&](const Visit& visit, Need& need) {
    thread_local Floats scores;
    scores.resize(WholeBlocks(alphas.size()));
    const Entry whole_row = {0, 1};
    SumRows(alphas.rows(), visit.belief, false, scores.data());
    const Least best = LeastOfSum({scores.data(), 0, alphas.size()}, {&whole_row, 1},
                                  alphas.penalty(visit.alarmed));
    need.best = best.column;
    need.serving.clear();
    if (visit.alarmed) return;
    SelectAtMost({scores.data(), static_cast<std::size_t>(alphas.size())},
                 static_cast<float>(best.value + slack * visit.leeway), need.serving);
  };
  for (; !visits.empty(); visits = visits.subspan(needs.size())) {
    needs.resize(std::min(needs.size(), visits.size()));
    const int count = static_cast<int>(needs.size());
    ForEach(count, count * visit_work, budget, [&](int i) { find_need(*visits[i], needs[i]); });
    if (budget.Spent()) return {};
    for (int i = 0; i < count; ++i) {
      const auto is_chosen = [&](int alpha) {
        return chosen[alpha] != nullptr && !alphas[alpha].only_after_alarm;
      };
      if (std::ranges::none_of(needs[i].serving, is_chosen)) chosen[needs[i].best] = visits[i];
    }
  }
  return chosen;
}

}  // namespace fettle
