#include "core/abstraction/convolution/band_product.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/abstraction/convolution/band_product.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fettle::abstraction::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

void MultiplyBandsKernel(std::span<const Band> bands, const double* weights, const double* input,
                         double offset, double* output, std::size_t stride) {
  const hn::CappedTag<double, kBandBlock> tag;
  const int lanes = static_cast<int>(hn::Lanes(tag));
  for (const Band& band : bands) {
    const double* const row = weights + band.first_weight;
    const double* const column = input + band.first_input;
    // Two sums hide the latency of the additions.
    auto even = hn::Zero(tag);
    auto odd = hn::Zero(tag);
    int k = 0;
    for (; k + 2 * lanes <= band.length; k += 2 * lanes) {
      even = hn::MulAdd(hn::LoadU(tag, row + k), hn::LoadU(tag, column + k), even);
      odd = hn::MulAdd(hn::LoadU(tag, row + k + lanes), hn::LoadU(tag, column + k + lanes), odd);
    }
    if (k < band.length)
      even = hn::MulAdd(hn::LoadU(tag, row + k), hn::LoadU(tag, column + k), even);
    *output = hn::GetLane(hn::SumOfLanes(tag, hn::Add(even, odd))) + offset;
    output += stride;
  }
}

}  // namespace fettle::abstraction::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fettle::abstraction {

HWY_EXPORT(MultiplyBandsKernel);

void MultiplyBands(std::span<const Band> bands, const double* weights, const double* input,
                   double offset, double* output, std::size_t stride) {
  HWY_DYNAMIC_DISPATCH(MultiplyBandsKernel)(bands, weights, input, offset, output, stride);
}

}  // namespace fettle::abstraction
#endif
