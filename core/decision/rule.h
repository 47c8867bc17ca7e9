// The rules by which assets are usually maintained, and how one is followed.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/decision/process.h"
#include "core/decision/wear_scale.h"

namespace fettle::decision {

// Age counts the steps from the start, and from the beginning of each step in which the action is
// taken or forced. So to act at an age of N is to act every N steps.
struct Rule {
  struct Watch {
    const WearScale* scale = nullptr;
    int first = 1;
    int period = 1;
    double threshold = 0;  // On the scale.

    bool operator==(const Watch&) const = default;
  };

  std::optional<int> action;  // Left out: nothing is done but what a failure forces.
  std::optional<int> age;
  std::optional<Watch> watch;
  bool notices_failure = false;  // A hidden one, at once and for nothing.

  bool forestalls() const { return age || watch; }
  bool operator==(const Rule&) const = default;
};

// A rule as people state it. An empty name is left out.
struct RuleSpec {
  std::string action;
  std::optional<int> age;
  std::string inspection;
  std::optional<int> first;
  std::optional<int> period;
  std::optional<double> reading;
  std::string result;

  // Only in results.
  bool falling = false;               // A lower reading means more wear.
  std::vector<std::string> triggers;  // The results that call for action, the least worn first.
  bool waits = false;                 // For a turnaround.
};

RuleSpec SpecOf(const Outline& outline, const Rule& rule);

// Follows a rule through one episode, within the model's rules that keep time: it orders ahead,
// waits for the turnaround, and inspects when it must. The model needs an idle action.
class Follower {
 public:
  Follower(const Outline& outline, const Rule& rule) : outline_(outline), rule_(rule) {}

  Step Choose(const Asset& asset);

  // After the move of the last choice.
  void Learn(Step step, const Asset& asset);

 private:
  int ChooseAction(const Asset& asset);

  const Outline& outline_;
  const Rule& rule_;
  Standing standing_;
  int age_ = 0;
  bool wanted_ = false;  // The action is due, and waits only for the model's rules.
  bool restarts_ = false;
  bool reads_ = false;
};

}  // namespace fettle::decision
