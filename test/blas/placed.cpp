#include "blas/placed.h"

#include <dlfcn.h>
#include <gpublas.h>

#include <cstring>

#include "support/real_gpu.h"

namespace suite {
namespace {

using support::cuda;

// Null unless the library under test is the simulated one.
template <class Function>
Function* simulated(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

void* allocate(bool managed, std::size_t bytes) {
  if (auto* hook = simulated<void*(bool, std::size_t)>("gpublas_simulated_allocate")) return hook(managed, bytes);
  support::enter_primary_context();
  void* memory = nullptr;
  managed ? cuda("cuMemAllocManaged", &memory, bytes, 1U) : cuda("cuMemAlloc_v2", &memory, bytes);
  return memory;
}

void copy(void* to, const void* from, std::size_t bytes) {
  auto* hook = simulated<void(void*, const void*, std::size_t)>("gpublas_simulated_copy");
  if (hook != nullptr) return hook(to, from, bytes);
  cuda("cuMemcpyAsync", to, from, bytes, nullptr);
  cuda("cuStreamSynchronize", nullptr);
}

void release(void* memory) {
  auto* hook = simulated<void(void*)>("gpublas_simulated_free");
  hook != nullptr ? hook(memory) : cuda("cuMemFree_v2", memory);
}

}  // namespace

Placed::Placed(std::span<std::byte> original, Memory memory)
    : original_(original), memory_(memory), data_(original.data()) {
  if (memory == Memory::promised) gpublas_promise_unchanged(data_, original.size());
  if (memory == Memory::pinned) data_ = gpublas_malloc(original.size());
  if (memory >= Memory::managed) data_ = allocate(memory == Memory::managed, original.size());
  if (memory == Memory::device) {
    copy(data_, original.data(), original.size());
  } else if (data_ != original.data()) {
    std::memcpy(data_, original.data(), original.size());
  }
}

Placed::~Placed() {
  if (memory_ == Memory::promised) gpublas_release_promise(data_);
  if (memory_ == Memory::pinned) gpublas_free(data_);
  if (memory_ >= Memory::managed) release(data_);
}

void Placed::fetch() const {
  if (memory_ == Memory::device) {
    copy(original_.data(), data_, original_.size());
  } else if (data_ != original_.data()) {
    std::memcpy(original_.data(), data_, original_.size());
  }
}

}  // namespace suite
