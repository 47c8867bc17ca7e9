#include "core/continuous/posterior.h"

#include <algorithm>
#include <cmath>

namespace fettle {

Posterior::Posterior(std::size_t expected_pieces) {
  pieces_.reserve(expected_pieces);
  log_likelihoods_.reserve(expected_pieces);
}

void Posterior::Add(const Gaussian& piece, double log_likelihood, double tail_chance) {
  if (!IsFinite(piece) || !std::isfinite(log_likelihood) || !std::isnormal(piece.weight)) return;
  pieces_.push_back(piece);
  log_likelihoods_.push_back(log_likelihood);
  tail_chance_ += piece.weight * tail_chance;
}

double Posterior::MoveInto(Mixture& mixture) {
  const double negligible = approximate_ ? 1e-9 : 1e-14;
  if (pieces_.empty()) return 0;
  const double greatest = std::ranges::max(log_likelihoods_);
  for (std::size_t i = 0; i < pieces_.size(); ++i) {
    pieces_[i].weight *= std::exp(log_likelihoods_[i] - greatest);
  }
  Normalise(pieces_);
  std::erase_if(pieces_, [&](const Gaussian& piece) { return piece.weight < negligible; });
  mixture.swap(pieces_);
  return tail_chance_;
}

}  // namespace fettle
