#include "server/kinds/interval_policy.h"

#include <string>
#include <utility>

#include "core/base/errors.h"
#include "core/imdp/simulate.h"
#include "server/kinds/interval_state.h"
#include "server/kinds/solver_messages.h"
#include "server/kinds/state_tracker.h"

namespace fettle::server {
namespace {

class IntervalPolicyAdapter final : public CompiledPolicy {
 public:
  IntervalPolicyAdapter(std::shared_ptr<const IntervalPolicy> policy, IntervalQuestion question)
      : policy_(std::move(policy)), question_(std::move(question)) {}

  std::size_t bytes() const override { return policy_->bytes(); }
  CorePolicy core() const override { return policy_.get(); }

  absl::Status Query(const v1::Query& query, v1::Answer& answer) const override {
    if (query.has_report()) return FieldError("report", "an interval MDP has no belief to update");
    const IntervalModel& model = policy_->model();
    const int step = query.belief().step();
    const absl::StatusOr<StateIndex> state = StateOf(model, query.belief());
    FETTLE_RETURN_IF_ERROR(WithinField(
        "belief", state.ok() ? CheckStep(step, policy_->objective().horizon) : state.status()));

    const Advice advice = policy_->Advise(*state, step);
    answer.set_action(std::string(model.ActionName(advice.row)));
    answer.set_choice(advice.row - model.rows.first_row[*state]);
    for (std::size_t i = 0; i < advice.control.size(); ++i) {
      (*answer.mutable_control())[model.ControlsOf(advice.row)->controls().names()[i]] =
          advice.control[i];
    }
    answer.set_value(advice.value);
    answer.set_lower(advice.lower);
    answer.set_upper(advice.upper);
    if (policy_->objective().ends[*state]) {
      answer.add_warnings("The property is settled in this state, so any action will do.");
    }
    WarnIfOutOfDate(query.belief(), answer);
    if (query.with_distribution()) {
      for (const Hop& move : policy_->NaturesReply(*state, step)) {
        (*answer.mutable_distribution())[model.StateName(move.to)] = move.chance;
      }
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::string> Save() const override { return SavePolicy(*policy_, question_); }

  absl::Status ValidateSimulate(const v1::SimulateOptions& options) const override {
    return FromProto(options, nullptr).status();
  }

  absl::StatusOr<v1::SimulateResult> Simulate(const v1::SimulateOptions& sent,
                                              const JobContext& job) const override {
    const Nature nature = sent.random_nature() ? Nature::kRandom : Nature::kAsSolved;
    const auto simulate = [&](const auto&... run) {
      return fettle::Simulate(*policy_, nature, run...);
    };
    FETTLE_ASSIGN_OR_RETURN(const Simulation simulation, RunSimulation(sent, job, simulate));
    return ToProto(simulation, TermsOf(policy_->objective()));
  }

 private:
  std::shared_ptr<const IntervalPolicy> policy_;
  IntervalQuestion question_;
};

}  // namespace

std::shared_ptr<const CompiledPolicy> Adapt(std::shared_ptr<const IntervalPolicy> policy,
                                            IntervalQuestion question) {
  return std::make_shared<IntervalPolicyAdapter>(std::move(policy), std::move(question));
}

v1::Terms TermsOf(const Objective& objective) {
  return objective.kind == Objective::Kind::kChance ? v1::TERMS_CHANCES
                                                    : TermsOf(objective.maximise);
}

}  // namespace fettle::server
