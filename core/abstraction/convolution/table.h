// A multilinear function on a lattice, and the planes that lie below it over a box.
//
// A multilinear function less a plane is still multilinear, so over a box it is least at a node or
// where the box's faces cut the lattice. Wide boxes use coarser copies, each below the last.

#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "core/abstraction/convolution/lattice.h"

namespace fettle::abstraction {

// A box of the lattice's space.
struct Window {
  std::array<Interval, kMaxAxes> sides;
  // By axis: the first of the two nodes that the side is known to lie between, or -1.
  std::array<int, kMaxAxes> pinned;
};

// Over a window, the function is at least `least`, and at least `base` plus `slopes` times the
// distance from the window's middle.
struct Floor {
  double least;
  double base;
  std::array<double, kMaxAxes> slopes;
  double bend;  // How far above that plane the function gets.
  int nodes;    // How many were read.
};

// Methods that return false do so because the budget ran out.
class Table {
 public:
  static constexpr int kMostNodesRead = 1 << 15;

  // Keeps enough coarser copies that a window of `spans` nodes along each axis is quick to read.
  Table(const std::vector<std::vector<double>>& nodes, std::vector<double> spans);

  // To be written, with the last axis running fastest, and then `Prepare` called.
  std::vector<double>& values() { return levels_[0].values; }

  // `known_least` is a bound from elsewhere on what the function stands for.
  bool Prepare(double known_least, Budget& budget);

  // Reads the finest copy in which the window has at most `wanted_nodes`. Past the ends of an axis
  // the function counts as constant. A `gentle` plane keeps near the function at its lowest corner,
  // at the price of the others. Thread-safe.
  Floor FloorOver(const Window& window, int wanted_nodes, bool gentle) const;

 private:
  // Finds nodes in constant time.
  struct Index {
    std::vector<int> buckets;
    double per_width;
    double usual_turn;  // The second derivative of a function that bends a few times along it.
  };

  struct Level {
    int halved = 0;  // The axis along which it has half the nodes of the level before.
    std::array<std::size_t, kMaxAxes> strides{};
    std::vector<std::vector<double>> nodes;
    std::vector<double> values;

    std::size_t size() const { return strides[0] * nodes[0].size(); }
  };

  void AddLevel(Level level);
  int LastBelow(int axis, double x) const;
  static bool Coarsen(const Level& fine, Level& coarse, Budget& budget);

  int size_;
  std::vector<Index> indexes_;
  std::vector<Level> levels_;
  double least_ = 0;
  double rounding_ = 0;
};

}  // namespace fettle::abstraction
