// Properties in PRISM's syntax.

#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/imdp/property.h"

namespace fettle::server {

// What a property file holds.
struct PropertyFile {
  struct Statement {
    std::string text;
    std::size_t line;
  };

  // Those that ask for a value come first, and then any others, each in the file's order.
  std::vector<Statement> properties;
  std::map<std::string, int, std::less<>> constants;  // The whole numbers that it defines.
};

// Never fails: a statement is only parsed when it is used.
PropertyFile SplitProperties(std::string_view text);

// An error gives the cause and the text at which it lies.
absl::StatusOr<Property> ParseProperty(std::string_view text, const PropertyFile& file);

}  // namespace fettle::server
