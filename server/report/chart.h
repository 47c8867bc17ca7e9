// A chart in inline SVG. Only its ticks are SVG text: titles, the key and the caption are HTML,
// which wraps, so no name is ever too long for its place.

#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "server/report/axis.h"
#include "server/report/blocks.h"
#include "server/report/wording.h"

namespace fettle::report {

struct Point {
  double x;
  double y;
};
using Points = std::vector<Point>;

// Equal cells that cover a chart, row after row from the bottom. An empty one is left blank.
struct Raster {
  Raster(int column_count, int row_count)
      : columns(column_count), rows(row_count), cells(column_count * row_count) {}

  int columns;
  int rows;
  std::vector<std::optional<Colour>> cells;
};

// Marks are in the axes' own numbers, and lie over those before them. What is not finite is left
// out. A mark with a label gets an entry in the key.
class Chart {
 public:
  Chart(Element parent, std::string_view title, Axis x, Axis y);

  void Line(const Points& points, Colour colour, std::string_view label = {},
            Mark mark = Mark::kLine);
  void Band(const Points& lower, const Points& upper, Colour colour, std::string_view label = {});
  void Dots(const Points& points, Colour colour, std::string_view label = {},
            Mark mark = Mark::kDot);
  void Paint(const Raster& raster);

  // Dashed lines across the chart.
  void Level(double y, Colour colour, std::string_view label = {});
  void Upright(double x, Colour colour, std::string_view label = {});

  // A strip under the chart that says which number each colour stands for.
  void ShowRamp(const Axis& scale, std::span<const Colour> colours);

  Key& key() { return key_; }
  void Caption(std::string_view text);

 private:
  void DrawAxes();
  std::string Trace(const Points& points, char first_command) const;

  Axis x_;
  Axis y_;
  Element figure_;
  Element axes_;
  Element marks_;  // Clipped to the axes.
  Element dots_;   // Not clipped, so that one on an axis is whole.
  Element ramp_;
  Key key_;
};

// An axis of time from 0 to so many steps, in the clock's unit for that span.
Axis TimeAxis(std::string_view title, const Clock& clock, int steps);

}  // namespace fettle::report
