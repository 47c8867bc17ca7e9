// A plant system in small. It has a daemon solve a model, then follows the advice step by step, and
// sends the gauge's reading whenever it is told to inspect.
//
//   monitor HOST:PORT MODEL_FILE < READINGS
//
// READINGS has what the gauge would show after each step. The run ends with them, or when the
// advice changes from the first action, since later readings would be of another asset.

#include <fettle/client.h>

#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <string>

namespace {

template <typename T>
T OrExit(absl::StatusOr<T> result) {
  if (result.ok()) return *std::move(result);
  std::cerr << result.status() << '\n';
  std::exit(1);
}

bool GivesReading(const fettle::v1::StoredModel& model, const std::string& name) {
  for (const auto& inspection : model.outline().inspections()) {
    if (inspection.name() == name) return inspection.gives_reading();
  }
  return false;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: monitor HOST:PORT MODEL_FILE < READINGS\n";
    return 2;
  }
  const fettle::Client client(argv[1]);
  const fettle::v1::StoredModel model = OrExit(client.CreateModelFromFile(argv[2]));
  const fettle::v1::SolveResult solved = OrExit(client.Solve(model.name()));
  std::printf("Solved %s in %.2f s: value %.4g (%s)\n\n", model.name().c_str(), solved.seconds(),
              solved.value(), solved.value_checked() ? "checked by simulation" : "UNCHECKED");

  const std::string& variable = model.outline().variables(0).name();
  fettle::v1::Answer answer = OrExit(client.QueryPolicy(solved.policy()));
  const std::string first_action = answer.action();
  std::printf("%4s  %7s  %-14s  %-8s  %s\n", "step", "reading", variable.c_str(), "action",
              "inspection");
  std::printf("%4d  %7s  %-14s  %-8s  %s\n", 0, "", "", first_action.c_str(),
              answer.inspection().c_str());

  for (double reading = 0; answer.action() == first_action && std::cin >> reading;) {
    fettle::v1::Query query;
    *query.mutable_belief() = answer.update().belief();
    fettle::v1::StepReport& report = *query.mutable_report();
    report.set_action(answer.action());
    if (GivesReading(model, answer.inspection())) {
      report.set_inspection(answer.inspection());
      report.set_reading(reading);
    }
    answer = OrExit(client.QueryPolicy(solved.policy(), query));

    const fettle::v1::UpdatedBelief& now = answer.update();
    std::printf(report.has_reading() ? "%4d  %7.2f" : "%4d         ", now.belief().step(), reading);
    std::printf("  %5.2f +- %-5.2f  %-8s  %s\n", now.mean().at(variable), now.sd().at(variable),
                answer.action().c_str(), answer.inspection().c_str());
  }
}
