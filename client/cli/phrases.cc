#include "client/cli/phrases.h"

#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/time/time.h"
#include "client/cli/terminal.h"

namespace fettle::cli {
namespace {

std::string Formatted(const char* form, const google::protobuf::Timestamp& time) {
  return absl::FormatTime(form, absl::FromUnixSeconds(time.seconds()), absl::UTCTimeZone());
}

}  // namespace

std::string Number(double number, int digits) {
  const bool large = std::abs(number) >= std::pow(10, digits) - 0.5 && std::abs(number) < 1e15;
  return large ? fmt::format("{:.0f}", number) : fmt::format("{:.{}g}", number, digits);
}

std::string Value(double value, bool checked) {
  return Number(value) + (checked ? "" : " (UNCHECKED)");
}

std::string Percent(double share) { return Number(100 * share, 2) + "%"; }

std::string Count(long count, const std::string& noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string WithUnit(const std::string& amount, const std::string& unit) {
  return unit.empty() ? amount : amount + " " + unit;
}

std::string Time(const google::protobuf::Timestamp& time) { return Formatted("%F %T UTC", time); }

std::string Date(const google::protobuf::Timestamp& time) { return Formatted("%F", time); }

std::string Length(const google::protobuf::Duration& length) {
  const double seconds = length.seconds() + length.nanos() * 1e-9;
  for (const auto& [unit, size] :
       {std::pair("y", 31'557'600), {"mo", 2'629'800}, {"d", 86'400}, {"h", 3'600}}) {
    if (std::fmod(seconds, size) == 0) return fmt::format("{} {}", Number(seconds / size), unit);
  }
  return Number(seconds) + " s";
}

std::string Words(const std::string& constant, std::string_view prefix) {
  const std::string rest = constant.substr(std::min(prefix.size(), constant.size()));
  return absl::StrReplaceAll(absl::AsciiStrToLower(rest), {{"_", " "}});
}

std::string Words(v1::StopReason reason) { return Words(StopReason_Name(reason), "STOP_REASON_"); }

std::string Joined(Phrases phrases, std::string_view between) {
  std::erase(phrases, "");
  return fmt::format("{}", fmt::join(phrases, between));
}

std::string Lines(const Phrases& lines) {
  std::string text;
  for (const std::string& line : lines) text += line.empty() ? "" : Printable(line) + "\n";
  return text;
}

}  // namespace fettle::cli
