#include "server/fleet/lengths.h"

#include <string_view>
#include <utility>
#include <vector>

#include "server/formats/records/words.h"

namespace fettle::server {

std::optional<double> MillimetresIn(const std::string& unit) {
  constexpr std::pair<std::string_view, double> kLengths[] = {
      {"mm millimetre millimetres millimeter millimeters", 1},
      {"cm centimetre centimetres centimeter centimeters", 10},
      {"m metre metres meter meters", 1'000},
      {"um µm μm micron microns micrometre micrometres micrometer micrometers", 1e-3},
      {"in ins inch inches \" ″", 25.4},
      {"ft foot feet", 304.8},
      {"mil mils thou", 0.0254}};
  std::string word = records::Folded(unit);
  if (word.ends_with('.')) word.pop_back();
  for (const auto& [spellings, millimetres] : kLengths) {
    if (records::IsAmong(word, spellings)) return millimetres;
  }
  return std::nullopt;
}

std::string UnitOf(const records::Header& header) {
  const std::vector<std::string> words = records::WordsOf(header.text);
  return header.unit.empty() && !words.empty() ? words.back() : header.unit;
}

}  // namespace fettle::server
