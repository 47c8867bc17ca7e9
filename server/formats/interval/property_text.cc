#include "server/formats/interval/property_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "core/base/errors.h"
#include "server/formats/interval/text_reader.h"

namespace fettle::server {
namespace {

using Kind = StateFormula::Kind;
using Form = Property::Form;

constexpr int kMaxNesting = 100;
constexpr std::size_t kMaxPropertyBytes = 20'000;

StateFormula Node(Kind kind, StateFormula first) {
  StateFormula node = {kind};
  node.operands.push_back(std::move(first));
  return node;
}

class Parser {
 public:
  Parser(std::string_view text, const PropertyFile& file) : rest_(text), file_(file) {}

  absl::StatusOr<Property> Parse() {
    if (ReadQuoted() && !Take(":")) return Expected("':' after the property's name");
    Property property;
    const bool chance = Take("P");
    if (!chance && !Take("R")) return Expected(R"(a property such as Pmaxmin=? [ F "goal" ])");
    if (!chance && Take("{")) {
      property.reward_name = ReadQuoted();
      if (!property.reward_name || !Take("}"))
        return Expected(R"(a reward structure's name, as in R{"time"})");
    }
    for (bool least = false;
         property.directions.size() < 2 && ((least = Take("min")) || Take("max"));) {
      property.directions.push_back(least ? Direction::kMin : Direction::kMax);
    }
    if (!Take("=") || !Take("?"))
      return Expected("'=?'; Fettle gives values, and tests no thresholds");
    if (!Take("[")) return Expected("'['");
    FETTLE_RETURN_IF_ERROR(chance ? ReadPath(property) : ReadRewardPath(property));
    if (!Take("]")) return Expected("']'");
    if (!Take("") || !rest_.empty()) return Expected("nothing more");
    return property;
  }

