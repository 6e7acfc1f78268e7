#include "simulator/program_memory.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "gpu/device.h"

namespace gpublas::simulator {
namespace {

constexpr Index kUnreachable = Index{1} << 61;

struct Driver {
  std::mutex lock;
  std::map<Index, gpu::Location> blocks;  // by their ends
  std::vector<std::pair<std::byte*, std::vector<std::byte>>> late_writes;
};

// Never destroyed, since exit handlers make calls.
Driver& driver() {
  static auto* const kDriver = new Driver;
  return *kDriver;
}

Index number(const std::byte* address) { return reinterpret_cast<std::intptr_t>(address); }
std::byte* reachable(const std::byte* address) {
  return reinterpret_cast<std::byte*>(number(address) & ~kUnreachable);  // NOLINT(performance-no-int-to-ptr)
}

void add(gpu::Memory kind, const std::byte* memory, Index bytes, int gpu) {
  const std::lock_guard guard(driver().lock);
  driver().blocks[number(memory) + bytes] = {kind, gpu, {number(memory), number(memory) + bytes}};
}

void remove(const std::byte* memory) {
  const std::lock_guard guard(driver().lock);
  std::erase_if(driver().blocks, [&](const auto& block) { return block.second.addresses.begin == number(memory); });
}

}  // namespace

void require(bool condition, const char* rule) {
  if (condition) return;
  std::fprintf(stderr, "simulated device: %s\n", rule);
  std::abort();
}

std::byte* allocate_for_program(gpu::Memory kind, Index bytes, int gpu) {
  const Index address = number(new std::byte[bytes]) | (kind == gpu::Memory::device ? kUnreachable : 0);
  auto* memory = reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
  add(kind, memory, bytes, gpu);
  return memory;
}

void free_for_program(std::byte* memory) {
  finish_programs_work();
  remove(memory);
  delete[] reachable(memory);
}

void pin_for_program(std::byte* memory, Index bytes) { add(gpu::Memory::pinned, memory, bytes, 0); }
void unpin_for_program(std::byte* memory) { remove(memory); }

void copy_for_program(std::byte* to, const std::byte* from, Index bytes) {
  if (to == reachable(to)) {
    finish_programs_work();
    std::memcpy(to, reachable(from), bytes);
  } else {
    const std::lock_guard guard(driver().lock);
    driver().late_writes.emplace_back(reachable(to), std::vector(from, from + bytes));
  }
}

void finish_programs_work() {
  const std::lock_guard guard(driver().lock);
  for (const auto& [to, bytes] : std::exchange(driver().late_writes, {})) std::ranges::copy(bytes, to);
}

Matrix reachable(Matrix matrix) {
  matrix.data = reachable(matrix.data);
  return matrix;
}

}  // namespace gpublas::simulator

using namespace gpublas;

bool gpu::is_driver_started() noexcept { return false; }

gpu::Location gpu::locate(const std::byte* address) noexcept {
  simulator::Driver& driver = simulator::driver();
  const std::lock_guard guard(driver.lock);
  const auto found = driver.blocks.upper_bound(simulator::number(address));
  return found != driver.blocks.end() && found->second.addresses.begin <= simulator::number(address) ? found->second
                                                                                                     : Location();
}

void gpu::copy_now(const Matrix& from, const Matrix& to, const std::byte* gpu_side) {
  simulator::require(locate(gpu_side).holds((gpu_side == from.data ? from : to).extent()),
                     "a copy leaves the program's allocation");
  simulator::finish_programs_work();
  for (Index col = 0; col < from.cols; ++col)
    std::memcpy(simulator::reachable(to).address(0, col), simulator::reachable(from).address(0, col),
                from.rows * from.element_size);
}

// For the suites that see only the library's exported symbols.
#pragma GCC visibility push(default)
extern "C" {

void* gpublas_simulated_allocate(bool managed, std::size_t bytes) {
  return simulator::allocate_for_program(managed ? gpu::Memory::managed : gpu::Memory::device,
                                         static_cast<Index>(bytes));
}
void gpublas_simulated_free(std::byte* memory) { simulator::free_for_program(memory); }
void gpublas_simulated_copy(std::byte* to, const std::byte* from, std::size_t bytes) {
  simulator::copy_for_program(to, from, static_cast<Index>(bytes));
}
}
#pragma GCC visibility pop
