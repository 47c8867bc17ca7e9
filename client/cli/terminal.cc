#include "client/cli/terminal.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <utility>

namespace fettle::cli {
namespace {

constexpr char kEraseLine[] = "\r\x1b[K";

// Counts UTF-8 characters, not bytes.
std::size_t Width(std::string_view text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xc0) != 0x80; });
}

}  // namespace

std::string Printable(std::string_view text) {
  std::string printable;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const unsigned char byte = text[i];
    const unsigned char next = i + 1 < text.size() ? text[i + 1] : 0;
    if (byte < 0x20 || byte == 0x7f) {
      printable += fmt::format("\\x{:02x}", byte);
    } else if (byte == 0xc2 && next >= 0x80 && next < 0xa0) {  // U+0080 to U+009F are controls too.
      printable += fmt::format("\\x{:02x}", next);
      ++i;
    } else {
      printable += text[i];
    }
  }
  return printable;
}

void Table::Add(std::vector<std::string> row) {
  for (std::string& cell : row) cell = Printable(cell);
  rows_.push_back(std::move(row));
}

void Table::AddIfAny(const std::string& heading, const std::string& text) {
  if (!text.empty()) Add({heading, text});
}

void Table::AddList(std::string heading, const std::vector<std::string>& lines) {
  for (const std::string& line : lines) Add({std::exchange(heading, ""), line});
}

void Table::DropEmptyColumns() {
  for (std::size_t column = rows_.front().size(); column-- > 0;) {
    const auto fills = [&](const auto& row) { return column < row.size() && !row[column].empty(); };
    if (std::any_of(rows_.begin() + 1, rows_.end(), fills)) continue;
    for (auto& row : rows_) {
      if (column < row.size()) row.erase(row.begin() + column);
    }
  }
}

std::string Table::Text() const {
  std::vector<std::size_t> widths;
  for (const auto& row : rows_) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], Width(row[i]));
  }
  std::string text;
  for (const auto& row : rows_) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      text += row[i] + std::string(widths[i] - Width(row[i]) + 2, ' ');
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

ProgressBar::~ProgressBar() {
  if (drawn_) std::fputs(kEraseLine, stderr);
}

void ProgressBar::Draw(double fraction, std::string_view label) {
  constexpr int kCells = 24;
  winsize window{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) != 0) return;
  const auto filled = static_cast<std::size_t>(std::clamp(fraction, 0.0, 1.0) * kCells);
  const std::string line =
      fmt::format("[{:<{}}] {}", std::string(filled, '#'), kCells, Printable(label));
  // A line that wraps could not be erased.
  const std::size_t room = window.ws_col > 0 ? window.ws_col - 1 : line.size();
  std::fputs((kEraseLine + line.substr(0, room)).c_str(), stderr);
  drawn_ = true;
}

}  // namespace fettle::cli
