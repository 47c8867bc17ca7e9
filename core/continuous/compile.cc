// From a spec to a checked model.

#include "core/rules/compile.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/errors.h"
#include "core/base/numbers.h"
#include "core/continuous/formula_reader.h"
#include "core/continuous/model.h"
#include "core/continuous/outcome_chances.h"

namespace fettle {
namespace {

using Spec = ContinuousSpec;

std::string Item(std::string_view list, std::size_t index) {
  return fmt::format("{}[{}]", list, index);
}

// The names of a list's items, which must be from one to `limit`, each with a name of its own.
template <typename Named>
absl::StatusOr<std::vector<std::string>> ReadNames(std::string_view list,
                                                   const std::vector<Named>& items, int limit) {
  if (items.empty()) return FieldError(list, "at least one is needed");
  if (items.size() > limit) {
    return FieldError(list, fmt::format("there are {}, and the limit is {}", items.size(), limit));
  }
  std::vector<std::string> names;
  for (const Named& item : items) {
    const std::string field = Item(list, names.size()) + ".name";
    if (item.name.empty()) return FieldError(field, "is missing");
    if (item.name.size() > 200) return FieldError(field, "is past the limit of 200 bytes");
    if (std::ranges::count(names, item.name) > 0) {
      return FieldError(field, fmt::format("'{}' is used twice", item.name));
    }
    names.push_back(item.name);
  }
  return names;
}

// Calls `read` on each item, and puts the item's place before the path of an error.
template <typename Entry, typename Read>
absl::Status ReadEach(std::string_view list, const std::vector<Entry>& items, const Read& read) {
  for (std::size_t i = 0; i < items.size(); ++i) {
    FETTLE_RETURN_IF_ERROR(WithinField(Item(list, i), read(items[i])));
  }
  return absl::OkStatus();
}

absl::Status ReadTiming(const Spec& spec, ContinuousModel& model) {
  model.discount = spec.discount.value_or(1);
  model.horizon = spec.horizon;
  if (!(model.discount > 0 && model.discount <= 1)) {
    return FieldError("discount", "must be above 0 and at most 1");
  }
  if (spec.horizon && (*spec.horizon < 1 || *spec.horizon > kMaxHorizon)) {
    return FieldError("horizon", fmt::format("must be from 1 to {}", kMaxHorizon));
  }
  if (model.discount == 1 && !spec.horizon) {
    return FieldError("discount",
                      "with discount 1 and no horizon the total has no end: give a discount below "
                      "1, or add `horizon: N`");
  }
  return absl::OkStatus();
}

absl::StatusOr<FormulaReader> ReadVariables(const Spec& spec) {
  for (const auto& [name, value] : spec.parameters) {
    FETTLE_RETURN_IF_ERROR(WithinField("parameters." + name, ValidateSymbol(name)));
    if (!std::isfinite(value)) return FieldError("parameters." + name, "is not finite");
  }
  Symbols symbols = {.parameters = spec.parameters};
  FETTLE_ASSIGN_OR_RETURN(symbols.variables, ReadNames("variables", spec.variables, kMaxVariables));
  const FormulaReader constants(symbols, {});
  Range range;
  const auto read = [&](const Spec::Variable& variable) -> absl::Status {
    FETTLE_RETURN_IF_ERROR(WithinField("name", ValidateSymbol(variable.name)));
    if (spec.parameters.contains(variable.name)) {
      return FieldError("name", fmt::format("'{}' is a parameter too", variable.name));
    }
    const int i = range.size++;
    FETTLE_ASSIGN_OR_RETURN(range.min[i], constants.ReadNumber("min", variable.min));
    FETTLE_ASSIGN_OR_RETURN(range.max[i], constants.ReadNumber("max", variable.max));
    if (!std::isnormal(range.width(i) * range.width(i)) || range.width(i) < 0) {
      return FieldError("max", "must be above `min`");
    }
    if (range.width(i) < 1e-7 * std::abs(range.max[i])) {
      return FieldError(
          "max", "is within a ten-millionth of `min`; measure the variable from a nearer origin");
    }
    return absl::OkStatus();
  };
  FETTLE_RETURN_IF_ERROR(ReadEach("variables", spec.variables, read));
  return FormulaReader(std::move(symbols), range);
}

// Reads the parts that need the variables.
class Compiler {
 public:
  Compiler(const Spec& spec, const FormulaReader& formulas, ContinuousModel& model)
      : spec_(spec), formulas_(formulas), model_(model) {}

