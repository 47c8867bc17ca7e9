#include "core/discrete/solver/packing.h"

#include <algorithm>
#include <cstdint>

namespace fettle {
namespace {

// Beliefs that are products of a few others fill many rows at once, where the simplex method would
// stall. Slightly uneven room breaks those ties.
constexpr float kUnevenness = 2e-6F;

constexpr float kLeastPivot = 1e-4F;

}  // namespace

void Packing::Reset(int rows, int offers) {
  offer_stride_ = WholeBlocks(offers);
  tableau_.rows = rows;
  tableau_.stride = 0;
  amounts_.resize(rows);
  row_variables_.resize(rows);
  for (int row = 0; row < rows; ++row) {
    const auto scattered = static_cast<std::uint8_t>(row * 157);
    amounts_[row] = 1 - (rows > kBlock ? kUnevenness : 0) * static_cast<float>(scattered) / 256;
    row_variables_[row] = ~row;
  }
  column_variables_.clear();
  column_.assign(rows + 1, 0);
  offered_.clear();
  gain_ = 0;
}

void Packing::Offer(int item, float gain, std::span<const Entry> loads) {
  if (offered_.empty()) offer_loads_.assign((tableau_.rows + 1) * offer_stride_, 0);
  float* const column = &offer_loads_[offered_.size()];
  for (const Entry& load : loads) column[load.index * offer_stride_] = load.weight;
  column[tableau_.rows * offer_stride_] = gain;
  offered_.push_back(item);
  work_ += 96.0 * static_cast<double>(loads.size());
}

// An item's column is its loads in terms of the present variables: the sum of the columns of the
// full rows' room, times its loads there, and its own load in each other row.
void Packing::TakeOffers() {
  const int full = static_cast<int>(column_variables_.size());
  const int kept = WholeBlocks(full);
  const int offers = static_cast<int>(offered_.size());
  tableau_.columns = kept + WholeBlocks(offers);
  if (tableau_.stride < tableau_.columns) {
    const std::size_t stride = ((kept + offer_stride_) / kBlock | 1) * kBlock;
    if (body_.size() < (tableau_.rows + 1) * stride) body_.resize((tableau_.rows + 1) * stride);
    for (int row = tableau_.rows; row > 0; --row) {
      const float* const old = &body_[row * tableau_.stride];
      std::copy_backward(old, old + full, &body_[row * stride] + full);
    }
    tableau_.stride = stride;
  }
  tableau_.data = body_.data();
  terms_.resize(full + 1);
  for (int column = 0; column < full; ++column) terms_[column].index = ~column_variables_[column];
  for (int row = 0; row <= tableau_.rows; ++row) {
    float* const values = tableau_[row];
    for (int column = 0; column < full; ++column) terms_[column].weight = values[column];
    const int variable = row < tableau_.rows ? row_variables_[row] : ~row;
    terms_[full] = {IsRoom(variable) ? ~variable : 0, IsRoom(variable) ? 1.0F : 0.0F};
    std::fill(values + full, values + kept, 0);
    SumRows({offer_loads_.data(), offer_stride_, offers}, terms_, /*add=*/false, values + kept);
  }
  column_variables_.resize(kept, 0);
  column_variables_.insert(column_variables_.end(), offered_.begin(), offered_.end());
  offered_.clear();
  work_ += (tableau_.rows + 1.0) * (4 + full) * (offers + 64);
}

// The row whose variable first falls to 0 as the column's rises, or -1.
int Packing::LeavingRow() const {
  int leaving = -1;
  float amount = 1;
  float rate = 0;
  for (int row = 0; row < tableau_.rows; ++row) {
    const float slack = amounts_[row] + 1e-7F;  // Among near ties, favours a large pivot.
    if (column_[row] * amount > slack * rate && column_[row] > kLeastPivot) {
      leaving = row;
      amount = slack;
      rate = column_[row];
    }
  }
  return leaving;
}

void Packing::Solve(float least_gain) {
  if (offered_.empty()) return;
  TakeOffers();
  int entering = Exchange(tableau_, -1, -1, column_.data(), least_gain);
  for (int left = 2 * tableau_.columns; entering >= 0 && left > 0; --left) {
    for (int row = 0; row <= tableau_.rows; ++row) column_[row] = tableau_[row][entering];
    const int leaving = LeavingRow();
    if (leaving < 0) break;
    const float step = amounts_[leaving] / column_[leaving];
    for (int row = 0; row < tableau_.rows; ++row)
      amounts_[row] = std::max(amounts_[row] - step * column_[row], 0.0F);
    amounts_[leaving] = step;
    gain_ += step * column_.back();
    std::swap(row_variables_[leaving], column_variables_[entering]);
    entering = Exchange(tableau_, leaving, entering, column_.data(), least_gain);
    work_ += (tableau_.rows + 8.0) * (2 * tableau_.columns + 96);
  }
  ForgetUnused();
}

void Packing::ForgetUnused() {
  int end = static_cast<int>(column_variables_.size());
  for (int gap = 0; gap < end; ++gap) {
    if (IsRoom(column_variables_[gap])) continue;
    --end;
    while (end > gap && !IsRoom(column_variables_[end])) --end;
    if (end == gap) break;
    column_variables_[gap] = column_variables_[end];
    for (int row = 0; row <= tableau_.rows; ++row) tableau_[row][gap] = tableau_[row][end];
  }
  column_variables_.resize(end);
}

void Packing::GetAmounts(std::vector<Entry>& amounts) const {
  amounts.clear();
  for (int row = 0; row < tableau_.rows; ++row) {
    if (!IsRoom(row_variables_[row]) && amounts_[row] > 0)
      amounts.push_back({row_variables_[row], amounts_[row]});
  }
}

void Packing::GetPrices(std::vector<Entry>& prices) const {
  prices.clear();
  for (int column = 0; column < column_variables_.size(); ++column) {
    const float price = -tableau_[tableau_.rows][column];
    if (price > 0) prices.push_back({~column_variables_[column], price});
  }
}

}  // namespace fettle
