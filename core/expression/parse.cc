#include "core/expression/parse.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "absl/strings/ascii.h"
#include "core/base/errors.h"
#include "core/expression/typography.h"

namespace fettle {
namespace {

struct Function {
  std::string_view name;
  Operation operation;
};

constexpr std::array<Function, 10> kFunctions = {{{"exp", Operation::kExp},
                                                  {"log", Operation::kLog},
                                                  {"sqrt", Operation::kSqrt},
                                                  {"abs", Operation::kAbs},
                                                  {"min", Operation::kMin},
                                                  {"max", Operation::kMax},
                                                  {"sin", Operation::kSin},
                                                  {"cos", Operation::kCos},
                                                  {"tanh", Operation::kTanh},
                                                  {"normal", Operation::kNormal}}};
constexpr std::array<std::string_view, 3> kReservedNames = {"step", "time", "dt"};

const Function* FindFunction(std::string_view name) {
  const auto* const found = std::ranges::find(kFunctions, name, &Function::name);
  return found == kFunctions.end() ? nullptr : found;
}

// Bytes past ASCII count as letters, so that names such as "Länge" work.
bool StartsName(char c) {
  return absl::ascii_isalpha(c) || c == '_' || static_cast<unsigned char>(c) >= 0x80;
}
bool ContinuesName(char c) { return StartsName(c) || absl::ascii_isdigit(c); }

// Recursive descent. Each rule appends its nodes, with constant parts already worked out.
class Parser {
 public:
  Parser(std::string_view text, const Symbols& symbols) : text_(text), symbols_(symbols) {}

  absl::StatusOr<Expression> ReadExpression() {
    if (text_.size() > kMaxExpressionBytes) {
      return absl::InvalidArgumentError(
          fmt::format("the expression is longer than the limit of {} bytes", kMaxExpressionBytes));
    }
    FETTLE_RETURN_IF_ERROR(ReadSum());
    return Expression(std::exchange(nodes_, {}));
  }

  absl::Status ReadEnd() {
    const char next = Peek();
    if (position_ == text_.size()) return absl::OkStatus();
    if (next == '<' || next == '>' || next == '=') return Error("no comparison is allowed here");
    if (next == ',') return Error("unexpected comma; write decimals with a point");
    if (next == ')') return Error("this bracket was never opened");
    return Error("expected an operator such as + or *");
  }

  bool Accept(char c) {
    if (Peek() != c) return false;
    ++position_;
    return true;
  }

  absl::Status Error(std::string_view cause) const {
    if (position_ == text_.size()) {
      return absl::InvalidArgumentError(fmt::format("{} at the end of the expression", cause));
    }
    return absl::InvalidArgumentError(
        fmt::format("{} (at character {}, '{}')", cause, position_ + 1, Excerpt()));
  }

 private:
  // A few whole characters from the current position.
  std::string_view Excerpt() const {
    std::size_t end = std::min(position_ + 12, text_.size());
    while (end < text_.size() && (text_[end] & 0xc0) == 0x80) ++end;
    return text_.substr(position_, end - position_);
  }

  char Peek() {
    while (position_ < text_.size() && absl::ascii_isspace(text_[position_])) ++position_;
    return position_ < text_.size() ? text_[position_] : '\0';
  }

  void Emit(Operation operation) {
    const std::span<const Expression::Node> operands = std::span(nodes_).last(Arity(operation));
    std::array<double, 3> numbers{};
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (operands[i].operation != Operation::kNumber) {
        nodes_.push_back({.operation = operation});
        return;
      }
      numbers[i] = operands[i].number;
    }
    nodes_.resize(nodes_.size() - operands.size());
    nodes_.push_back({.number = Apply(operation, numbers.data())});
  }

  absl::Status ReadSum() {
    FETTLE_RETURN_IF_ERROR(ReadProduct());
    for (char sign = Peek(); Accept('+') || Accept('-'); sign = Peek()) {
      FETTLE_RETURN_IF_ERROR(ReadProduct());
      Emit(sign == '+' ? Operation::kAdd : Operation::kSubtract);
    }
    return absl::OkStatus();
  }

  absl::Status ReadProduct() {
    FETTLE_RETURN_IF_ERROR(ReadSigned());
    for (char sign = Peek(); Accept('*') || Accept('/'); sign = Peek()) {
      if (sign == '*' && Peek() == '*') return Error("write a power with ^");
      FETTLE_RETURN_IF_ERROR(ReadSigned());
      Emit(sign == '*' ? Operation::kMultiply : Operation::kDivide);
    }
    return absl::OkStatus();
  }

  // Every cycle of the grammar passes through here.
  absl::Status ReadSigned() {
    if (++depth_ > kMaxExpressionNesting) {
      return Error(fmt::format("nested deeper than the limit of {}", kMaxExpressionNesting));
    }
    if (Accept('-')) {
      FETTLE_RETURN_IF_ERROR(ReadSigned());
      Emit(Operation::kNegate);
    } else {
      FETTLE_RETURN_IF_ERROR(Accept('+') ? ReadSigned() : ReadPower());
    }
    --depth_;
    return absl::OkStatus();
  }

  absl::Status ReadPower() {
    FETTLE_RETURN_IF_ERROR(ReadOperand());
    if (Accept('^')) {
      FETTLE_RETURN_IF_ERROR(ReadSigned());
      Emit(Operation::kPower);
    }
    return absl::OkStatus();
  }

