// Text for a terminal.

#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace fettle::cli {

// `text` with its control characters written as \xNN, so that a name cannot drive the terminal.
std::string Printable(std::string_view text);

// Rows of cells in aligned columns. The cells are made printable.
class Table {
 public:
  void Add(std::vector<std::string> row);
  void AddIfAny(const std::string& heading, const std::string& text);
  // A row for each line, with the heading in the first.
  void AddList(std::string heading, const std::vector<std::string>& lines);
  // Removes the columns that have nothing under their heading.
  void DropEmptyColumns();
  std::string Text() const;

 private:
  std::vector<std::vector<std::string>> rows_;
};

// One line on standard error that is drawn again and again, and erased at the end. It draws
// nothing unless standard error is a terminal.
class ProgressBar {
 public:
  ProgressBar() = default;
  ~ProgressBar();

  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  void Draw(double fraction, std::string_view label);

 private:
  bool drawn_ = false;
};

}  // namespace fettle::cli
