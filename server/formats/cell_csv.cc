#include "server/formats/cell_csv.h"

#include <fmt/core.h>

#include <cmath>
#include <vector>

#include "core/base/huge_pages.h"
#include "server/formats/csv_writer.h"

namespace fettle::server {
namespace {

void WriteHeader(const SystemModel& model, CsvWriter& csv) {
  for (const auto& variable : model.variables) {
    csv.Text(variable.name + ".min").Text(variable.name + ".max");
  }
  csv.Text("place");
  for (const auto& control : model.controls) csv.Text("control." + control.name);
  csv.Row({"value", "lower", "upper"});
}

const char* FieldOf(Place place) {
  if (place == Place::kOpen) return "open";
  return place == Place::kReach ? "reach" : "avoid";
}

}  // namespace

absl::StatusOr<std::string> WriteCellCsv(const SystemPolicy& policy, int step,
                                         std::size_t memory_bytes) {
  const SystemModel& model = policy.model();
  const abstraction::Grid& grid = policy.grid();
  const std::size_t most = CsvWriter::kLongestNumber *
                           (2 * model.size() + model.control_count() + 4) * grid.cell_count();
  if (most > memory_bytes) {
    return absl::ResourceExhaustedError(
        fmt::format("the CSV needs up to {:.0f} MB, which is past the memory limit of {:g} MB",
                    std::ceil(most / 1e6), memory_bytes / 1e6));
  }
  std::vector<std::vector<std::string>> sides(grid.size());
  for (int axis = 0; axis < grid.size(); ++axis) {
    const std::span<const double> edges = grid.edges(axis);
    for (int i = 0; i < grid.count(axis); ++i) {
      sides[axis].push_back(std::move(CsvWriter().Number(edges[i]).Number(edges[i + 1])).Take());
    }
  }
  std::string text;
  ReserveLarge(text, most);
  CsvWriter csv(std::move(text));
  WriteHeader(model, csv);
  for (int cell = 0; cell < grid.cell_count(); ++cell) {
    const abstraction::CellPosition position = grid.PositionOf(cell);
    const SystemAdvice advice = policy.AdviseCell(cell, step);
    for (int axis = 0; axis < grid.size(); ++axis) csv.Cells(sides[axis][position[axis]]);
    csv.Cells(FieldOf(advice.place));
    for (const double setting : advice.control) csv.Number(setting);
    for (int i = advice.control.size(); i < model.control_count(); ++i) csv.Cells("");
    csv.Number(advice.value).Number(advice.lower).Number(advice.upper).EndRow();
  }
  return std::move(csv).Take();
}

}  // namespace fettle::server
