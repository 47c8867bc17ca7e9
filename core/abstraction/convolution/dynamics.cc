#include "core/abstraction/convolution/dynamics.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace fettle::abstraction {
namespace {

using Nodes = std::vector<Expression::Node>;

// What terms depend on. Two kinds combine by `|`.
enum Kind { kConstant, kState, kControl, kJoint };

// An expression as a sum, by kind. An empty part is 0.
using Sum = std::array<Nodes, 4>;

void Append(Nodes& left, const Nodes& right, Operation operation) {
  if (right.empty()) return;
  if (left.empty() && operation == Operation::kSubtract) left.push_back({});
  const bool alone = left.empty();
  left.insert(left.end(), right.begin(), right.end());
  if (!alone) left.push_back({operation});
}

int KindOf(const Sum& sum) {
  int kind = kConstant;
  for (int part = kState; part <= kJoint; ++part) kind |= sum[part].empty() ? 0 : part;
  return kind;
}

Sum Operate(Operation operation, std::span<Sum> operands) {
  Sum& first = operands[0];
  if (operation == Operation::kMultiply && KindOf(first) == kConstant)
    std::swap(first, operands[1]);
  const bool adds = operation == Operation::kAdd || operation == Operation::kSubtract;
  const bool scales = (operation == Operation::kMultiply || operation == Operation::kDivide) &&
                      KindOf(operands[1]) == kConstant;
  if (adds || scales || operation == Operation::kNegate) {
    for (int part = kConstant; part <= kJoint; ++part) {
      if (adds) {
        Append(first[part], operands[1][part], operation);
      } else if (!first[part].empty() && scales) {
        Append(first[part], operands[1][kConstant], operation);
      } else if (!first[part].empty()) {
        first[part].push_back({operation});
      }
    }
    return std::move(first);
  }
  int kind = kConstant;
  Nodes nodes;
  for (const Sum& operand : operands) {
    kind |= KindOf(operand);
    Nodes whole;
    for (const Nodes& part : operand) Append(whole, part, Operation::kAdd);
    nodes.insert(nodes.end(), whole.begin(), whole.end());
  }
  nodes.push_back({operation});
  Sum result;
  result[kind] = std::move(nodes);
  return result;
}

std::optional<Expression> ToExpression(Nodes nodes) {
  return nodes.empty() ? std::nullopt : std::optional(Expression(std::move(nodes)));
}

}  // namespace

Dynamics::Dynamics(const SystemModel& model, std::span<const LatticeAxis> lattice)
    : variables_(model.size()), sides_(model.size() + model.control_count()) {
  for (const LatticeAxis& axis : lattice) {
    // Without noise the last digit can decide whether a run ends, so nothing is reordered.
    const bool exact = model.variables[axis.variable].sd.values.low == 0;
    outputs_.push_back(TakeApart(axis.function(model), exact));
  }
  outputs_.push_back(TakeApart(model.cost, false));
}

Dynamics::Output Dynamics::TakeApart(const SystemModel::Function& function, bool keep_whole) const {
  Sum sum =
      function.expression.Fold<Sum>([&](const Expression::Node& node, std::span<Sum> operands) {
        if (!operands.empty()) return Operate(node.operation, operands);
        Sum leaf;
        leaf[node.operation == Operation::kNumber ? kConstant
             : node.variable < variables_         ? kState
                                                  : kControl] = {node};
        return leaf;
      });
  if (keep_whole) {
    const std::span<const Expression::Node> nodes = function.expression.nodes();
    const int kind = KindOf(sum);
    sum = {};
    sum[kind].assign(nodes.begin(), nodes.end());
  }
  Append(sum[kState], sum[kConstant], Operation::kAdd);
  const bool quick = !keep_whole && sum[kJoint].empty();
  return {function.values, quick, ToExpression(std::move(sum[kState])),
          ToExpression(std::move(sum[kControl])), ToExpression(std::move(sum[kJoint]))};
}

void Dynamics::EncloseTerms(std::optional<Expression> Output::* terms, const JointBox& box,
                            Forms& forms) const {
  forms.resize(outputs_.size());
  for (std::size_t o = 0; o < outputs_.size(); ++o) {
    const std::optional<Expression>& expression = outputs_[o].*terms;
    if (expression) forms[o] = EncloseAffine(*expression, std::span(box).first(sides_));
  }
}

void Dynamics::EncloseStateTerms(const JointBox& box, Forms& forms) const {
  EncloseTerms(&Output::state_terms, box, forms);
}

void Dynamics::EncloseControlTerms(const JointBox& box, Forms& forms) const {
  EncloseTerms(&Output::control_terms, box, forms);
}

void Dynamics::Enclose(const JointBox& box, const Forms& state_terms, const Forms& control_terms,
                       Forms& forms) const {
  for (std::size_t o = 0; o < outputs_.size(); ++o) {
    const Output& output = outputs_[o];
    const AffineForm& state = state_terms[o];
    const AffineForm& control = control_terms[o];
    AffineForm& form = forms[o];
    const double size = std::abs(state.centre) + std::abs(control.centre) + state.range.width() +
                        control.range.width();
    if (output.quick && std::isfinite(size)) {
      // The two have no slope in common, and this sum is where a sweep spends much of its time.
      const double rounding = 1e-15 * size;
      form.range = {std::max(state.range.low + control.range.low - rounding, output.values.low),
                    std::min(state.range.high + control.range.high + rounding, output.values.high)};
      form.range.high = std::max(form.range.high, form.range.low);
      form.centre = state.centre + control.centre;
      form.error = state.error + control.error + rounding;
      std::copy_n(state.rises.begin(), kMaxSystemVariables, form.rises.begin());
      for (int j = variables_; j < sides_; ++j) form.rises[j] = control.rises[j];
      continue;
    }
    form = state;
    if (output.control_terms) AddAffine(control, sides_, form);
    if (output.joint_terms) {
      AddAffine(EncloseAffine(*output.joint_terms, std::span(box).first(sides_)), sides_, form);
    }
    form.Restrict(output.values);
  }
}

}  // namespace fettle::abstraction
