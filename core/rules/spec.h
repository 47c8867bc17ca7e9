// Hard rules as a model states them, not yet checked. Fields are named as in the file, and numbers
// are the text of expressions of the parameters; an empty one was left out.

#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace fettle {

struct RulesSpec {
  struct Inspect {
    std::string at_least_every;
    std::vector<std::string> with;
    std::vector<std::string> restarted_by;
  };

  std::optional<Inspect> inspect;
  std::map<std::string, std::string> only_every;
  std::map<std::string, std::string> lead_time;
  std::string max_failure_chance;
};

}  // namespace fettle
