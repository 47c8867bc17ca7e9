#include "server/formats/cell_csv.h"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <cmath>
#include <vector>

#include "core/base/huge_pages.h"

namespace fettle::server {
namespace {

constexpr std::size_t kLongestField = 25;

// A name is an identifier, so no spreadsheet takes one for a formula, and the dots keep the columns
// apart.
std::string Header(const SystemModel& model) {
  std::string header;
  for (const auto& variable : model.variables) {
    header += fmt::format("{0}.min,{0}.max,", variable.name);
  }
  header += "place,";
  for (const auto& control : model.controls) header += fmt::format("control.{},", control.name);
  return header + "value,lower,upper\n";
}

const char* FieldOf(Place place) {
  if (place == Place::kOpen) return "open,";
  return place == Place::kReach ? "reach," : "avoid,";
}

void AppendNumber(double number, char separator, std::string& text) {
  char digits[kLongestField];
  text.append(digits, fmt::format_to(digits, FMT_COMPILE("{}"), number));
  text += separator;
}

}  // namespace

absl::StatusOr<std::string> WriteCellCsv(const SystemPolicy& policy, int step,
                                         std::size_t memory_bytes) {
  const SystemModel& model = policy.model();
  const abstraction::Grid& grid = policy.grid();
  const std::size_t most =
      kLongestField * (2 * model.size() + model.control_count() + 4) * grid.cell_count();
  if (most > memory_bytes) {
    return absl::ResourceExhaustedError(
        fmt::format("the CSV needs up to {:.0f} MB, which is past the memory limit of {:g} MB",
                    std::ceil(most / 1e6), memory_bytes / 1e6));
  }
  std::vector<std::vector<std::string>> sides(grid.size());
  for (int axis = 0; axis < grid.size(); ++axis) {
    const std::span<const double> edges = grid.edges(axis);
    for (int i = 0; i < grid.count(axis); ++i) {
      sides[axis].push_back(fmt::format("{},{},", edges[i], edges[i + 1]));
    }
  }
  std::string text;
  ReserveLarge(text, most);
  text += Header(model);
  for (int cell = 0; cell < grid.cell_count(); ++cell) {
    const abstraction::CellPosition position = grid.PositionOf(cell);
    const SystemAdvice advice = policy.AdviseCell(cell, step);
    for (int axis = 0; axis < grid.size(); ++axis) text += sides[axis][position[axis]];
    text += FieldOf(advice.place);
    for (const double setting : advice.control) AppendNumber(setting, ',', text);
    text.append(model.control_count() - advice.control.size(), ',');
    AppendNumber(advice.value, ',', text);
    AppendNumber(advice.lower, ',', text);
    AppendNumber(advice.upper, '\n', text);
  }
  return text;
}

}  // namespace fettle::server
