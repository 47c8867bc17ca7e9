#include "server/fit/model_text.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_replace.h"

namespace fettle::server {

double ModelBrief::Discount() const {
  const double loss = std::clamp(step / (2 * life), 0.001, 0.2);
  const double scale = std::pow(10, 1 - std::floor(std::log10(loss)));
  return discount.value_or(1 - std::round(loss * scale) / scale);
}

void ModelFile::Parameter(std::string_view name, std::optional<double> value,
                          std::string_view comment, int digits) {
  if (!value) blanks.emplace_back(name);
  const std::string number = value ? fmt::format("{:.{}g}", *value, digits) : "FILL_IN";
  Line("  {:<25} # {}", fmt::format("{}: {}", name, number), comment);
}

void ModelFile::Heading(const ModelBrief& brief, bool inspections) {
  Line("name: {}", Quoted(brief.name));
  if (const std::string length = StepLength(brief.step, brief.clock); !length.empty()) {
    Line("step_length: {}", length);
  }
  Line("parameters:");
  Parameter("step_span", brief.step,
            fmt::format("One step, in {}. To change it, fit again", Quoted(brief.clock.units)), 12);
  if (brief.clock.calendar && !brief.clock.dated) {
    Parameter("calendar_clock", 1,
              "The records' times are not ages: a unit starts at its first row");
  }
  if (inspections) Parameter("inspection_cost", brief.inspection_cost, "Of one inspection");
  Parameter("renewal_cost", brief.renewal_cost, "Of one renewal");
  Parameter(
      "failure_cost", brief.failure_cost,
      brief.hidden_failure ? "Of each step spent failed" : "Of a failure, besides the renewal");
}

void ModelFile::Discount(const ModelBrief& brief) {
  if (!brief.discount)
    Line("  # Not from the records: this looks about two lives ahead. Set your own.");
  Line("  discount: {:.12g}", brief.Discount());
}

std::string Quoted(std::string_view text) {
  // All that YAML takes for the end of a line or of the text, or refuses.
  static const auto escapes = [] {
    std::vector<std::pair<std::string, std::string>> all = {
        {"\\", "\\\\"},        {"\"", "\\\""},        {"\x7f", "\\x7f"},     {"\u2028", "\\u2028"},
        {"\u2029", "\\u2029"}, {"\ufeff", "\\ufeff"}, {"\ufffe", "\\ufffe"}, {"\uffff", "\\uffff"}};
    for (int code = 0; code < 0x20; ++code) {
      all.emplace_back(std::string(1, static_cast<char>(code)), fmt::format("\\x{:02x}", code));
      all.emplace_back(std::string{'\xc2', static_cast<char>(0x80 + code)},
                       fmt::format("\\x{:02x}", 0x80 + code));
    }
    return all;
  }();
  return '"' + absl::StrReplaceAll({text.data(), text.size()}, escapes) + '"';
}

}  // namespace fettle::server
