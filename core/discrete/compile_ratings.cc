// Checks the form of a model that is in an engineer's terms.

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "core/base/errors.h"
#include "core/discrete/chances.h"
#include "core/discrete/compile.h"
#include "core/discrete/name_index.h"
#include "core/expression/parse.h"
#include "core/rules/compile.h"

namespace fettle {
namespace {

using Spec = DiscreteSpec;

template <typename Named>
absl::StatusOr<std::vector<std::string>> NamesOf(std::string_view list, std::string_view kind,
                                                 const std::vector<Named>& items) {
  if (items.empty()) return FieldError(list, "at least one is needed");
  std::vector<std::string> names;
  std::set<std::string_view> seen;
  for (const Named& item : items) {
    const std::string field = fmt::format("{}[{}].name", list, names.size());
    if (item.name.empty()) return FieldError(field, "is missing");
    if (!seen.insert(item.name).second) {
      return FieldError(field, fmt::format("'{:.60}' is used twice", item.name));
    }
    names.push_back(item.name);
  }
  FETTLE_RETURN_IF_ERROR(WithinField(list, NameIndex(kind, names).Validate()));
  return names;
}

std::vector<std::string> ResultsOf(const Spec::Inspection& inspection) {
  if (!inspection.results.empty()) return inspection.results;
  std::set<std::string> named;
  for (const auto& [rating, row] : inspection.shows) {
    for (const auto& [result, chance] : row) named.insert(result);
  }
  return {named.begin(), named.end()};
}

// Reads the parts that need the names of the ratings.
class Compiler {
 public:
  Compiler(const Spec& spec, DiscreteModel& model)
      : spec_(spec),
        symbols_{.parameters = spec.parameters},
        ratings_("rating", model.state_names),
        model_(model) {}

  absl::Status Run() {
    FETTLE_ASSIGN_OR_RETURN(const std::vector<std::string> actions,
                            NamesOf("actions", "action", spec_.actions));
    const std::vector<Spec::Inspection> blind = {{.name = "none"}};
    const auto& inspections = spec_.inspections.empty() ? blind : spec_.inspections;
    FETTLE_RETURN_IF_ERROR(NamesOf("inspections", "inspection", inspections).status());
    if (actions.size() * inspections.size() > kMaxDiscreteChoices) {
      return FieldError(
          "actions",
          fmt::format("with the inspections they make more than {} choices", kMaxDiscreteChoices));
    }

    FETTLE_ASSIGN_OR_RETURN(step_cost_, ReadPrice(spec_));
    FETTLE_RETURN_IF_ERROR(ReadEach("ratings", spec_.ratings, &Compiler::ReadRating));
    if (spec_.initial.empty()) {
      return FieldError("initial", fmt::format("is missing; give the first belief, as in {{{}: 1}}",
                                               model_.state_names.front()));
    }
    FETTLE_RETURN_IF_ERROR(WithinField("initial", ReadRow(spec_.initial, ratings_, model_.start)));
    if (spec_.failure) {
      FETTLE_RETURN_IF_ERROR(WithinField("failure", ReadFailure(*spec_.failure, actions)));
    }
    FETTLE_RETURN_IF_ERROR(ReadEach("inspections", inspections, &Compiler::ReadInspection));
    FETTLE_RETURN_IF_ERROR(ReadEach("actions", spec_.actions, &Compiler::ReadAction));
    model_.in_rewards = in_rewards_.value_or(false);
    model_.state_costs = rating_costs_;
    const auto is_free = [&](int action) { return free_[action]; };
    FETTLE_ASSIGN_OR_RETURN(model_.idle, FindIdle(spec_.idle, actions, is_free));
    return absl::OkStatus();
  }

