// Proves one bound on the values of a set of states, given those of the states it leads to.
//
// Values that a backup strictly lowers are upper bounds: a strategy that is greedy for them cannot
// put the end off for ever without paying for it. Likewise, those that it strictly raises are lower
// bounds. Such values are found by solving the game with a small margin added to every step, or
// taken from it. They then lie from the optimum by that margin times the length of a run.

#pragma once

#include <span>
#include <vector>

#include "core/imdp/iteration/accelerator.h"
#include "core/imdp/iteration/region.h"
#include "core/imdp/iteration/task.h"

namespace fettle {

enum class Side { kLower = -1, kUpper = 1 };

class Certifier {
 public:
  // `range` holds every value, with `kHuge` for infinity.
  Certifier(int state_count, const Enclosure& range, double discount, Budget& budget)
      : range_(range),
        discount_(discount),
        budget_(budget),
        region_(state_count),
        accelerator_(region_, budget) {}

  // Replaces the stage's bounds on one side at `states`, starting from `guesses`, and with the
  // upper ones its decisions. If the budget runs out, they are the last that were proved.
  void Certify(Side side, std::span<const StateIndex> states, Backup& backup,
               std::span<const double> guesses, const Tolerance& margin, PlanStage& stage);

  std::int64_t backups() const { return region_.backups(); }

 private:
  struct Check;

  std::optional<Check> Sweep(Side side, Backup& backup, const std::vector<double>& values,
                             const Tolerance& margin);

  const Enclosure range_;
  const double discount_;
  Budget& budget_;
  Region region_;
  Accelerator accelerator_;
  std::vector<double> targets_;  // By position in the region, like the rest.
  std::vector<double> gains_;
  std::vector<double> proven_;
};

}  // namespace fettle
