// What a client and the service say to each other. Both are of one build, so structs travel as their bytes.
//
// A connection to the socket carries one request and its reply. Calls go through a channel: a memory file that holds
// the Control block, and after it the pinned staging memory.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <variant>

#include "gpu/device.h"
#include "os/machine.h"
#include "os/threads.h"

namespace gpublas::service {

using Text = std::array<char, 256>;

inline Text text_of(const char* words) {
  Text text{};
  std::snprintf(text.data(), text.size(), "%s", words);
  return text;
}

// The first two are asked of any build's service, so they never change. `describe` gets lines of "label\ttext".
enum class Ask : std::uint8_t { stop, describe, status, channel };

// Flags are bytes, since not every byte is a valid bool.
struct Request {
  Ask ask{};
  std::uint8_t gpu = 0;
  Arithmetic arithmetic{};
  std::uint8_t is_reproducible = 0;
  std::uint8_t wants_large_staging = 0;
  std::uint8_t may_exclude_others = 0;  // from a GPU in exclusive mode
};

enum class Stage : std::uint8_t {
  absent,
  starting,
  ready,
  warm,  // the kernels that the solvers share are loaded too
};

struct Status {
  Stage stage = Stage::starting;
  double seconds = 0;  // since its launch
  int gpus = 0;
  std::array<std::array<bool, kPrecisions>, kRoutines> has_solver{};
  Text why_no_solver{};
};

// The memory file comes with it, unless it is a refusal.
struct Grant {
  gpu::Profile profile;
  Text refusal{};
};

// One for each operation of gpu::Device. Device addresses are the service's own.
namespace commands {

struct FreeMemory {};
struct Allocate {
  Index bytes;
  std::uint8_t is_shared = 0;
};
struct Release {
  std::byte* memory;
  std::uint8_t is_shared = 0;
};
struct LoadOwnKernels {};
struct Drain {};
struct Transfer {
  gpu::Queue queue;
  std::uint8_t is_upload;
  Matrix on_device;
  Index staging_offset, staging_ld;
};
struct Multiply {
  gpu::Queue queue;
  std::uint8_t is_exact;
  Call call;
  gpu::Repeat repeat;
  std::array<double, 5> rotation;  // rotm's parameters, which cuBLAS reads from CPU memory
};
struct Step {
  Routine routine;
  Precision precision;
  std::array<Argument, kMostArguments> arguments;
};
struct ScratchFor {
  Step step;
};
struct RunStep {
  gpu::Queue queue;
  Step step;
  Matrix scratch;
};
struct RunKernel {
  gpu::Queue queue;
  std::uint8_t is_complex;
  std::uint8_t kind;  // its place in gpu::OwnKernel's variant
  gpu::kernels::Count threads;
  std::array<std::byte, sizeof(gpu::OwnKernel)> arguments;
};
struct Event {
  gpu::Queue queue;
  int number;
};
struct Record {
  Event event;
  std::uint8_t is_only_polled;
};
struct Wait {
  gpu::Queue queue;
  Event event;
};

}  // namespace commands

using Command = std::variant<commands::FreeMemory, commands::Allocate, commands::Release, commands::LoadOwnKernels,
                             commands::Drain, commands::Transfer, commands::Multiply, commands::ScratchFor,
                             commands::RunStep, commands::RunKernel, commands::Record, commands::Wait>;

struct alignas(os::kCacheLine) Slot {
  std::uint64_t kind;  // its place in Command
  std::array<std::byte, sizeof(Command)> bytes;

  template <class Each>
  void put(const Each& command) {
    kind = Command(Each{}).index();
    std::memcpy(bytes.data(), &command, sizeof command);
  }
};

// Counts wrap around. The service trusts nothing in here, not even what it has written itself.
struct alignas(os::kPage) Control {  // NOLINT(clang-analyzer-optin.performance.Padding): a cache line for each writer
  static constexpr std::uint32_t kSlots = 256;

  // Written by the client.
  alignas(os::kCacheLine) os::Word posted;
  os::Word has_spare_core;
  // Set by the service, and cleared by whoever wakes it.
  alignas(os::kCacheLine) os::Word is_asleep;
  // Written by the service.
  alignas(os::kCacheLine) os::Word executed;
  Index answer;  // to the last command
  std::atomic<Index> emulated_kernels;
  alignas(os::kCacheLine) os::Word heartbeat;
  std::atomic<int> cpus_each;  // the machine's, divided among the clients that are at work
  os::Word has_ended;
  Text why_ended;
  // Written by the service or the GPU: how many of each queue's events it has reached.
  struct alignas(os::kCacheLine) Progress {
    std::uint32_t events;
  };
  gpu::PerQueue<Progress> reached;

  std::array<Slot, kSlots> slots;
};

// The two rings, and the memory in which a solver reads small results.
constexpr Index staging_bytes_for(const gpu::Grain& grain) { return 2 * grain.staging_bytes + grain.chunk_bytes; }

// The service spins on at most one core in so many.
inline constexpr int kCpusForEachSpinner = 4;

// Between the service's heartbeats, and between a waiting client's looks at them.
inline constexpr double kTickSeconds = 0.1;
// A service that is silent for so long is taken to hang.
inline constexpr double kLongestSilence = 5;

}  // namespace gpublas::service
