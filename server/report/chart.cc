#include "server/report/chart.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

namespace fettle::report {
namespace {

constexpr int kSide = 1'000;  // Of the square that is stretched over the axes.
constexpr int kCharactersAcrossPhone = 30;
constexpr std::size_t kNarrowLabelBytes = 5;
constexpr Colour kGridLine = {0xe6eaee};

// Far enough outside to keep the slope of a line that leaves the chart.
long Coordinate(double share) { return std::lround(kSide * std::clamp(share, -1e3, 1e3)); }

Element StretchedLayer(Element axes, std::string_view classes, int columns, int rows) {
  return axes.Add("svg", classes)
      .Set("viewBox", fmt::format("0 0 {} {}", columns, rows))
      .Set("preserveAspectRatio", "none");
}

Element AddRule(Element parent, Point from, Point to, Colour colour) {
  return parent.Add("line")
      .Set("x1", Along(from.x))
      .Set("y1", Along(1 - from.y))
      .Set("x2", Along(to.x))
      .Set("y2", Along(1 - to.y))
      .Set("stroke", Hex(colour))
      .Set("shape-rendering", "crispEdges");
}

void AddTickLabels(Element parent, const Axis& axis, std::string_view y, std::string_view dy) {
  for (const Axis::Tick& tick : axis.Ticks(kCharactersAcrossPhone)) {
    // A long label at an end would stick out of the chart.
    const bool at_end = tick.share > 0.9 && tick.label.size() > kNarrowLabelBytes + 1;
    parent.Add("text")
        .Set("x", Along(tick.share))
        .Set("y", y)
        .Set("dy", dy)
        .Set("dx", at_end ? "20" : "0")
        .Set("text-anchor", at_end ? "end" : "middle")
        .Text(tick.label);
  }
}

Element AddFrame(Element figure, std::string_view title, const Axis& x, const Axis& y) {
  figure.Add("h3").Text(title);
  figure.Add("div", "axis-title y").Text(y.title());
  const bool wide = std::ranges::any_of(
      y.Ticks(), [](const Axis::Tick& tick) { return tick.label.size() > kNarrowLabelBytes + 1; });
  const Element axes = figure.Add("div", wide ? "frame wide" : "frame")
                           .Add("svg", "axes")
                           .Set("role", "img")
                           .Set("aria-label", Shortened(title, kMaxTextBytes));
  figure.Add("div", "axis-title x").Text(x.title());
  for (const Axis::Tick& tick : y.Ticks())
    AddRule(axes, {0, tick.share}, {1, tick.share}, kGridLine);
  return axes;
}

}  // namespace

Chart::Chart(Element parent, std::string_view title, Axis x, Axis y)
    : x_(std::move(x)),
      y_(std::move(y)),
      figure_(parent.Add("figure")),
      axes_(AddFrame(figure_, title, x_, y_)),
      marks_(StretchedLayer(axes_, "clipped", kSide, kSide)),
      dots_(StretchedLayer(axes_, {}, kSide, kSide)),
      ramp_(figure_.Add("div")),
      key_(figure_) {
  DrawAxes();
}

void Chart::DrawAxes() {
  AddRule(axes_, {0, 0}, {1, 0}, kGrey);
  for (const Axis::Tick& tick : x_.Ticks(kCharactersAcrossPhone)) {
    AddRule(axes_, {tick.share, 0}, {tick.share, -0.018}, kGrey);
  }
  AddTickLabels(axes_, x_, "100%", "20");
  for (const Axis::Tick& tick : y_.Ticks()) {
    axes_.Add("text")
        .Set("x", "-7")
        .Set("y", Along(1 - tick.share))
        .Set("dy", "4")
        .Set("text-anchor", "end")
        .Text(tick.label);
  }
}

std::string Chart::Trace(const Points& points, char first_command) const {
  std::string path;
  std::pair<long, long> last;
  for (const Point& point : points) {
    const double x = x_.ShareOf(point.x);
    const double y = y_.ShareOf(point.y);
    if (!std::isfinite(x) || !std::isfinite(y)) continue;
    const std::pair<long, long> next = {Coordinate(x), Coordinate(1 - y)};
    if (!path.empty() && next == last) continue;
    path += fmt::format("{}{} {}", path.empty() ? first_command : 'L', next.first, next.second);
    last = next;
  }
  return path;
}

void Chart::Line(const Points& points, Colour colour, std::string_view label, Mark mark) {
  Stroke(marks_.Add("path").Set("d", Trace(points, 'M')), mark, colour);
  key_.Add(mark, colour, label);
}

void Chart::Band(const Points& lower, const Points& upper, Colour colour, std::string_view label) {
  std::string path = Trace(lower, 'M');
  path += Trace({upper.rbegin(), upper.rend()}, path.empty() ? 'M' : 'L');
  marks_.Add("path").Set("d", path).Set("fill", Hex(colour));
  key_.Add(Mark::kArea, colour, label);
}

void Chart::Dots(const Points& points, Colour colour, std::string_view label, Mark mark) {
  std::set<std::pair<long, long>> places;
  for (const Point& point : points) {
    const double x = x_.ShareOf(point.x);
    const double y = y_.ShareOf(point.y);
    if (std::abs(x - 0.5) < 0.501 && std::abs(y - 0.5) < 0.501) {
      places.emplace(Coordinate(x), Coordinate(1 - y));
    }
  }
  std::string path;
  for (const auto& [x, y] : places) path += fmt::format("M{} {}h.1", x, y);
  DrawMark(dots_, path, mark, colour);
  key_.Add(mark, colour, label);
}

void Chart::Paint(const Raster& raster) {
  std::map<std::uint32_t, std::string> paths;
  for (int row = 0; row < raster.rows; ++row) {
    const std::span cells = std::span(raster.cells).subspan(row * raster.columns, raster.columns);
    for (int first = 0, end = 0; first < raster.columns; first = end) {
      while (end < raster.columns && cells[end] == cells[first]) ++end;
      if (!cells[first]) continue;
      paths[cells[first]->rgb] +=
          fmt::format("M{} {}H{}v1H{}z", first, raster.rows - 1 - row, end, first);
    }
  }
  const Element layer =
      StretchedLayer(marks_, {}, raster.columns, raster.rows).Set("shape-rendering", "crispEdges");
  for (const auto& [rgb, path] : paths) layer.Add("path").Set("d", path).Set("fill", Hex({rgb}));
}

void Chart::Level(double y, Colour colour, std::string_view label) {
  const double share = y_.ShareOf(y);
  if (!(share >= 0 && share <= 1)) return;
  DrawMark(dots_, fmt::format("M0 {}H{}", Coordinate(1 - share), kSide), Mark::kDashes, colour);
  key_.Add(Mark::kDashes, colour, label);
}

void Chart::Upright(double x, Colour colour, std::string_view label) {
  const double share = x_.ShareOf(x);
  if (!(share >= 0 && share <= 1)) return;
  DrawMark(dots_, fmt::format("M{} 0V{}", Coordinate(share), kSide), Mark::kDashes, colour);
  key_.Add(Mark::kDashes, colour, label);
}

void Chart::ShowRamp(const Axis& scale, std::span<const Colour> colours) {
  const Element strip = ramp_.Add("div", "ramp").Add("svg");
  const double width = 1.0 / static_cast<double>(colours.size());
  for (int i = 0; i < std::ssize(colours); ++i) {
    AddBlock(strip, i * width, (i + 1) * width, 12, colours[i]);
  }
  AddTickLabels(strip, scale, "12", "15");
  ramp_.Add("div", "axis-title x").Text(scale.title());
}

void Chart::Caption(std::string_view text) { figure_.Add("figcaption").Text(text); }

Axis TimeAxis(std::string_view title, const Clock& clock, int steps) {
  const Clock::Unit unit = clock.UnitFor(steps);
  return {fmt::format("{} ({})", title, unit.name),
          {0, steps * unit.per_step},
          clock.real() ? Axis::Scale::kLinear : Axis::Scale::kWhole,
          Axis::Ends::kExact};
}

}  // namespace fettle::report
