#include "server/fleet/lengths.h"

#include <string_view>
#include <utility>
#include <vector>

#include "server/formats/records/words.h"

namespace fettle::server {

std::optional<double> MillimetresIn(const std::string& unit) {
  constexpr std::pair<std::string_view, double> kLengths[] = {
      {"mm", 1},           {"cm", 10}, {"m", 1'000}, {"um µm μm", 1e-3}, {"in inch inches", 25.4},
      {"mil mils", 0.0254}};
  for (const auto& [spellings, millimetres] : kLengths) {
    if (records::IsAmong(records::Folded(unit), spellings)) return millimetres;
  }
  return std::nullopt;
}

std::string UnitOf(const records::Header& header) {
  const std::vector<std::string> words = records::WordsOf(header.text);
  return header.unit.empty() && !words.empty() ? words.back() : header.unit;
}

}  // namespace fettle::server
