#include "core/rules/cap.h"

namespace fettle {

double CapFilter::Excess(int step, double failed_now, double failed_next) const {
  return terms_.price * (failed_now + (horizon_ == step + 1 ? 0 : discount_ * failed_next));
}

// Without an end, every belief has about as much price ahead of it. With one, that goes by the cost
// that is left.
double CapFilter::ShiftAt(int step, double cost) const {
  if (!horizon_ || terms_.claim == 0) return terms_.shift;
  return horizon_ == step + 1 ? 0 : terms_.shift * std::clamp(cost / terms_.claim, 0.0, 1.0);
}

}  // namespace fettle