  absl::Status Run() {
    FETTLE_RETURN_IF_ERROR(ReadFirstBelief());
    FETTLE_ASSIGN_OR_RETURN(model_.cost, ReadPrice(spec_));
    FETTLE_ASSIGN_OR_RETURN(model_.action_names, ReadNames("actions", spec_.actions, kMaxActions));
    if (spec_.failure) FETTLE_RETURN_IF_ERROR(WithinField("failure", ReadFailure(*spec_.failure)));
    FETTLE_RETURN_IF_ERROR(
        ReadEach("actions", spec_.actions, [&](const auto& action) { return ReadAction(action); }));
    const std::vector<Spec::Inspection> blind = {{.name = "none"}};
    const auto& inspections = spec_.inspections.empty() ? blind : spec_.inspections;
    FETTLE_ASSIGN_OR_RETURN(model_.inspection_names,
                            ReadNames("inspections", inspections, kMaxInspections));
    FETTLE_RETURN_IF_ERROR(ReadEach("inspections", inspections,
                                    [&](const auto& entry) { return ReadInspection(entry); }));
    model_.in_rewards = saw_reward_;
    return ReadRules();
  }

 private:
  absl::Status ReadRules() {
    const auto is_free = [&](int action) { return model_.actions[action].cost.constant() == 0.0; };
    FETTLE_ASSIGN_OR_RETURN(model_.idle, FindIdle(spec_.idle, model_.action_names, is_free));
    RuleSubjects subjects = {.parameters = spec_.parameters,
                             .actions = model_.action_names,
                             .inspections = model_.inspection_names,
                             .idle = model_.idle,
                             .horizon = model_.horizon,
                             .can_fail = model_.failure.has_value()};
    if (model_.failure) subjects.forced_action = model_.failure->forced_action;
    for (const Inspection& inspection : model_.inspections)
      subjects.sees.push_back(inspection.kind != Inspection::Kind::kBlind);
    FETTLE_ASSIGN_OR_RETURN(CompiledRules compiled, CompileRules(spec_.rules, subjects));
    model_.rules = std::move(compiled.rules);
    for (const std::string& order : compiled.orders) {
      model_.action_names.push_back(order);
      model_.actions.push_back(model_.actions[model_.idle.value_or(0)]);
    }
    if (model_.actions.size() <= kMaxActions) return absl::OkStatus();
    return FieldError("actions", fmt::format("with the orders there are {}, and the limit is {}",
                                             model_.actions.size(), kMaxActions));
  }

  // The `cost` or the `reward` of a part of the model, as a cost.
  template <typename Priced>
  absl::StatusOr<StateFunction> ReadPrice(const Priced& part) {
    const bool is_reward = !part.reward.empty();
    if (!is_reward && part.cost.empty()) return StateFunction();
    saw_cost_ |= !part.cost.empty();
    saw_reward_ |= is_reward;
    const std::string_view field = is_reward ? "reward" : "cost";
    if (saw_cost_ && saw_reward_) {
      return FieldError(field,
                        "costs are mixed with rewards: write the whole model in one of them");
    }
    FETTLE_ASSIGN_OR_RETURN(StateFunction price,
                            formulas_.ReadFunction(field, is_reward ? part.reward : part.cost));
    if (!is_reward) return price;
    return StateFunction(Combine(Operation::kNegate, price.expression()), model_.range);
  }

