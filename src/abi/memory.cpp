// Pinned allocation, promises, and giving GPU memory back.
#include "route/shared_gpu/memory.h"
#include "abi/public.h"
#include "os/machine.h"

namespace {

using namespace gpublas;

// More than any address space holds, and little enough to round up.
constexpr size_t kMostBytes = size_t{1} << 60;

int promise(const void* array, size_t bytes, bool is_checked) {
  if (array == nullptr || bytes == 0 || bytes > kMostBytes) return 0;
  return route::shared_gpu::promise(Matrix::of_bytes(array, static_cast<Index>(bytes)), is_checked) ? 1 : 0;
}

}  // namespace

// Whole pages, so that no other allocation is pinned with them. Huge ones are many times faster to pin.
void* gpublas_malloc(size_t bytes) {
  if (bytes > kMostBytes) return nullptr;
  const size_t length = os::in_whole_pages(std::max<size_t>(bytes, 1));
  void* memory = os::allocate_pages(length);
  if (memory != nullptr) route::shared_gpu::pin(Matrix::of_bytes(memory, static_cast<Index>(length)));
  return memory;
}

void gpublas_free(void* memory) {
  if (memory == nullptr) return;
  route::shared_gpu::release(memory);
  route::shared_gpu::unpin(memory);
  os::free_pages(memory);
}

int gpublas_promise_unchanged(const void* array, size_t bytes) { return promise(array, bytes, false); }
int gpublas_keep(const void* array, size_t bytes) { return promise(array, bytes, true); }

void gpublas_release_promise(const void* array) { route::shared_gpu::release(array); }

void gpublas_release_gpu_memory() { route::shared_gpu::release_working_memory(); }
