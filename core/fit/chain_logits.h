// A chain's unknown chances as free numbers: in each row, their logarithms over one of them.
//
// Each chance also has a small part of one imagined reading. That keeps it off 0, where a model
// would call something impossible only because it has not been seen yet.

#pragma once

#include <vector>

#include "core/fit/rating_likelihood.h"

namespace fettle::fit {

class ChainLogits {
 public:
  // Without `errors`, every report is true. Without `renewals`, one gives the best rating.
  ChainLogits(int ratings, bool errors, bool renewals);

  int size() const { return static_cast<int>(cells_.size() - rows_.size()); }

  // Where a search can start: a tick leaves a rating with chance `wear`, and most reports are true.
  Chain Guess(double wear) const;

  Chain ToChain(const Point& logits) const;
  Point ToLogits(const Chain& chain) const;

  // The logarithm of the imagined readings' chance. Adds its derivatives to the likelihood's.
  double AddImagined(const Chain& chain, Chain& derivatives) const;

  // From derivatives in the chances to those in the logits.
  Point Gradient(const Chain& chain, const Chain& derivatives) const;

  // One step of expectation and maximisation, from the derivatives at `chain`.
  Chain Reestimate(Chain chain, const Chain& derivatives) const;

 private:
  struct Cell {
    Table Chain::* table;
    int row;
    int column;
    double imagined;

    double& in(Chain& chain) const { return (chain.*table)[row][column]; }
    double in(const Chain& chain) const { return (chain.*table)[row][column]; }
  };
  struct Row {
    int first;  // The cell that the others are measured against.
    int end;
  };

  void AddRow(Table Chain::* table, int row, int likeliest, int first, double imagined);
  void Normalise(Chain& chain) const;

  Chain known_;
  std::vector<Cell> cells_;
  std::vector<Row> rows_;
};

}  // namespace fettle::fit