  // Calls `read(variable, normal)` for each entry.
  template <typename Read>
  absl::Status ReadNormals(std::string_view field, const Spec::NormalByVariable& normals,
                           const Read& read) {
    for (const auto& [name, normal] : normals) {
      const absl::StatusOr<int> variable = FindName("variable", name, model_.variable_names);
      FETTLE_RETURN_IF_ERROR(
          WithinField(fmt::format("{}.{}", field, name),
                      variable.ok() ? read(*variable, normal) : variable.status()));
    }
    return absl::OkStatus();
  }

  absl::Status ReadComponent(std::string_view field, double weight,
                             const Spec::NormalByVariable& state) {
    if (!(weight > 0 && std::isfinite(weight))) return FieldError("weight", "must be above 0");
    Gaussian component = {.size = model_.size(), .weight = weight};
    const auto read = [&](int i, const Spec::Normal& normal) -> absl::Status {
      FETTLE_ASSIGN_OR_RETURN(component.mean[i], formulas_.ReadNumber("mean", normal.mean));
      FETTLE_ASSIGN_OR_RETURN(const double sd, formulas_.ReadNumber("sd", normal.sd));
      if (sd < 0) return FieldError("sd", "is negative");
      component.covariance[i][i] = sd * sd;
      return absl::OkStatus();
    };
    FETTLE_RETURN_IF_ERROR(ReadNormals(field, state, read));
    for (const std::string& name : model_.variable_names) {
      if (state.contains(name)) continue;
      return FieldError(field, fmt::format("gives no mean and sd for '{}'", name));
    }
    model_.initial.push_back(component);
    return absl::OkStatus();
  }

  absl::Status ReadFirstBelief() {
    const std::vector<Spec::Component>& components = spec_.initial_mixture;
    if (components.empty()) return ReadComponent("initial", 1, spec_.initial);
    if (!spec_.initial.empty())
      return FieldError("initial_mixture", "give this or `initial`, not both");
    if (components.size() > kMaxGivenComponents) {
      return FieldError("initial_mixture",
                        fmt::format("the limit is {} components", kMaxGivenComponents));
    }
    FETTLE_RETURN_IF_ERROR(ReadEach("initial_mixture", components, [&](const auto& component) {
      return ReadComponent("state", component.weight, component.state);
    }));
    // Rounded thirds are fine; a sum far from 1 is more likely a slip than a wish.
    const double total = Moments(model_.initial).weight;
    if (std::abs(total - 1) > 0.011) {
      return FieldError("initial_mixture", fmt::format("the weights sum to {:.6g}, not 1", total));
    }
    Normalise(model_.initial);
    return absl::OkStatus();
  }

  absl::Status ReadFailure(const Spec::Failure& spec) {
    if (spec.when.empty()) return FieldError("when", "is missing");
    absl::StatusOr<Condition> condition = ParseCondition(spec.when, formulas_.symbols());
    FETTLE_RETURN_IF_ERROR(WithinField("when", condition.status()));
    Failure failure = {.inclusive = condition->inclusive};
    FETTLE_ASSIGN_OR_RETURN(failure.margin, formulas_.Admit("when", condition->margin));
    FETTLE_ASSIGN_OR_RETURN(failure.cost, ReadPrice(spec));
    if (!spec.then.empty()) {
      const absl::StatusOr<int> action = FindName("action", spec.then, model_.action_names);
      FETTLE_RETURN_IF_ERROR(WithinField("then", action.status()));
      failure.forced_action = *action;
    }
    model_.failure = std::move(failure);
    return absl::OkStatus();
  }

  absl::Status ReadAction(const Spec::Action& spec) {
    Action& action = model_.actions.emplace_back();
    FETTLE_ASSIGN_OR_RETURN(action.cost, ReadPrice(spec));
    for (int i = 0; i < model_.size(); ++i) {
      const Expression itself({{.operation = Operation::kVariable, .variable = i}});
      action.moves.push_back({.mean = StateFunction(itself, model_.range)});
    }
    return ReadNormals("next", spec.next, [&](int i, const Spec::Normal& normal) -> absl::Status {
      FETTLE_ASSIGN_OR_RETURN(action.moves[i].mean, formulas_.ReadFunction("mean", normal.mean));
      FETTLE_ASSIGN_OR_RETURN(action.moves[i].sd, formulas_.ReadNonNegative("sd", normal.sd));
      return absl::OkStatus();
    });
  }

