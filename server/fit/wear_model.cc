#include "server/fit/wear_model.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "core/expression/parse.h"

namespace fettle::server {
namespace {

using fit::Wear;

constexpr double kNegligibleSpread = 1e-5;  // Of the rate, which is written to six digits.

// The column's name as a variable's, if it can be one.
std::string VariableName(std::string_view column) {
  constexpr std::size_t kLongest = 40;
  std::string name;
  for (const char c : column.substr(0, kLongest)) {
    if (!absl::ascii_isascii(c)) return "condition";
    if (absl::ascii_isalnum(c)) {
      name += absl::ascii_tolower(c);
    } else if (!name.empty() && name.back() != '_') {
      name += '_';
    }
  }
  if (name.ends_with('_')) name.pop_back();
  constexpr auto kTaken = std::to_array<std::string_view>(
      {"rate", "mean_rate", "rate_sd", "diffusion", "gauge_sd", "start", "start_sd", "limit",
       "step_span", "calendar_clock", "inspection_cost", "renewal_cost", "failure_cost", "null"});
  return ValidateSymbol(name).ok() && std::ranges::count(kTaken, name) == 0 ? name : "condition";
}

// How far a unit may go the wrong way, on the linear scale, before the discount hides it.
double Setback(const Wear& wear, bool rises, const ModelBrief& brief) {
  const double horizon = std::min(2.5 * brief.step / (1 - brief.Discount()), 10 * brief.life);
  double furthest = 4 * wear.start_sd;
  for (double age = horizon; age > brief.step / 2; age /= 1.5) {
    furthest = std::max(furthest,
                        2.6 * std::sqrt(wear.VarianceAt(age)) - (rises ? age : -age) * wear.rate);
  }
  return furthest;
}

class WearWriter {
 public:
  WearWriter(const fit::WearFit& fit, const Wear& wear, const ModelBrief& brief)
      : fit_(fit),
        wear_(wear),
        brief_(brief),
        bent_(fit.form == fit::Form::kPowerLaw),
        varies_(wear.rate_sd > kNegligibleSpread * std::abs(wear.rate)),
        variable_(bent_ ? "wear" : VariableName(brief.value_name)) {
    // The formula for the scale divides by the difference from 1.
    if (std::abs(wear_.exponent - 1) < 1e-5) wear_.exponent = 1.00001;
  }

  ModelFile Write(std::optional<double> limit, bool widened) && {
    file_.Line("# The wear of {} in {}, fitted as {}.", Quoted(brief_.value_name),
               Quoted(brief_.file_name), NameOf(fit_.form));
    if (widened) file_.Line("# The spreads are widened for the uncertainty of the estimates.");
    if (!fit_.misfit.empty()) file_.Line("# {}", MisfitWarning(fit_));
    file_.Heading(brief_, /*inspections=*/true);
    file_.Parameter("limit", limit,
                    fit_.rises ? "A unit has failed above this" : "A unit has failed below this");
    AddEstimates();
    file_.Line("continuous_pomdp:");
    file_.Discount(brief_);
    file_.Line("  idle: run");
    AddVariables();
    AddActions();
    AddInspections();
    return std::move(file_);
  }

 private:
  // A measured value on the state's scale.
  std::string State(std::string_view measured) const {
    if (!bent_) return std::string(measured);
    return fmt::format("reference * (({} / reference)^(1 - exponent) - 1) / (1 - exponent)",
                       measured);
  }

  void AddEstimates() {
    file_.Line("  # From the records. In brackets: each estimate, and its {:g}% interval.",
               100 * brief_.confidence);
    const auto end = [](std::optional<double> value) {
      return value ? fmt::format("{:.4g}", *value) : "any";
    };
    for (const fit::WearEstimate& estimate : fit_.estimates) {
      const ParameterWords words = WordsFor(estimate.parameter);
      const std::string found =
          estimate.fixed
              ? "not estimated"
              : fmt::format("{:.4g}, {} to {}{}", estimate.value, end(estimate.lower),
                            end(estimate.upper), estimate.identified ? "" : "; not identified");
      // The wear may be a small part of the start.
      const int digits = estimate.parameter == &Wear::start ? 10 : 6;
      file_.Parameter(estimate.parameter == &Wear::rate ? "mean_rate" : words.name,
                      wear_.*estimate.parameter, fmt::format("{} ({})", words.meaning, found),
                      digits);
    }
    if (!bent_) return;
    file_.Parameter("reference", wear_.reference, "The value at which the rate is stated");
    // No variable is on the measured scale, so none can state its unit.
    const std::string unit =
        absl::StrReplaceAll(brief_.value_unit, {{"µ", "u"}, {"μ", "u"}, {"\"", "in"}, {".", ""}});
    if (!unit.empty() && std::ranges::all_of(unit, absl::ascii_isalpha)) {
      file_.Parameter("readings_in_" + unit, 1, "An import refuses readings in another length");
    }
  }

