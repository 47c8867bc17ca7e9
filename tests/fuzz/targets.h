// The ways in which bytes reach a parser of ours. The fuzzer and the tests share them.

#pragma once

#include <span>
#include <string_view>

namespace fettle::testing {

struct FuzzTarget {
  std::string_view name;  // Also of its folder in inputs/.
  // Takes any bytes. Throws if the product breaks a promise about them.
  void (*run)(std::string_view bytes);
};

std::span<const FuzzTarget> FuzzTargets();

}  // namespace fettle::testing