 private:
  bool Take(std::string_view token) {
    while (!rest_.empty() && absl::ascii_isspace(rest_.front())) rest_.remove_prefix(1);
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  std::optional<std::string> ReadQuoted() {
    if (!Take("") || !rest_.starts_with('"')) return std::nullopt;
    const std::size_t close = rest_.find('"', 1);
    if (close == std::string_view::npos) return std::nullopt;
    return std::string(std::exchange(rest_, rest_.substr(close + 1)).substr(1, close - 1));
  }

  absl::Status Expected(std::string_view what) const {
    return absl::InvalidArgumentError(rest_.empty()
                                          ? fmt::format("at the end, expected {}", what)
                                          : fmt::format("at '{:.30}', expected {}", rest_, what));
  }

  absl::Status ReadPath(Property& property) {
    if (Take("X")) {
      property.form = Form::kNext;
    } else {
      if (Take("G")) {
        property.form = Form::kAlways;
      } else if (!Take("F")) {
        FETTLE_ASSIGN_OR_RETURN(property.hold, ReadImplication(0));
        if (!Take("U")) return Expected("'U'; the path forms are F, G, X and U");
      }
      FETTLE_RETURN_IF_ERROR(ReadBound(property));
    }
    FETTLE_ASSIGN_OR_RETURN(property.goal, ReadImplication(0));
    return absl::OkStatus();
  }

  absl::Status ReadRewardPath(Property& property) {
    if (Take("C")) {
      property.form = Form::kCumulative;
      return ReadBound(property);
    }
    if (!Take("F")) return Expected(R"(F "goal", C or C<=STEPS)");
    property.form = Form::kRewardToGoal;
    FETTLE_ASSIGN_OR_RETURN(property.goal, ReadImplication(0));
    return absl::OkStatus();
  }

  absl::Status ReadBound(Property& property) {
    const bool inclusive = Take("<=");
    if (!inclusive && !Take("<")) return absl::OkStatus();
    Take("");
    const std::string_view word = {rest_.begin(), std::ranges::find_if_not(rest_, [](char c) {
                                     return absl::ascii_isalnum(c) || c == '_' || c == '.';
                                   })};
    int steps = -1;
    if (const auto constant = file_.constants.find(word); constant != file_.constants.end()) {
      steps = constant->second;
    } else if (std::from_chars(word.begin(), word.end(), steps).ptr != word.end()) {
      steps = -1;
    }
    property.steps = inclusive ? steps : steps - 1;
    if (*property.steps < 0) return Expected("a whole number of steps");
    rest_.remove_prefix(word.size());
    return absl::OkStatus();
  }

  absl::StatusOr<StateFormula> ReadImplication(int depth) {
    FETTLE_ASSIGN_OR_RETURN(StateFormula premise, ReadJoined(Kind::kOr, depth));
    if (!Take("=>")) return premise;
    StateFormula either = Node(Kind::kOr, Node(Kind::kNot, std::move(premise)));
    FETTLE_ASSIGN_OR_RETURN(either.operands.emplace_back(), ReadImplication(depth + 1));
    return either;
  }

  absl::StatusOr<StateFormula> ReadJoined(Kind kind, int depth) {
    StateFormula joined = {kind};
    do {
      FETTLE_ASSIGN_OR_RETURN(joined.operands.emplace_back(),
                              kind == Kind::kOr ? ReadJoined(Kind::kAnd, depth) : ReadAtom(depth));
    } while (Take(kind == Kind::kOr ? "|" : "&"));
    return joined.operands.size() == 1 ? std::move(joined.operands[0]) : std::move(joined);
  }

  absl::StatusOr<StateFormula> ReadAtom(int depth) {
    if (depth > kMaxNesting) {
      return absl::InvalidArgumentError(
          fmt::format("nested deeper than the limit of {}", kMaxNesting));
    }
    if (Take("!")) {
      FETTLE_ASSIGN_OR_RETURN(StateFormula operand, ReadAtom(depth + 1));
      return Node(Kind::kNot, std::move(operand));
    }
    if (Take("(")) {
      FETTLE_ASSIGN_OR_RETURN(StateFormula inner, ReadImplication(depth + 1));
      if (!Take(")")) return Expected("')'");
      return inner;
    }
    if (Take("true")) return StateFormula{};
    if (Take("false")) return Node(Kind::kNot, {});
    if (std::optional<std::string> label = ReadQuoted())
      return StateFormula{Kind::kLabel, *std::move(label)};
    return Expected("a label in double quotes, which a shell needs inside single ones");
  }

  std::string_view rest_;
  const PropertyFile& file_;
};

void AddStatement(std::string_view text, std::size_t line, PropertyFile& file) {
  const std::string spaced = absl::StrReplaceAll(std::string(text), {{"=", " = "}});
  TextReader reader("", spaced, "");
  if (!reader.NextLine()) return;
  if (reader.Take("const ")) {
    reader.Take("int ");
    const std::string name(reader.ReadWord());
    if (int value = 0; reader.Take('=') && reader.ReadIndex(value) && reader.AtLineEnd()) {
      file.constants[name] = value;
    }
    return;
  }
  file.properties.push_back({std::string(absl::StripAsciiWhitespace(std::string(text))), line});
}

}  // namespace

// A statement ends at a semicolon, or with a line on which every bracket has been closed.
PropertyFile SplitProperties(std::string_view text) {
  PropertyFile file;
  std::string statement;
  std::size_t first_line = 0;
  int open = 0;
  for (TextReader reader("", text, "//"); reader.NextLine();) {
    for (const char c : reader.ReadRest()) {
      if (statement.empty()) first_line = reader.line();
      open += c == '[' ? 1 : c == ']' ? -1 : 0;
      if (c == ';') {
        AddStatement(std::exchange(statement, {}), first_line, file);
      } else {
        statement += c;
      }
    }
    if (open <= 0 && !statement.ends_with(':'))
      AddStatement(std::exchange(statement, {}), first_line, file);
  }
  AddStatement(statement, first_line, file);
  std::ranges::stable_partition(file.properties, [](const PropertyFile::Statement& property) {
    return property.text.find('?') != std::string::npos;
  });
  return file;
}

absl::StatusOr<Property> ParseProperty(std::string_view text, const PropertyFile& file) {
  if (text.size() <= kMaxPropertyBytes) return Parser(text, file).Parse();
  return absl::InvalidArgumentError(fmt::format("past the limit of {} bytes", kMaxPropertyBytes));
}

}  // namespace fettle::server
