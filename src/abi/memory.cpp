// Pinned allocation, promises, and giving GPU memory back.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "abi/public.h"
#include "route/shared_gpu.h"

namespace {

using namespace gpublas;

// More than any address space holds, and little enough to round up.
constexpr size_t kMostBytes = size_t{1} << 60;

}  // namespace

// Whole pages, so that no other allocation is pinned with them. Huge ones are many times faster to pin.
void* gpublas_malloc(size_t bytes) {
  constexpr Index kHugePage = 2 << 20;
  if (bytes > kMostBytes) return nullptr;
  const Index page = bytes >= 4 * kHugePage ? kHugePage : getpagesize();
  const Index length = round_up(std::max<Index>(1, static_cast<Index>(bytes)), page);
  void* memory = std::aligned_alloc(page, length);
  if (memory == nullptr) return nullptr;
  if (page == kHugePage) madvise(memory, length, MADV_HUGEPAGE);
  route::shared_gpu::pin(Matrix::of_bytes(memory, length));
  return memory;
}

void gpublas_free(void* memory) {
  if (memory == nullptr) return;
  route::shared_gpu::release(memory);
  route::shared_gpu::unpin(memory);
  std::free(memory);
}

int gpublas_promise_unchanged(const void* array, size_t bytes) {
  if (array == nullptr || bytes == 0 || bytes > kMostBytes) return 0;
  return route::shared_gpu::promise(Matrix::of_bytes(array, static_cast<Index>(bytes))) ? 1 : 0;
}

void gpublas_release_promise(const void* array) { route::shared_gpu::release(array); }

void gpublas_release_gpu_memory() { route::shared_gpu::release_working_memory(); }
