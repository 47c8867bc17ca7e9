// The pieces into which branch and bound cuts the control set. All cells cut it alike, so the
// pieces are enclosed once and shared.

#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <deque>
#include <mutex>
#include <vector>

#include "core/abstraction/convolution/dynamics.h"

namespace fettle::abstraction {

struct Family;

// A box of controls. The sides of listed ones end at listed values.
struct Piece {
  JointBox box;  // Only the controls' sides count.
  Forms terms;
  bool is_point = false;
  bool shared = false;
  mutable std::atomic<const Family*> family = nullptr;
};

struct Family {
  std::array<Piece, 2> halves;
  Piece sample;  // One control of the parent.
};

// Thread-safe. What a piece holds does not depend on who asked first. The model and the dynamics
// must outlive it.
class ControlTree {
 public:
  static double Bytes(const SystemModel& model, int outputs, double cells);

  ControlTree(const SystemModel& model, const Dynamics& dynamics, double cells);

  // They cover the control set.
  const std::deque<Piece>& roots() const { return roots_; }

  // Of a piece that is no point. Once the tree is full, the result is written to `spare`.
  const Family& Split(const Piece& piece, Family& spare);

  // Makes the piece that of these controls.
  void Assign(const JointBox& box, Piece& piece) const;

  // Whether the controls' sides are equal.
  bool Same(const JointBox& a, const JointBox& b) const {
    const int first = model_.size();
    return std::equal(&a[first], &a[first] + weights_.size(), &b[first]);
  }

 private:
  void WeighControls();
  void Fill(const Piece& parent, Family& family) const;

  const SystemModel& model_;
  const Dynamics& dynamics_;
  std::vector<double> weights_;  // By control: how much a unit of its width matters.
  std::deque<Piece> roots_;
  std::atomic<int> room_;
  std::mutex mutex_;
  std::deque<Family> families_;
};

}  // namespace fettle::abstraction
