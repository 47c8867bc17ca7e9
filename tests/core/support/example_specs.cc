#include "tests/core/support/example_specs.h"

#include <fmt/format.h>

#include <stdexcept>

namespace fettle {

ContinuousSpec BridgeSpec() {
  return {
      .discount = 0.95,
      .variables = {{"loss", "-0.3", "1.5"}},
      .initial = {{"loss", {"0.1", "0.05"}}},
      .cost = "10 * loss^2",
      .failure = {{.when = "loss > 1", .cost = "500"}},
      .actions = {{"wait", "", "", {{"loss", {"loss + 0.015 + 0.08 * tanh(2 * loss)^2", "0.05"}}}},
                  {"paint", "4", "", {{"loss", {"loss + 0.008", "0.03"}}}},
                  {"repair", "45", "", {{"loss", {"0.4 * loss + 0.05", "0.06"}}}},
                  {"replace", "80", "", {{"loss", {"0.05", "0.03"}}}}},
      .inspections = {
          {"none"},
          {"visual", "0.2", "", "loss", "0.15", {{"good", "0.3"}, {"fair", "0.6"}, {"poor"}}},
          {"ultrasonic", "0.8", "", "loss", "0.04"}}};
}

ContinuousSpec LaserSpec() {
  const ContinuousSpec::NormalByVariable fresh = {{"increase", {"0", "0"}},
                                                  {"rate", {"2.0379", "0.4177"}}};
  return {.discount = 0.98,
          .variables = {{"increase", "-1", "12"}, {"rate", "0.3", "3.8"}},
          .initial = fresh,
          .failure = {{.when = "increase > 10", .cost = "9", .then = "replace"}},
          .actions = {{"run", "", "", {{"increase", {"increase + 0.25 * rate", "0.1708"}}}},
                      {"replace", "1", "", fresh}},
          .inspections = {{"none"}, {"measure", "0.02", "", "increase", "0.1"}}};
}

ContinuousSpec PipeSpec() {
  const ContinuousSpec::NormalByVariable fresh = {{"loss", {"0.05", "0.03"}},
                                                  {"rate", {"0.05", "0.02"}}};
  const ContinuousSpec::Normal drift = {"0.95 * rate + 0.0025", "0.006"};
  return {
      .discount = 0.95,
      .variables = {{"loss", "-0.2", "1.4"}, {"rate", "-0.03", "0.13"}},
      .initial = fresh,
      .failure = {{.when = "loss > 1", .cost = "400"}},
      .actions = {{"wait", "", "", {{"loss", {"loss + rate", "0.03"}}, {"rate", drift}}},
                  {"inhibit", "3", "", {{"loss", {"loss + 0.4 * rate", "0.03"}}, {"rate", drift}}},
                  {"replace", "60", "", fresh}},
      .inspections = {{"none"}, {"ultrasonic", "1.5", "", "loss", "0.05"}}};
}

ContinuousSpec StackSpec(int parts) {
  ContinuousSpec spec = {.parameters = {{"n", parts}}, .discount = 0.93};
  ContinuousSpec::NormalByVariable worn;
  std::vector<std::string> names;
  for (int i = 0; i < parts; ++i) {
    const std::string& name = names.emplace_back(fmt::format("part{}", i));
    spec.variables.push_back({name, "-0.4", "0.7 + 0.9 / n"});
    spec.initial[name] = {"0.1 / n", "0.05 / sqrt(n)"};
    worn[name] = {name + " + 0.07 / n", "0.07 / sqrt(n)"};
  }
  const std::string play = fmt::format("{}", fmt::join(names, " + "));
  spec.failure = {.when = play + " > 1", .cost = "200"};
  spec.actions = {{"run", "", "", worn}, {"rebuild", "40", "", spec.initial}};
  spec.inspections = {{"none"}, {"gauge", "1", "", play, "0.06"}};
  return spec;
}

std::shared_ptr<const ContinuousModel> MustCompile(const ContinuousSpec& spec) {
  const auto model = CompileModel(spec);
  if (!model.ok()) throw std::invalid_argument(model.status().ToString());
  return *model;
}

}  // namespace fettle
