#include "core/expression/identity.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <vector>

#include "core/expression/form.h"

namespace fettle {
namespace {

constexpr int kMaxProducts = 100'000;
constexpr int kMaxExponent = 16;

using Monomial = std::vector<int>;  // Its unknowns in rising order, with repeats.
using Polynomial = std::map<Monomial, double>;

Polynomial Constant(double value) { return {{Monomial(), value}}; }

struct Fraction {
  Polynomial top;
  Polynomial bottom = Constant(1);
};

class Expander {
 public:
  bool within_limit() const { return products_ <= kMaxProducts; }

  Fraction Expand(const Expression& expression) {
    return expression
        .Fold<Part>([&](const auto& node, auto operands) {
          const Expression::Node* const begin = operands.empty() ? &node : operands[0].begin;
          return Part{FractionOf({begin, &node + 1}, operands), begin};
        })
        .fraction;
  }

 private:
  // A subtree on the way up, and where its nodes start.
  struct Part {
    Fraction fraction;
    const Expression::Node* begin;
  };

  Fraction FractionOf(std::span<const Expression::Node> nodes, std::span<const Part> operands) {
    const Operation operation = nodes.back().operation;
    if (operation == Operation::kNumber) return {Constant(nodes.back().number)};
    if (operands.empty()) return Unknown(nodes);
    const Fraction& a = operands.front().fraction;
    const Fraction& b = operands.back().fraction;
    const Expression::Node& exponent = nodes[nodes.size() - 2];
    switch (operation) {
      case Operation::kNegate:
        return Sum({}, -1, a);
      case Operation::kAdd:
        return Sum(a, 1, b);
      case Operation::kSubtract:
        return Sum(a, -1, b);
      case Operation::kMultiply:
        return Product(a, b);
      case Operation::kDivide:
        return Product(a, {b.bottom, b.top});
      case Operation::kPower:
        if (exponent.operation == Operation::kNumber && std::abs(exponent.number) <= kMaxExponent &&
            exponent.number == std::floor(exponent.number)) {
          return Power(a, exponent.number);
        }
        return Unknown(nodes);
      default:
        return Unknown(nodes);
    }
  }

  Fraction Unknown(std::span<const Expression::Node> nodes) {
    auto known = std::ranges::find_if(
        unknowns_, [&](const auto& other) { return std::ranges::equal(other, nodes); });
    if (known == unknowns_.end()) known = unknowns_.insert(known, nodes);
    return {{{Monomial(1, known - unknowns_.begin()), 1.0}}};
  }

  Fraction Sum(const Fraction& a, double sign, const Fraction& b) {
    if (a.bottom == b.bottom) return {AddProduct(a.top, Constant(sign), b.top), a.bottom};
    const Polynomial signed_bottom = AddProduct({}, Constant(sign), a.bottom);
    return {AddProduct(AddProduct({}, a.top, b.bottom), signed_bottom, b.top),
            AddProduct({}, a.bottom, b.bottom)};
  }

  Fraction Product(const Fraction& a, const Fraction& b) {
    return {AddProduct({}, a.top, b.top), AddProduct({}, a.bottom, b.bottom)};
  }

  Fraction Power(const Fraction& base, int exponent) {
    Fraction power = {Constant(1)};
    for (int i = 0; i < std::abs(exponent); ++i) power = Product(power, base);
    return exponent < 0 ? Fraction{power.bottom, power.top} : power;
  }

  // Past the limit, the result means nothing.
  Polynomial AddProduct(Polynomial sum, const Polynomial& a, const Polynomial& b) {
    products_ += a.size() * b.size();
    if (!within_limit()) return {};
    for (const auto& [first, x] : a) {
      for (const auto& [second, y] : b) {
        Monomial monomial;
        std::ranges::merge(first, second, std::back_inserter(monomial));
        // Powers of powers make a single monomial as long as any memory.
        products_ += monomial.size() / kMaxExponent;
        if (!within_limit()) return {};
        double& coefficient = sum[monomial];
        coefficient = SumOrZero(coefficient, x * y);
        if (coefficient == 0) sum.erase(monomial);
      }
    }
    return sum;
  }

  std::vector<std::span<const Expression::Node>> unknowns_;
  std::size_t products_ = 0;
};

}  // namespace

bool IsIdenticallyZero(const Expression& expression) {
  Expander expander;
  const Fraction fraction = expander.Expand(expression);
  const auto is_zero = [](const auto& entry) { return entry.second == 0; };
  return expander.within_limit() && std::ranges::all_of(fraction.top, is_zero) &&
         !fraction.bottom.empty();
}

}  // namespace fettle
