#include "core/abstraction/method.h"

namespace fettle::abstraction {

Resolution FirstResolution(const SystemModel& model) {
  constexpr int kFirstPieces = 4;
  Resolution resolution = {.cells = FirstCounts(model)};
  for (const SystemModel::Control& control : model.controls) {
    const bool continuous = control.values.empty() && control.range.width() > 0;
    resolution.pieces.push_back(continuous ? kFirstPieces : 1);
  }
  return resolution;
}

}  // namespace fettle::abstraction
