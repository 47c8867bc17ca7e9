// A choice, and what is paid for it. A reward counts as a cost below 0.

#pragma once

namespace fettle::decision {

struct Step {
  int action = 0;
  int inspection = 0;

  bool operator==(const Step&) const = default;
};

struct Costs {
  double inspection = 0;
  double action = 0;
  double failure = 0;
  double running = 0;

  double total() const { return inspection + action + failure + running; }
  void Add(const Costs& other, double weight = 1) {
    inspection += weight * other.inspection;
    action += weight * other.action;
    failure += weight * other.failure;
    running += weight * other.running;
  }
};

}  // namespace fettle::decision
