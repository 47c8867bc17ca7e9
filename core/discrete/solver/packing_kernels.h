// The vector loops of interpolation between beliefs.

#pragma once

#include <span>

#include "core/base/kernels.h"

namespace fettle {

// For each column, which must sum to 1: 1 over the greatest of its entries, each times its row's
// factor; or 0 if the rows that have a factor hold noticeably less than all of it. Whole blocks are
// written.
void FindRoom(const Rows& rows, std::span<const Entry> factors, float* room);

// Scores each column as (gain - price) * room. Deals the columns out to as many groups as there are
// `leaders`, a whole number of blocks, and gives each group's best with its score. The inputs are
// whole blocks, with no gain past the last column.
void FindLeaders(const float* gains, const float* prices, const float* room, int columns,
                 std::span<Entry> leaders);

// The body of a simplex tableau, and below it a row of gains.
struct Tableau {
  float* data;
  std::size_t stride;
  int rows;     // Of the body.
  int columns;  // In whole blocks.

  float* operator[](int row) const { return data + row * stride; }
};

// Exchanges the variables of a row and a column, whose entries are given as `column`, gain
// included; with a `row` of -1, changes nothing. Returns the column of the steepest edge among
// those that gain more than `least_gain`, or -1.
int Exchange(const Tableau& tableau, int row, int entering, const float* column, float least_gain);

}  // namespace fettle
