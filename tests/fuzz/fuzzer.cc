// libFuzzer's entry point, for the target that FETTLE_FUZZ_TARGET names.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <stdexcept>

#include "tests/fuzz/targets.h"

namespace fettle::testing {
namespace {

const FuzzTarget& ChosenTarget() {
  const char* const name = std::getenv("FETTLE_FUZZ_TARGET");
  const auto found = std::ranges::find(FuzzTargets(), name ? name : "", &FuzzTarget::name);
  if (found == FuzzTargets().end()) throw std::runtime_error("FETTLE_FUZZ_TARGET names no target");
  return *found;
}

}  // namespace
}  // namespace fettle::testing

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static const fettle::testing::FuzzTarget& target = fettle::testing::ChosenTarget();
  target.run({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
