#include "core/fit/chain_logits.h"

#include <cmath>

namespace fettle::fit {
namespace {

// Imagined readings: of a rating next to the likeliest, and of one further off.
constexpr double kNear = 0.1;
constexpr double kFar = 0.01;

}  // namespace

ChainLogits::ChainLogits(int ratings, bool errors, bool renewals) : known_(Chain::Zero(ratings)) {
  known_.shows = Power(known_.shows, 0);
  known_.starts[1][0] = 1;
  for (int i = 0; i < ratings; ++i) {
    AddRow(&Chain::moves, i, i, i, 0.5);
    // A rating that is hardly seen must still mean what it says.
    if (errors) AddRow(&Chain::shows, i, i, 0, 2);
  }
  AddRow(&Chain::starts, 0, 0, 0, 0.5);
  if (renewals) AddRow(&Chain::starts, 1, 0, 0, 0.5);
}

void ChainLogits::AddRow(Table Chain::* table, int row, int likeliest, int first, double imagined) {
  const int start = static_cast<int>(cells_.size());
  cells_.push_back({table, row, likeliest, imagined});
  for (int column = first; column < std::ssize(known_.moves); ++column) {
    if (column == likeliest) continue;
    cells_.push_back({table, row, column, std::abs(column - likeliest) == 1 ? kNear : kFar});
  }
  rows_.push_back({start, static_cast<int>(cells_.size())});
}

void ChainLogits::Normalise(Chain& chain) const {
  for (const Row& row : rows_) {
    double sum = 0;
    for (int i = row.first; i < row.end; ++i) sum += cells_[i].in(chain);
    for (int i = row.first; i < row.end; ++i) cells_[i].in(chain) /= sum;
  }
}

Chain ChainLogits::Guess(double wear) const {
  Chain chain = known_;
  for (const Row& row : rows_) {
    cells_[row.first].in(chain) = 1;
    for (int i = row.first + 1; i < row.end; ++i) {
      const Cell& cell = cells_[i];
      const double odds = cell.table == &Chain::moves ? wear / (1 - wear) : 0.05;
      cell.in(chain) =
          cell.table == &Chain::starts ? 0.3 : odds * std::pow(cell.imagined / kNear, 2);
    }
  }
  Normalise(chain);
  return chain;
}

Chain ChainLogits::ToChain(const Point& logits) const {
  Chain chain = known_;
  auto logit = logits.begin();
  for (const Row& row : rows_) {
    cells_[row.first].in(chain) = 1;
    for (int i = row.first + 1; i < row.end; ++i) cells_[i].in(chain) = std::exp(*logit++);
  }
  Normalise(chain);
  return chain;
}

Point ChainLogits::ToLogits(const Chain& chain) const {
  Point logits;
  for (const Row& row : rows_) {
    for (int i = row.first + 1; i < row.end; ++i) {
      logits.push_back(std::log(cells_[i].in(chain) / cells_[row.first].in(chain)));
    }
  }
  return logits;
}

double ChainLogits::AddImagined(const Chain& chain, Chain& derivatives) const {
  double log_chance = 0;
  for (const Cell& cell : cells_) {
    log_chance += cell.imagined * std::log(cell.in(chain));
    cell.in(derivatives) += cell.imagined / cell.in(chain);
  }
  return log_chance;
}

Point ChainLogits::Gradient(const Chain& chain, const Chain& derivatives) const {
  Point gradient;
  for (const Row& row : rows_) {
    double mean = 0;
    for (int i = row.first; i < row.end; ++i) mean += cells_[i].in(chain)*cells_[i].in(derivatives);
    for (int i = row.first + 1; i < row.end; ++i) {
      gradient.push_back(cells_[i].in(chain) * (cells_[i].in(derivatives)-mean));
    }
  }
  return gradient;
}

Chain ChainLogits::Reestimate(Chain chain, const Chain& derivatives) const {
  for (const Cell& cell : cells_) cell.in(chain) *= cell.in(derivatives);  // Its expected count.
  Normalise(chain);
  return chain;
}

}  // namespace fettle::fit