  absl::Status ReadOperand() {
    if (Accept('(')) {
      FETTLE_RETURN_IF_ERROR(ReadSum());
      return Accept(')') ? absl::OkStatus() : Error("expected ')'");
    }
    if (absl::ascii_isdigit(Peek()) || Peek() == '.') return ReadNumber();
    if (!StartsName(Peek())) return Error("expected a number, a name or '('");
    const std::size_t start = position_;
    while (position_ < text_.size() && ContinuesName(text_[position_])) ++position_;
    const std::string_view name = text_.substr(start, position_ - start);
    return Accept('(') ? ReadCall(name) : EmitSymbol(name);
  }

  absl::Status ReadNumber() {
    double number = 0;
    const auto [end, error] =
        std::from_chars(text_.data() + position_, text_.data() + text_.size(), number);
    if (error != std::errc()) return Error("not a finite number");
    position_ = end - text_.data();
    nodes_.push_back({.number = number});
    return absl::OkStatus();
  }

  absl::Status ReadCall(std::string_view name) {
    const Function* const function = FindFunction(name);
    if (function == nullptr) {
      std::vector<std::string> known;
      known.reserve(kFunctions.size());
      for (const Function& other : kFunctions) known.emplace_back(other.name);
      return absl::InvalidArgumentError(UnknownName("function", name, known));
    }
    const Operation operation = function->operation;
    const bool chains = operation == Operation::kMin || operation == Operation::kMax;
    int count = 0;
    do {
      FETTLE_RETURN_IF_ERROR(ReadSum());
      if (++count > 1 && chains) Emit(operation);
    } while (Accept(','));
    if (!Accept(')')) return Error("expected ')'");
    if (chains ? count < 2 : count != Arity(operation)) {
      return absl::InvalidArgumentError(fmt::format("{} takes {}{} argument{}, not {}", name,
                                                    chains ? "at least " : "", Arity(operation),
                                                    Arity(operation) == 1 ? "" : "s", count));
    }
    if (!chains) Emit(operation);
    return absl::OkStatus();
  }

  absl::Status EmitSymbol(std::string_view name) {
    const std::vector<std::string>& variables = symbols_.variables;
    if (const auto found = std::ranges::find(variables, name); found != variables.end()) {
      nodes_.push_back({Operation::kVariable, static_cast<int>(found - variables.begin())});
      return absl::OkStatus();
    }
    const auto& parameters = symbols_.parameters;
    if (const auto found = parameters.find(std::string(name)); found != parameters.end()) {
      nodes_.push_back({.number = found->second});
      return absl::OkStatus();
    }
    FETTLE_RETURN_IF_ERROR(ValidateSymbol(name));
    std::vector<std::string> known = variables;
    for (const auto& [parameter, value] : parameters) known.push_back(parameter);
    return absl::InvalidArgumentError(UnknownName("name", name, known));
  }

  std::string_view text_;
  const Symbols& symbols_;
  std::size_t position_ = 0;
  int depth_ = 0;
  std::vector<Expression::Node> nodes_;
};

absl::StatusOr<Expression> ReadWholeExpression(std::string_view text, const Symbols& symbols) {
  Parser parser(text, symbols);
  FETTLE_ASSIGN_OR_RETURN(Expression expression, parser.ReadExpression());
  FETTLE_RETURN_IF_ERROR(parser.ReadEnd());
  return expression;
}

absl::StatusOr<Condition> ReadWholeCondition(std::string_view text, const Symbols& symbols) {
  Parser parser(text, symbols);
  FETTLE_ASSIGN_OR_RETURN(Expression left, parser.ReadExpression());
  const bool greater = parser.Accept('>');
  if (!greater && !parser.Accept('<')) return parser.Error("expected one of < <= > >=");
  const bool inclusive = parser.Accept('=');
  FETTLE_ASSIGN_OR_RETURN(Expression right, parser.ReadExpression());
  FETTLE_RETURN_IF_ERROR(parser.ReadEnd());
  if (!greater) std::swap(left, right);
  return Condition{Combine(Operation::kSubtract, left, right), inclusive};
}

// As it stands first, since a name may hold any character past ASCII.
template <typename Read>
auto InAnyTypography(Read read, std::string_view text, const Symbols& symbols) {
  auto result = read(text, symbols);
  if (result.ok() || text.size() > kMaxExpressionBytes) return result;
  const absl::StatusOr<std::string> plain = WithKeyboardSigns(text);
  if (!plain.ok()) return decltype(result)(plain.status());
  return *plain == text ? std::move(result) : read(*plain, symbols);
}

}  // namespace

absl::StatusOr<Expression> ParseExpression(std::string_view text, const Symbols& symbols) {
  return InAnyTypography(ReadWholeExpression, text, symbols);
}

absl::StatusOr<Condition> ParseCondition(std::string_view text, const Symbols& symbols) {
  return InAnyTypography(ReadWholeCondition, text, symbols);
}

absl::Status ValidateSymbol(std::string_view name) {
  const auto refuse = [&](std::string_view cause) {
    return absl::InvalidArgumentError(fmt::format("'{}' {}", name, cause));
  };
  if (name.empty() || !StartsName(name[0]) || !std::ranges::all_of(name, ContinuesName)) {
    return refuse("cannot stand in an expression: use letters, digits and _, with no digit first");
  }
  if (FindFunction(name) != nullptr) return refuse("is the name of a function");
  if (std::ranges::count(kReservedNames, name) > 0) return refuse("is a reserved name");
  return absl::OkStatus();
}

}  // namespace fettle
