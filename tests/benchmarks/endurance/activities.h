// What a plant's programs and people do to a daemon, well and badly.

#pragma once

#include <functional>
#include <string>
#include <vector>

namespace fettle::testing {

struct Activity {
  std::string name;
  double per_second;
  // Takes the number of its turn, from 0. Throws on any error that it did not ask for. It deletes
  // what it makes, so the daemon has no reason to grow.
  std::function<void(int)> run;
};

// Stores what they share. They may run side by side, each on one thread.
std::vector<Activity> PrepareActivities(const std::string& address);

}  // namespace fettle::testing
