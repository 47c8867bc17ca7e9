// A policy's alpha-vectors, as SARSOP and pomdp-solve write theirs.

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "core/base/errors.h"
#include "core/discrete/filter.h"
#include "server/formats/discrete/writers.h"

namespace fettle::server {
namespace {

constexpr double kBytesPerNumber = 24;

class Vectors {
 public:
  // With `split`, a vector covers only the states that share its observed values.
  Vectors(const DiscretePolicy& policy, int step, bool split)
      : policy_(policy),
        model_(policy.model()),
        step_(step),
        split_(split),
        parts_(split ? model_.ObservedIn(model_.states - 1) + 1 : 1) {
    for (const DiscreteAction& action : model_.actions) {
      first_choice_.push_back(first_choice_.back() + static_cast<int>(action.inspections.size()));
    }
    policy.ForEachPlan(step, [&](const DiscretePlan& /*plan*/) { ++count_; });
  }

  int count() const { return count_; }
  int parts() const { return parts_; }
  int length() const { return model_.states / parts_; }

  // `form` takes a vector's action, its part and its numbers.
  absl::StatusOr<Written> Write(std::string head, const char* form,
                                std::size_t memory_bytes) const {
    FETTLE_RETURN_IF_ERROR(CheckExportSize(kBytesPerNumber * count_ * length(), memory_bytes));
    Written out = {.text = std::move(head)};
    fmt::memory_buffer numbers;
    policy_.ForEachPlan(step_, [&](const DiscretePlan& plan) {
      const std::vector<int>& inspections = model_.actions[plan.action].inspections;
      const auto choice = first_choice_[plan.action] +
                          (std::ranges::find(inspections, plan.inspection) - inspections.begin());
      const int part = split_ ? plan.observed : 0;
      numbers.clear();
      for (const double value : plan.values.subspan(std::size_t{1} * part * length(), length())) {
        fmt::format_to(std::back_inserter(numbers), FMT_COMPILE("{} "),
                       model_.in_rewards ? value : 0 - value);
      }
      out.text += fmt::format(fmt::runtime(form), choice, part,
                              std::string_view(numbers.data(), numbers.size()));
    });
    if (model_.horizon) {
      out.warnings.push_back(fmt::format(
          "These are the vectors of step {} alone, of steps 0 to {}.", step_, *model_.horizon - 1));
    }
    if (!model_.in_rewards) out.warnings.emplace_back("The costs are written as negative rewards.");
    if (!split_ && !SureObserved(model_, model_.start)) {
      out.warnings.emplace_back(
          "The vectors cover the model's own states, without the one that a .pomdp of it adds.");
    }
    return out;
  }

 private:
  const DiscretePolicy& policy_;
  const DiscreteModel& model_;
  int step_;
  bool split_;
  int parts_;
  int count_ = 0;
  std::vector<int> first_choice_ = {0};  // By action.
};

}  // namespace

absl::StatusOr<Written> WriteSarsopPolicy(const DiscretePolicy& policy, int step,
                                          std::size_t memory_bytes) {
  const Vectors vectors(policy, step, !policy.model().variables.empty());
  const std::string head = fmt::format(
      "<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?>\n<Policy version=\"0.1\" type=\"value\">\n"
      "<AlphaVector vectorLength=\"{}\" numObsValue=\"{}\" numVectors=\"{}\">\n",
      vectors.length(), vectors.parts(), vectors.count());
  FETTLE_ASSIGN_OR_RETURN(
      Written out,
      vectors.Write(head, "<Vector action=\"{0}\" obsValue=\"{1}\">{2}</Vector>\n", memory_bytes));
  out.text += "</AlphaVector> </Policy>\n";
  return out;
}

absl::StatusOr<Written> WriteAlphaFile(const DiscretePolicy& policy, int step,
                                       std::size_t memory_bytes) {
  return Vectors(policy, step, false).Write("", "{0}\n{2}\n\n", memory_bytes);
}

}  // namespace fettle::server
