#include "tests/core/controls/random_rows.h"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <utility>

#include "core/base/errors.h"

namespace fettle {
namespace {

// Writes formulas whose values lie in [0, 1].
class Writer {
 public:
  Writer(std::vector<std::string> shares, Random& random)
      : shares_(std::move(shares)), random_(random) {}

  std::string Affine() {
    std::string sum = "0";
    for (const std::string& share : shares_) {
      const double weight = random_.Uniform() / shares_.size();
      sum += random_.Below(2) == 0 ? fmt::format(" + {} * {}", weight, share)
                                   : fmt::format(" + {} * (1 - {})", weight, share);
    }
    return "(" + sum + ")";
  }

  std::string Of(BoundShape shape) {
    std::string x = Affine();
    const std::string y = Affine();
    const std::string one = shares_[random_.Below(shares_.size())];
    const auto any = [&](const std::vector<std::string>& patterns) {
      return fmt::format(fmt::runtime("(" + patterns[random_.Below(patterns.size())] + ")"), x, y,
                         one);
    };
    switch (shape) {
      case BoundShape::kLinear:
        return x;
      case BoundShape::kConcaveQuadratic:
        return any({"1 - ({0} - {1})^2", "4 * {0} * (1 - {0})", "1 - 2 * ({0} - 0.3)^2"});
      case BoundShape::kConcave:
        return any({"log(1 + 1.7 * {0})", "1 - exp(-3 * {0})", "sqrt({2})", "{0} / (0.2 + {0})",
                    "sqrt(({0} + 0.01) * ({1} + 0.01)) / 1.01", "1 - {2}^3", "tanh(2 * {1})"});
      case BoundShape::kKinked:
        return any({"min({0}, {1})", "1 - abs({0} - 0.3)", "1 - max(0, {0} - {1})^2", "{0}"});
      case BoundShape::kConvex:
        return any({"({0} - {1})^2", "exp(-3 * {0})", "abs({0} - 0.3)", "{1}^3"});
      case BoundShape::kIndefinite:
        return any({"{0} * {1}", "{2} * (1 - {1})", "4 * {0} * (1 - {0})", "({0} - {1})^2"});
      case BoundShape::kWavy:
        break;
    }
    return any({"0.5 + 0.5 * sin(9 * {0})", "exp(-20 * ({0} - 0.3)^2)", "{0} * {1} * {2}",
                "1 / (1 + exp(3 - 10 * {0}))", "sqrt({2}) * {1}", "max({0}^2, sin(3 * {1}))"});
  }

 private:
  std::vector<std::string> shares_;
  Random& random_;
};

std::vector<std::string> Constraints(SetShape shape, const std::vector<std::string>& shares,
                                     Writer& writer) {
  const std::string sum = fmt::to_string(fmt::join(shares, " + "));
  const std::string& first = shares.front();
  const std::string& last = shares.back();
  switch (shape) {
    case SetShape::kBox:
      return {};
    case SetShape::kPolytope:
      return {fmt::format("{} <= {}", sum, 0.6 * shares.size()),
              fmt::format("abs({} - {}) <= 0.7", first, writer.Affine())};
    case SetShape::kSimplex:
      return {sum + " <= 1", sum + " >= 1"};
    case SetShape::kBall:
      return {fmt::format("({} - 0.5)^2 + ({} - 0.4)^2 <= 0.1", first, last)};
    case SetShape::kCurved:
      return {fmt::format("exp({}) + {}^2 <= 2.2", first, last),
              fmt::format("sqrt(({} - 0.5)^2 + ({} - 0.5)^2) <= 0.45", first, last)};
    case SetShape::kMixed:
    case SetShape::kListed:
      break;
  }
  return {fmt::format("{} <= {}", sum, 0.7 * shares.size())};
}

}  // namespace

RowText RandomRow(BoundShape bounds, SetShape set, int controls, int successors, Random& random) {
  constexpr std::array<Interval, 5> kRanges = {
      {{0, 1}, {-40, 120}, {1000, 1003}, {0, 0.002}, {2e5, 9e5}}};
  RowText row;
  std::vector<std::string> shares;
  for (int i = 0; i < controls; ++i) {
    const auto [low, high] = kRanges[random.Below(kRanges.size())];
    ControlSpec& control = row.set.controls.emplace_back(fmt::format("a{}", i), low, high);
    if (set == SetShape::kListed || (set == SetShape::kMixed && i == 0)) {
      control = {.name = control.name, .values = {high, low}};
      for (int k = 0; k < 3; ++k) control.values.push_back(std::lerp(low, high, random.Uniform()));
    }
    shares.push_back(fmt::format("(({} - {}) / {})", control.name, low, high - low));
  }
  Writer writer(shares, random);
  row.set.constraints = Constraints(set, shares, writer);
  if (random.Below(2) == 0) row.set.control_cost = "-0.2 * " + writer.Of(bounds);
  const double even = 1.0 / successors;
  for (int i = 0; i < successors; ++i) {
    row.bounds.push_back(fmt::format("{} * {}", even * random.Uniform(), writer.Of(bounds)));
    const double room = even * random.Uniform();
    row.bounds.push_back(fmt::format("{} - {} * {}", even + room, room, writer.Of(bounds)));
  }
  return row;
}

absl::StatusOr<ControlledRow> CompileRow(const ControlSetSpec& set, BoundsSpec bounds) {
  FETTLE_ASSIGN_OR_RETURN(auto controls, ControlSet::Compile(set, {}));
  return ControlledRow::Compile(std::move(controls), std::move(bounds),
                                {"worn", [](int i) { return fmt::format("s{}", i); }});
}

absl::StatusOr<ControlledRow> CompileRow(const RowText& text) {
  return CompileRow(text.set, {.formulas = text.bounds});
}

}  // namespace fettle
