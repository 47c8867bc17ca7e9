#include "server/report/blocks.h"

#include <fmt/core.h>

#include <utility>

namespace fettle::report {
namespace {

constexpr int kMostColumnsOnPhone = 3;

std::string_view ClassOf(Table::Holds holds) {
  if (holds == Table::Holds::kText) return {};
  return holds == Table::Holds::kNumber ? "number" : "bar";
}

std::string_view WidthOf(Mark mark) {
  switch (mark) {
    case Mark::kThinLine:
      return "1";
    case Mark::kDashes:
      return "1.5";
    case Mark::kLine:
      return "2.2";
    case Mark::kSmallDot:
      return "3.5";
    case Mark::kDot:
      return "7";
    case Mark::kRing:
    case Mark::kArea:
      break;
  }
  return "13";
}

bool IsDot(Mark mark) {
  return mark == Mark::kDot || mark == Mark::kSmallDot || mark == Mark::kRing;
}

Element AddHead(Element parent, const std::vector<Table::Column>& columns) {
  const Element table = parent.Add("table", columns.size() > kMostColumnsOnPhone ? "stack" : "");
  const Element row = table.Add("thead").Add("tr");
  for (const Table::Column& column : columns) {
    row.Add("th", ClassOf(column.holds)).Set("scope", "col").Text(column.title);
  }
  return table;
}

}  // namespace

std::string Hex(Colour colour) { return fmt::format("#{:06x}", colour.rgb); }

std::string Along(double share) { return fmt::format("{:.2f}%", 100 * share); }

void Stroke(Element path, Mark mark, Colour colour) {
  path.Set("fill", "none").Set("stroke", Hex(colour)).Set("stroke-width", WidthOf(mark));
  if (mark == Mark::kDashes) path.Set("stroke-dasharray", "5 4");
  if (IsDot(mark)) path.Set("stroke-linecap", "round");
}

void DrawMark(Element svg, std::string_view path, Mark mark, Colour colour) {
  Stroke(svg.Add("path").Set("d", path), mark, colour);
  if (mark == Mark::kRing) Stroke(svg.Add("path").Set("d", path), Mark::kDot, kWhite);
}

void AddBlock(Element svg, double from, double to, int height, Colour colour) {
  if (!(to > from)) return;
  svg.Add("rect")
      .Set("x", Along(from))
      .Set("width", Along(to - from))
      .Set("height", std::to_string(height))
      .Set("fill", Hex(colour))
      .Set("shape-rendering", "crispEdges");
}

void AddLead(Element section, std::string_view text) { section.Add("p", "lead").Text(text); }

void AddNote(Element parent, std::string_view text) { parent.Add("p", "note").Text(text); }

void Key::Add(Mark mark, Colour colour, std::string_view label) const {
  if (label.empty()) return;
  const Element entry = list_.Add("li");
  const Element swatch =
      entry.Add("svg").Set("width", "16").Set("height", "14").Set("aria-hidden", "true");
  DrawMark(swatch, IsDot(mark) ? "M8 7h.1" : "M0 7H16", mark, colour);
  entry.Add("span").Text(label);
}

void Facts::Add(std::string_view label, std::string_view text) const {
  if (text.empty()) return;
  list_.Add("dt").Text(label);
  list_.Add("dd").Text(text);
}

Table::Table(Element parent, std::vector<Column> columns)
    : columns_(std::move(columns)), body_(AddHead(parent, columns_).Add("tbody")), row_(body_) {}

Table& Table::Row(bool chosen) {
  row_ = body_.Add("tr", chosen ? "chosen" : "");
  column_ = 0;
  return *this;
}

Table& Table::Cell(std::string_view text, std::string_view detail) {
  const Element cell = NextCell();
  if (column_ > 1) cell.Set("data-label", Shortened(columns_[column_ - 1].title, kMaxTextBytes));
  cell.Text(text);
  if (!detail.empty()) cell.Add("small").Text(detail);
  return *this;
}

Element Table::BarCell() { return NextCell().Add("svg").Set("aria-hidden", "true"); }

Element Table::NextCell() { return row_.Add("td", ClassOf(columns_.at(column_++).holds)); }

}  // namespace fettle::report
