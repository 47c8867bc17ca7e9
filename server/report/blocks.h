// The parts that sections are made of, apart from charts: keys, tables, bars and lists of facts.

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "server/report/markup.h"
#include "server/report/palette.h"

namespace fettle::report {

enum class Mark { kLine, kThinLine, kDashes, kDot, kSmallDot, kRing, kArea };

std::string Hex(Colour colour);

// A share of an SVG's width or height.
std::string Along(double share);

// Gives a path the look of a mark. A dot is a stroke with almost no length.
void Stroke(Element path, Mark mark, Colour colour);
void DrawMark(Element svg, std::string_view path, Mark mark, Colour colour);

// A rectangle between two shares of an SVG's width.
void AddBlock(Element svg, double from, double to, int height, Colour colour);

void AddLead(Element section, std::string_view text);
void AddNote(Element parent, std::string_view text);

// Charts added to this stand side by side where there is room.
inline Element AddPanels(Element section) { return section.Add("div", "panels"); }

// Says what each mark stands for.
class Key {
 public:
  explicit Key(Element parent) : list_(parent.Add("ul", "key")) {}

  // Does nothing without a label.
  void Add(Mark mark, Colour colour, std::string_view label) const;

 private:
  Element list_;
};

class Facts {
 public:
  explicit Facts(Element parent) : list_(parent.Add("dl", "facts")) {}

  // Does nothing without a text.
  void Add(std::string_view label, std::string_view text) const;

 private:
  Element list_;
};

// Filled cell by cell. On a phone, the rows of a wide one become blocks with their own labels.
class Table {
 public:
  enum class Holds { kText, kNumber, kBar };
  struct Column {
    std::string title;
    Holds holds = Holds::kText;
  };

  Table(Element parent, std::vector<Column> columns);

  Table& Row(bool chosen = false);
  // `detail` goes below the text, in small print.
  Table& Cell(std::string_view text, std::string_view detail = {});
  // Returns an SVG, `kBarHeight` high.
  Element BarCell();

  static constexpr int kBarHeight = 16;

 private:
  Element NextCell();

  std::vector<Column> columns_;
  Element body_;
  Element row_;
  int column_ = 0;
};

}  // namespace fettle::report
