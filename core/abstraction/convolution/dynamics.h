// The functions that a backup encloses, taken apart so that little is enclosed twice.
//
// Most are sums of terms in the state alone, which are enclosed once for a cell, and terms in the
// controls alone, which are enclosed once for a piece of the control set.

#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "core/abstraction/convolution/lattice.h"

namespace fettle::abstraction {

// The sides of the variables, followed by those of the controls.
using JointBox = std::array<Interval, kMaxQuadraticVariables>;

// By output: one for each axis of the lattice, and then the cost.
using Forms = std::vector<AffineForm>;

// Immutable and thread-safe.
class Dynamics {
 public:
  Dynamics(const SystemModel& model, std::span<const LatticeAxis> lattice);

  int output_count() const { return static_cast<int>(outputs_.size()); }

  void EncloseStateTerms(const JointBox& box, Forms& forms) const;
  void EncloseControlTerms(const JointBox& box, Forms& forms) const;

  // The whole functions over the box, given those two for it. `forms` has room for them.
  void Enclose(const JointBox& box, const Forms& state_terms, const Forms& control_terms,
               Forms& forms) const;

 private:
  struct Output {
    Interval values;
    bool quick;  // Its terms are in the state or in the controls, and its last digit is free.
    std::optional<Expression> state_terms;
    std::optional<Expression> control_terms;
    std::optional<Expression> joint_terms;
  };

  Output TakeApart(const SystemModel::Function& function, bool keep_whole) const;
  void EncloseTerms(std::optional<Expression> Output::* terms, const JointBox& box,
                    Forms& forms) const;

  int variables_;
  int sides_;
  std::vector<Output> outputs_;
};

}  // namespace fettle::abstraction