  absl::Status ReadInspection(const Spec::Inspection& spec) {
    Inspection& inspection = model_.inspections.emplace_back();
    FETTLE_ASSIGN_OR_RETURN(inspection.cost, ReadPrice(spec));
    const bool has_gauge = !spec.reads.empty() || !spec.sd.empty() || !spec.grades.empty();
    if (!spec.outcomes.empty()) {
      if (has_gauge) return FieldError("outcomes", "cannot stand beside `reads`, `sd` or `grades`");
      return ReadOutcomes(spec.outcomes, inspection);
    }
    if (!has_gauge) return absl::OkStatus();
    inspection.kind = Inspection::Kind::kReading;
    FETTLE_ASSIGN_OR_RETURN(inspection.reads, formulas_.ReadFunction("reads", spec.reads));
    FETTLE_ASSIGN_OR_RETURN(inspection.sd, formulas_.ReadNonNegative("sd", spec.sd));
    return spec.grades.empty() ? absl::OkStatus() : ReadGrades(spec.grades, inspection);
  }

  absl::Status ReadGrades(const std::vector<Spec::Grade>& grades, Inspection& inspection) {
    inspection.kind = Inspection::Kind::kGrades;
    FETTLE_ASSIGN_OR_RETURN(inspection.result_names, ReadNames("grades", grades, kMaxResults));
    std::vector<double>& edges = inspection.grade_edges = {-kInfinity};
    return ReadEach("grades", grades, [&](const Spec::Grade& grade) -> absl::Status {
      double edge = kInfinity;
      if (&grade != &grades.back()) {
        FETTLE_ASSIGN_OR_RETURN(edge, formulas_.ReadNumber("below", grade.below));
      } else if (!grade.below.empty()) {
        return FieldError("below", "the last grade takes all higher readings, so leave this out");
      }
      if (edge <= edges.back()) return FieldError("below", "must be above the previous grade's");
      edges.push_back(edge);
      return absl::OkStatus();
    });
  }

  absl::Status ReadOutcomes(const std::vector<Spec::Outcome>& outcomes, Inspection& inspection) {
    inspection.kind = Inspection::Kind::kOutcomes;
    FETTLE_ASSIGN_OR_RETURN(inspection.result_names, ReadNames("outcomes", outcomes, kMaxResults));
    std::vector<StateFunction> likelihoods;
    Expression total;
    FETTLE_RETURN_IF_ERROR(ReadEach("outcomes", outcomes, [&](const auto& outcome) -> absl::Status {
      FETTLE_ASSIGN_OR_RETURN(StateFunction likelihood,
                              formulas_.ReadNonNegative("likelihood", outcome.likelihood));
      total = Combine(Operation::kAdd, total, likelihood.expression());
      likelihoods.push_back(std::move(likelihood));
      return absl::OkStatus();
    }));
    if (const auto place = formulas_.FindFault(Combine(Operation::kLog, total))) {
      return FieldError("outcomes", "every likelihood is 0" + *place);
    }
    inspection.outcomes = std::make_shared<OutcomeChances>(std::move(likelihoods), model_.range);
    return absl::OkStatus();
  }

  const Spec& spec_;
  const FormulaReader& formulas_;
  ContinuousModel& model_;
  bool saw_cost_ = false;
  bool saw_reward_ = false;
};

}  // namespace

absl::StatusOr<std::shared_ptr<const ContinuousModel>> CompileModel(const ContinuousSpec& spec) {
  auto model = std::make_shared<ContinuousModel>();
  FETTLE_RETURN_IF_ERROR(ReadTiming(spec, *model));
  FETTLE_ASSIGN_OR_RETURN(const FormulaReader formulas, ReadVariables(spec));
  model->range = formulas.range();
  model->variable_names = formulas.symbols().variables;
  FETTLE_RETURN_IF_ERROR(Compiler(spec, formulas, *model).Run());
  return model;
}

}  // namespace fettle
