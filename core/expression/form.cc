#include "core/expression/form.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace fettle {
namespace {

Quadratic Sum(Quadratic a, double weight, const Quadratic& b) {
  for (std::size_t k = 0; k < a.size(); ++k) a[k] = SumOrZero(a[k], weight * b[k]);
  return a;
}

// The degrees must add up to two at most.
Quadratic Product(int variables, const Quadratic& a, const Quadratic& b) {
  Quadratic product(a.size());
  product[0] = a[0] * b[0];
  for (std::size_t k = 1; k < a.size(); ++k) product[k] = a[0] * b[k] + b[0] * a[k];
  for (int i = 1, k = 1 + variables; i <= variables; ++i) {
    product[k++] += a[i] * b[i];
    for (int j = i + 1; j <= variables; ++j) product[k++] += a[i] * b[j] + a[j] * b[i];
  }
  return product;
}

// A subtree on the way up, and where its nodes start.
struct Part {
  Form form;
  const Expression::Node* begin;
};

// The weights with which the operands add up to the operation's result, if it is such a sum.
std::optional<std::array<double, 2>> SumWeights(Operation operation, int variables,
                                                std::span<const Part> operands) {
  const auto constant = [&](int i) -> std::optional<double> {
    const Form& form = operands[i].form;
    if (!form.terms.empty() || Degree(variables, form.quadratic) > 0) return std::nullopt;
    return form.quadratic[0];
  };
  switch (operation) {
    case Operation::kNegate:
      return {{-1, 0}};
    case Operation::kAdd:
      return {{1, 1}};
    case Operation::kSubtract:
      return {{1, -1}};
    case Operation::kMultiply:
      if (constant(0)) return {{0, *constant(0)}};
      if (constant(1)) return {{*constant(1), 0}};
      return std::nullopt;
    case Operation::kDivide:
      if (constant(1)) return {{1 / *constant(1), 0}};
      return std::nullopt;
    default:
      return std::nullopt;
  }
}

Form FormOf(const Expression::Node& node, int variables, std::span<const Part> operands) {
  absl::InlinedVector<const Quadratic*, 3> quadratics;
  for (const Part& operand : operands) {
    if (operand.form.terms.empty()) quadratics.push_back(&operand.form.quadratic);
  }
  if (quadratics.size() == operands.size()) {
    if (auto result = ApplyToQuadratics(node, variables, quadratics)) return {*std::move(result)};
  }
  Form form = {Quadratic(MonomialCount(variables))};
  if (const auto weights = SumWeights(node.operation, variables, operands)) {
    for (std::size_t i = 0; i < operands.size(); ++i) form.Add((*weights)[i], operands[i].form);
  } else {
    form.terms.push_back({1, Expression(std::vector(operands[0].begin, &node + 1))});
  }
  return form;
}

}  // namespace

void Form::Add(double weight, const Form& other) {
  quadratic = Sum(std::move(quadratic), weight, other.quadratic);
  for (const Term& term : other.terms) {
    auto same = std::ranges::find(terms, term.expression, &Term::expression);
    if (same == terms.end()) same = terms.insert(same, {0, term.expression});
    same->weight = SumOrZero(same->weight, weight * term.weight);
    if (same->weight == 0) terms.erase(same);
  }
}

Form ToForm(const Expression& expression, int variables) {
  const auto visit = [&](const Expression::Node& node, std::span<const Part> operands) {
    return Part{FormOf(node, variables, operands), operands.empty() ? &node : operands[0].begin};
  };
  return expression.Fold<Part>(visit).form;
}

Expression ToExpression(const Form& form, int variables) {
  std::vector<Expression::Node> nodes = {{.number = form.quadratic[0]}};
  const auto add = [&](double weight, std::span<const Expression::Node> term) {
    if (weight == 0) return;
    nodes.insert(nodes.end(), term.begin(), term.end());
    nodes.insert(nodes.end(), {{.number = weight}, {Operation::kMultiply}, {Operation::kAdd}});
  };
  for (int i = 0; i < variables; ++i) {
    const Expression::Node first = {Operation::kVariable, i};
    add(form.quadratic[1 + i], {&first, 1});
    for (int j = i; j < variables; ++j) {
      add(form.quadratic[ProductIndex(variables, i, j)],
          std::array<Expression::Node, 3>{
              {first, {Operation::kVariable, j}, {Operation::kMultiply}}});
    }
  }
  for (const Form::Term& term : form.terms) add(term.weight, term.expression.nodes());
  return Expression(std::move(nodes));
}

std::optional<Quadratic> ApplyToQuadratics(const Expression::Node& node, int variables,
                                           std::span<const Quadratic* const> operands) {
  std::array<int, 3> degrees{};
  std::array<double, 3> constants{};
  for (std::size_t i = 0; i < operands.size(); ++i) {
    degrees[i] = Degree(variables, *operands[i]);
    constants[i] = operands[i]->front();
  }
  Quadratic result(MonomialCount(variables));
  if (node.operation == Operation::kVariable) {
    result[1 + node.variable] = 1;
    return result;
  }
  if (degrees == std::array{0, 0, 0}) {
    result[0] = operands.empty() ? node.number : Apply(node.operation, constants.data());
    return result;
  }
  const Quadratic& a = *operands.front();
  const Quadratic& b = *operands.back();
  switch (node.operation) {
    case Operation::kNegate:
      return Sum(result, -1, a);
    case Operation::kAdd:
      return Sum(a, 1, b);
    case Operation::kSubtract:
      return Sum(a, -1, b);
    case Operation::kMultiply:
      if (degrees[0] + degrees[1] <= 2) return Product(variables, a, b);
      break;
    case Operation::kDivide:
      if (degrees[1] == 0) return Sum(result, 1 / b[0], a);
      break;
    case Operation::kPower:
      if (degrees[1] == 0 && b[0] == 1) return a;
      if (degrees[1] == 0 && b[0] == 2 && degrees[0] == 1) return Product(variables, a, a);
      break;
    default:
      break;
  }
  return std::nullopt;
}

int Degree(int variables, const Quadratic& quadratic) {
  int last = quadratic.size() - 1;
  while (last > 0 && quadratic[last] == 0) --last;
  return last > variables ? 2 : std::min(last, 1);
}

}  // namespace fettle