  void AddVariables() {
    const double speed =
        std::max(std::abs(wear_.rate), std::sqrt(wear_.VarianceAt(brief_.life)) / brief_.life);
    const double distance = speed * brief_.life;
    const double behind = Setback(wear_, fit_.rises, brief_) + 0.03 * distance;
    const double stride =
        (speed + 2 * wear_.rate_sd) * brief_.step + 3 * wear_.diffusion * std::sqrt(brief_.step);
    const double beyond = stride + (brief_.hidden_failure ? 0.4 : 0.05) * distance;
    if (bent_) {
      file_.Line(
          "  # The value x changes at rate * (x / reference)^exponent. `wear` is x on the scale "
          "where that is");
      file_.Line(
          "  # steady, with 0 at the reference. The limit and the readings are values of x.");
    }
    file_.Line("  variables:");
    file_.Line("    - name: {}", variable_);
    file_.Line("      min: {} - {:.3g}", State(fit_.rises ? "start" : "limit"),
               fit_.rises ? behind : beyond);
    file_.Line("      max: {} + {:.3g}", State(fit_.rises ? "limit" : "start"),
               fit_.rises ? beyond : behind);
    const bool has_unit = !brief_.value_unit.empty();
    if (has_unit && !bent_) file_.Line("      unit: {}", Quoted(brief_.value_unit));
    if (!varies_) return;
    file_.Line("    - name: rate  # A unit's own, which lasts until it is renewed.");
    file_.Line("      min: mean_rate - 4 * rate_sd");
    file_.Line("      max: mean_rate + 4 * rate_sd");
    if (has_unit && !brief_.clock.unit.empty()) {
      file_.Line("      unit: {}", Quoted(brief_.value_unit + "/" + brief_.clock.unit));
    }
  }

  void AddActions() {
    file_.Line("  initial: &new");
    file_.Line("    {}: {{mean: {}, sd: {}}}", variable_, State("start"),
               fit_.started.start ? "0" : "start_sd");
    if (varies_) file_.Line("    rate: {{mean: mean_rate, sd: rate_sd}}");
    file_.Line("  failure:");
    file_.Line("    when: {} {} {}", variable_, fit_.rises ? '>' : '<', State("limit"));
    file_.Line("    cost: failure_cost");
    if (!brief_.hidden_failure) file_.Line("    then: replace  # It announces itself.");
    file_.Line("  actions:");
    file_.Line("    - name: run");
    file_.Line("      next:");
    file_.Line("        {0}: {{mean: {0} + {1} * step_span, sd: diffusion * sqrt(step_span)}}",
               variable_, varies_ ? "rate" : "mean_rate");
    file_.Line("    - {{name: replace, cost: renewal_cost, next: *new}}");
  }

  void AddInspections() {
    file_.Line("  inspections:");
    file_.Line("    - name: none");
    file_.Line("    - name: inspect");
    file_.Line("      cost: inspection_cost");
    if (bent_) {
      const auto [least, most] =
          std::ranges::minmax(fit_.started.lives.readings(), {}, &fit::Reading::value);
      const std::string last = wear_.exponent > 1
                                   ? fmt::format("max(2 * limit, {:.3g})", 1.25 * most.value)
                                   : fmt::format("min(limit, {:.3g}) / 100", least.value);
      file_.Line("      # The scale ends where x is {}, so the reading stops short of that.",
                 wear_.exponent > 1 ? "infinite" : "0");
      file_.Line("      reads: reference * max(1 + (1 - exponent) * wear / reference,");
      file_.Line("        ({} / reference)^(1 - exponent))^(1 / (1 - exponent))", last);
    } else {
      file_.Line("      reads: {}", variable_);
    }
    file_.Line("      sd: gauge_sd");
  }

  const fit::WearFit& fit_;
  Wear wear_;
  const ModelBrief& brief_;
  bool bent_;
  bool varies_;
  std::string variable_;
  ModelFile file_;
};

}  // namespace

ParameterWords WordsFor(fit::Parameter parameter, std::string_view time) {
  if (parameter == &Wear::rate) return {"rate", fmt::format("The mean change per {}", time)};
  if (parameter == &Wear::rate_sd) return {"rate_sd", "How the rate differs between units"};
  if (parameter == &Wear::diffusion)
    return {"diffusion", fmt::format("How far the value wanders in one {}", time)};
  if (parameter == &Wear::gauge_sd) return {"gauge_sd", "The error of a reading"};
  if (parameter == &Wear::start) return {"start", "The value of a new unit"};
  if (parameter == &Wear::start_sd) return {"start_sd", "How new units differ"};
  return {"exponent", "The rate goes with this power of the value"};
}

std::string MisfitWarning(const fit::WearFit& fit) {
  return fmt::format("Do not rely on this model's risks: {} does not suit the records, since {}.",
                     NameOf(fit.form), fit.misfit);
}

ModelFile WriteWearModel(const fit::WearFit& fit, bool widened, std::optional<double> limit,
                         const ModelBrief& brief) {
  return WearWriter(fit, widened ? fit.widened : fit.wear, brief).Write(limit, widened);
}

}  // namespace fettle::server
