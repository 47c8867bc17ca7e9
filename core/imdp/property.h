// A question about an interval MDP, in the terms of PRISM's property language.

#pragma once

#include <optional>
#include <string>
#include <vector>

namespace fettle {

// A Boolean combination of labels.
struct StateFormula {
  enum class Kind { kTrue, kLabel, kNot, kAnd, kOr };

  Kind kind = Kind::kTrue;
  std::string label;
  std::vector<StateFormula> operands;
};

enum class Direction { kMin, kMax };

struct Property {
  enum class Form {
    kUntil,         // P [ hold U goal ], and P [ F goal ]
    kAlways,        // P [ G goal ]
    kNext,          // P [ X goal ]
    kRewardToGoal,  // R [ F goal ]
    kCumulative,    // R [ C ]
  };

  Form form = Form::kUntil;
  // As written: none, one or two. The first is the planner's and the second nature's, but in a
  // chain a single one is nature's.
  std::vector<Direction> directions;
  StateFormula hold;
  StateFormula goal;
  std::optional<int> steps;
  std::optional<std::string> reward_name;  // Left out: the model's first reward structure.
};

}  // namespace fettle
