// Filling a large new buffer costs more in page faults than in work, unless its pages are huge.

#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <memory>

namespace fettle {

// Reserves room in a vector or the like, and asks the kernel for huge pages there.
template <typename List>
void ReserveLarge(List& list, std::size_t size) {
  constexpr std::size_t kHugePage = 2 << 20;
  if constexpr (requires { list.reserve(size); }) {
    list.reserve(size);
  } else {
    list.Reserve(static_cast<int>(size));
  }
  void* start = const_cast<typename List::value_type*>(list.data());
  std::size_t bytes = size * sizeof(*list.data());
  if (std::align(kHugePage, kHugePage, start, bytes) != nullptr)
    madvise(start, bytes, MADV_HUGEPAGE);
}

}  // namespace fettle
