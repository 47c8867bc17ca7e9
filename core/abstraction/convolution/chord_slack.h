// How far interpolation between nodes can miss the expectation of a unit jump or kink.
//
// A function that is linear between edges is a sum of jumps and kinks. For one at edge e and a move
// to N(m, s^2), with z = (m - e) / s, the expectations are Phi(z) and (m - e) Phi(z) + s phi(z).

#pragma once

#include <array>

namespace fettle::abstraction {

// Those expectations at one node.
struct EdgeView {
  EdgeView() = default;
  EdgeView(double mean_past_edge, double sd);

  double z = 0;  // NaN for a move without noise onto the edge, which may count for either side.
  double density = 0;
  double jump = 0;
  double kink = 0;
};

// By how much to lower each corner of a lattice cell, so that the interpolant lies below the
// expectation all over the cell. A kink downwards needs nothing: its expectation is concave.
struct ChordSlack {
  double kink_up;
  std::array<double, 4> jump_up;
  std::array<double, 4> jump_down;
};

// The cell spans `mean_width` of means, and the sds from `least_sd` to `sd_width` more.
ChordSlack FindChordSlack(const std::array<EdgeView, 4>& corners, double mean_width,
                          double least_sd, double sd_width);

}  // namespace fettle::abstraction
