// Cuts a distribution on evenly spaced nodes into stretches that one Gaussian each can stand for.

#pragma once

#include <span>
#include <vector>

namespace fettle {

// Gives the end of each stretch, in order. Cuts fall in the valleys, and at the mean of a stretch
// that is lopsided or flat: one Gaussian would put mass where the distribution has none.
void CutIntoBells(std::span<const double> masses, std::vector<int>& ends);

}  // namespace fettle
