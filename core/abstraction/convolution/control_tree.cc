#include "core/abstraction/convolution/control_tree.h"

#include <algorithm>
#include <cmath>

namespace fettle::abstraction {
namespace {

// So few combinations of listed values are quicker to try than to search.
constexpr std::size_t kMostRoots = 9;

int Room(const SystemModel& model, double cells) {
  return model.controls.empty() ? 0 : static_cast<int>(std::min(500 + 2 * cells, 8192.0));
}

}  // namespace

double ControlTree::Bytes(const SystemModel& model, int outputs, double cells) {
  return (Room(model, cells) + kMostRoots) * (sizeof(Family) + 3.0 * outputs * sizeof(AffineForm));
}

ControlTree::ControlTree(const SystemModel& model, const Dynamics& dynamics, double cells)
    : model_(model), dynamics_(dynamics), room_(Room(model, cells)) {
  WeighControls();
  std::vector<JointBox> boxes(1);
  std::ranges::copy(model.WholeBox(), boxes[0].begin());
  for (int j = 0; j < model.control_count(); ++j) {
    const std::vector<double>& values = model.controls[j].values;
    if (values.empty() || boxes.size() * values.size() > kMostRoots) continue;
    for (JointBox box : std::exchange(boxes, {})) {
      for (const double value : values) {
        box[model.size() + j] = {value, value};
        boxes.push_back(box);
      }
    }
  }
  for (const JointBox& box : boxes) {
    Assign(box, roots_.emplace_back());
    roots_.back().shared = true;
  }
}

// By how much holding each control still narrows the move and the cost.
void ControlTree::WeighControls() {
  const std::vector<Interval> whole = model_.WholeBox();
  const auto spread = [&](const std::vector<Interval>& box) {
    const double costs = model_.cost.values.width();
    double total = costs > 0 ? 0.25 * model_.cost.Enclose(box).range.width() / costs : 0;
    for (const SystemModel::Variable& variable : model_.variables) {
      total += (variable.mean.Enclose(box).range.width() + variable.sd.Enclose(box).range.width()) /
               variable.range.width();
    }
    return total;
  };
  double heaviest = 1e-9;
  for (int j = 0; j < model_.control_count(); ++j) {
    const SystemModel::Control& control = model_.controls[j];
    std::vector<Interval> box = whole;
    const double held = control.Nearest(control.range.middle());
    box[model_.size() + j] = {held, held};
    weights_.push_back(spread(whole) - spread(box));
    heaviest = std::max(heaviest, weights_.back());
  }
  for (int j = 0; j < model_.control_count(); ++j) {
    const double width = model_.controls[j].range.width();
    weights_[j] = width > 0 ? std::max(weights_[j] / heaviest, 0.1) / width : 0;
  }
}

void ControlTree::Assign(const JointBox& box, Piece& piece) const {
  piece.box = box;
  piece.is_point = std::ranges::all_of(std::span(box).subspan(model_.size(), weights_.size()),
                                       [](Interval side) { return side.low == side.high; });
  dynamics_.EncloseControlTerms(box, piece.terms);
}

void ControlTree::Fill(const Piece& parent, Family& family) const {
  JointBox sample = parent.box;
  std::pair<double, int> widest = {0, 0};
  for (int j = 0; j < model_.control_count(); ++j) {
    const SystemModel::Control& control = model_.controls[j];
    Interval& side = sample[model_.size() + j];
    widest = std::max(widest, {side.width() * weights_[j], j});
    // The best control is often at an end of its range, where no middle ever falls.
    const bool at_low = side.low == control.range.low;
    const bool at_high = side.high == control.range.high;
    side.low = side.high = at_low == at_high ? control.Nearest(side.middle())
                           : at_low          ? side.low
                                             : side.high;
  }
  Assign(sample, family.sample);
  JointBox box = parent.box;
  Interval& side = box[model_.size() + widest.second];
  const std::array<Interval, 2> halves = model_.controls[widest.second].Halve(side);
  for (int h = 0; h < 2; ++h) {
    side = halves[h];
    Assign(box, family.halves[h]);
  }
}

const Family& ControlTree::Split(const Piece& piece, Family& spare) {
  if (const Family* known = piece.family.load(std::memory_order_acquire)) return *known;
  if (piece.shared && room_.load(std::memory_order_relaxed) > 0) {
    const std::scoped_lock lock(mutex_);
    if (const Family* known = piece.family.load()) return *known;
    --room_;
    Family& family = families_.emplace_back();
    Fill(piece, family);
    for (Piece& half : family.halves) half.shared = true;
    piece.family.store(&family, std::memory_order_release);
    return family;
  }
  Fill(piece, spare);
  return spare;
}

}  // namespace fettle::abstraction
