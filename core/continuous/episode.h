// The model as written, one step at a time.

#pragma once

#include "core/base/random.h"
#include "core/continuous/model.h"

namespace fettle {

// The standard normal draws that decide one step.
struct Noise {
  Vector move{};
  double inspection = 0;
};

// The true state after a move, and the news of it.
struct Arrival {
  Vector state{};
  bool failed = false;  // Announced.
  Observation seen;
};

enum class Chances { kExact, kInterpolated };

Vector DrawState(const Mixture& mixture, Random& random);
Noise DrawNoise(int size, Random& random);
Arrival Arrive(const ContinuousModel& model, const Landing& landing, int inspection,
               const Noise& noise, Chances chances = Chances::kExact);

// A hidden true state, and the filter's belief about it. Must not outlive the model.
class Episode {
 public:
  // Draws the true state from the belief.
  Episode(const ContinuousModel& model, Belief start, Random& random);
  Episode(const ContinuousModel& model, Belief start, const Vector& state);

  // Takes as many random numbers whatever the choice, so that two policies can share them.
  const Arrival& Step(int action, int inspection, Random& random);

  // The same, with an arrival that the caller has drawn.
  void Advance(int action, int inspection, const Arrival& arrival);

  const Vector& state() const { return arrival_.state; }
  const Belief& belief() const { return belief_; }
  bool ended() const { return model_.horizon && belief_.step >= *model_.horizon; }
  bool in_range() const { return model_.range.Nearest(state()) == state(); }

 private:
  const ContinuousModel& model_;
  Belief belief_;
  Arrival arrival_;
};

}  // namespace fettle