 private:
  template <typename Part>
  absl::Status ReadEach(std::string_view list, const std::vector<Part>& parts,
                        absl::Status (Compiler::*read)(const Part&)) {
    for (std::size_t i = 0; i < parts.size(); ++i) {
      FETTLE_RETURN_IF_ERROR(WithinField(fmt::format("{}[{}]", list, i), (this->*read)(parts[i])));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<double> ReadNumber(const std::string& text) const {
    FETTLE_ASSIGN_OR_RETURN(const Expression expression, ParseExpression(text, symbols_));
    return expression.Evaluate(nullptr);
  }

  // As a cost.
  absl::StatusOr<double> ReadAmount(const std::string& text, bool is_reward) {
    if (in_rewards_.value_or(is_reward) != is_reward) {
      return absl::InvalidArgumentError(
          "costs are mixed with rewards: write the whole model in one of them");
    }
    in_rewards_ = is_reward;
    FETTLE_ASSIGN_OR_RETURN(const double amount, ReadNumber(text));
    FETTLE_RETURN_IF_ERROR(ValidateAmount(amount));
    return is_reward ? -amount : amount;
  }

  // The `cost` or the `reward` of a part of the model.
  template <typename Priced>
  absl::StatusOr<double> ReadPrice(const Priced& part) {
    absl::StatusOr<double> price = 0.0;
    for (const bool is_reward : {false, true}) {
      const std::string& text = is_reward ? part.reward : part.cost;
      if (!text.empty()) price = ReadAmount(text, is_reward);
      FETTLE_RETURN_IF_ERROR(WithinField(is_reward ? "reward" : "cost", price.status()));
    }
    return price;
  }

  // Calls `read(position, value)` for each entry of a map by name.
  template <typename Map, typename Read>
  static absl::Status ReadByName(const Map& map, const NameIndex& names, const Read& read) {
    for (const auto& [name, value] : map) {
      const absl::StatusOr<int> index = names.Find(name);
      FETTLE_RETURN_IF_ERROR(WithinField(name, index.ok() ? read(*index, value) : index.status()));
    }
    return absl::OkStatus();
  }

  absl::Status ReadRow(const Spec::Row& spec, const NameIndex& columns,
                       std::vector<Chance>& row) const {
    double rounding = 0;
    const auto read = [&](int column, const std::string& text) -> absl::Status {
      FETTLE_ASSIGN_OR_RETURN(const double chance, ReadNumber(text));
      row.push_back({column, chance});
      if (chance > 0) rounding += RoundingOf(text);
      return ValidateChance(chance);
    };
    FETTLE_RETURN_IF_ERROR(ReadByName(spec, columns, read));
    std::ranges::sort(row, {}, &Chance::index);
    return NormaliseRow(row, rounding);
  }

  // `action` is the one whose moves they are, if any.
  absl::Status ReadRows(const Spec::Rows& spec, const NameIndex& columns, std::optional<int> action,
                        ChanceRows& rows) const {
    std::vector<std::vector<Chance>> given(model_.states);
    FETTLE_RETURN_IF_ERROR(ReadByName(spec, ratings_, [&](int rating, const Spec::Row& row) {
      if (row.empty() && action && !(model_.FailedIn(rating) && action == model_.forced_action)) {
        return absl::OkStatus();
      }
      return row.empty() && action ? absl::InvalidArgumentError(
                                         "failure forces this action here, so give its chances")
                                   : ReadRow(row, columns, given[rating]);
    }));
    for (int rating = 0; rating < model_.states; ++rating) {
      const std::string& name = model_.state_names[rating];
      if (action && model_.FailedIn(rating) && action != model_.forced_action) {
        given[rating].clear();
      } else if (!spec.contains(name)) {
        return absl::InvalidArgumentError(fmt::format(
            "there is no row for '{}'{}", name,
            action ? fmt::format("; give its chances, or `{}: {{}}` to forbid the action", name)
                   : ""));
      }
      for (const Chance& chance : given[rating]) rows.Add(chance.index, chance.weight);
      rows.EndRow();
    }
    return absl::OkStatus();
  }

  absl::Status ReadRating(const Spec::Rating& spec) {
    FETTLE_ASSIGN_OR_RETURN(const double cost, ReadPrice(spec));
    rating_costs_.push_back(step_cost_ + cost);
    return absl::OkStatus();
  }

  absl::Status ReadFailure(const Spec::Failure& spec, const std::vector<std::string>& actions) {
    FETTLE_ASSIGN_OR_RETURN(const double cost, ReadPrice(spec));
    std::vector<int> failed(model_.states);
    for (const std::string& name : spec.when) {
      const absl::StatusOr<int> rating = ratings_.Find(name);
      FETTLE_RETURN_IF_ERROR(WithinField("when", rating.status()));
      if (std::exchange(failed[*rating], 1) == 0) rating_costs_[*rating] += cost;
    }
    if (spec.when.empty() || std::ranges::min(failed) == 1) {
      return FieldError("when", "must list some of the ratings, but not all");
    }
    model_.failed.assign(failed.begin(), failed.end());
    for (const int is_failed : failed) model_.failure_costs.push_back(is_failed * cost);
    if (spec.then.empty()) return absl::OkStatus();
    const absl::StatusOr<int> action = FindName("action", spec.then, actions);
    FETTLE_RETURN_IF_ERROR(WithinField("then", action.status()));
    model_.forced_action = *action;
    model_.observed = std::move(failed);
    return absl::OkStatus();
  }

  absl::Status ReadInspection(const Spec::Inspection& spec) {
    DiscreteInspection& inspection = model_.inspections.emplace_back();
    inspection.name = spec.name;
    FETTLE_ASSIGN_OR_RETURN(const double cost, ReadPrice(spec));
    if (cost != 0) inspection.costs.assign(model_.states, cost);
    if (spec.shows.empty() && spec.results.empty()) {
      for (int rating = 0; rating < model_.states; ++rating) {
        inspection.shows.Add(0, 1);
        inspection.shows.EndRow();
      }
      return absl::OkStatus();
    }
    inspection.results = ResultsOf(spec);
    inspection.result_count = static_cast<int>(inspection.results.size());
    const NameIndex results("result", inspection.results);
    FETTLE_RETURN_IF_ERROR(WithinField("results", results.Validate()));
    return WithinField("shows", ReadRows(spec.shows, results, std::nullopt, inspection.shows));
  }

  absl::Status ReadAction(const Spec::Action& spec) {
    const int index = static_cast<int>(model_.actions.size());
    DiscreteAction& action = model_.actions.emplace_back();
    action.name = spec.name;
    for (int i = 0; i < model_.inspections.size(); ++i) action.inspections.push_back(i);
    FETTLE_ASSIGN_OR_RETURN(const double cost, ReadPrice(spec));
    for (const double rating_cost : rating_costs_) action.costs.push_back(rating_cost + cost);
    free_.push_back(cost == 0);
    for (const bool is_reward : {false, true}) {
      const auto read = [&](int rating, const std::string& text) -> absl::Status {
        FETTLE_ASSIGN_OR_RETURN(const double own, ReadAmount(text, is_reward));
        action.costs[rating] = rating_costs_[rating] + own;
        if (own != 0) free_.back() = false;
        return absl::OkStatus();
      };
      FETTLE_RETURN_IF_ERROR(
          WithinField(is_reward ? "reward_in" : "cost_in",
                      ReadByName(is_reward ? spec.reward_in : spec.cost_in, ratings_, read)));
    }
    return WithinField("to", ReadRows(spec.to, ratings_, index, action.to));
  }

  const Spec& spec_;
  const Symbols symbols_;
  const NameIndex ratings_;
  DiscreteModel& model_;
  std::optional<bool> in_rewards_;
  double step_cost_ = 0;
  std::vector<double> rating_costs_;
  std::vector<bool> free_;  // By action.
};

}  // namespace

absl::Status CompileRatings(const DiscreteSpec& spec, DiscreteModel& model) {
  FETTLE_ASSIGN_OR_RETURN(model.state_names, NamesOf("ratings", "rating", spec.ratings));
  model.states = static_cast<int>(model.state_names.size());
  return Compiler(spec, model).Run();
}

}  // namespace fettle
