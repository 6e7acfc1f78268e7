// The suites in this folder use only the public interface. Each is run once per executor, named on its command line,
// with the settings that select that executor, and checks from the counters that the calls ran there.
#pragma once

#include <gpublas.h>

#include <array>
#include <cstdint>

namespace suite {

// False if the executor is a real GPU and there is none.
// Unless it `may_start_cuda`, a child looks for the GPU.
bool begin(int argc, char** argv, bool may_start_cuda = true);

// Whether this environment variable has a value.
bool is_set(const char* name);
bool on_gpu();
bool on_builtin();
// Whether a second argument asks for operands in every kind of memory.
bool anywhere();
// Whether the executor gets through billions of elements in seconds.
bool walks_billions();
// A matrix size, and a vector length, that the executor cuts into many tiles.
int many_tiles();
int many_segments();

// A test to run last: calls have run on the executor, and on none that the settings rule out.
void the_executor_ran();

// Fails the test unless exactly one call ran, in the right place, between construction and verify().
class OneCall {
 public:
  OneCall();
  // For arguments that some executors leave to another.
  void verify(bool gpu_can = true, bool host_can = true) const;
  void verify_none() const;

 private:
  void expect(gpublas_counter_id place, std::uint64_t calls) const;

  std::array<std::uint64_t, GPUBLAS_GPU_FAILURES + 1> before_{};
};

}  // namespace suite
