// What planners, the engine and the router know about a device.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/call.h"

namespace gpublas::gpu {

// The speed of Level 3 on the tensor cores, as a multiple of native arithmetic's; 0 where they are not used.
struct Emulation {
  double single_gain = 0;
  double double_gain = 0;

  // Whether a call is large enough for that speed.
  [[nodiscard]] static bool suits(const Call& call) {
    return level(call.routine) == 3 && std::min({call.c.rows, call.c.cols, call.depth()}) >= 128;
  }
};

// The defaults stand in for a GPU that has not been started.
struct Rates {
  double link = 40e9;  // bytes per second, one way, from pinned memory
  double single_flops = 40e12;
  double double_flops = 40e12;
  double memory = 1e12;  // bytes per second, within the device
  Emulation emulation{};

  [[nodiscard]] double flops(Precision precision) const { return is_double(precision) ? double_flops : single_flops; }
  [[nodiscard]] double flops(const Call& call) const {
    const double gain = is_double(call.precision) ? emulation.double_gain : emulation.single_gain;
    return flops(call.precision) * (gain > 0 && Emulation::suits(call) ? gain : 1);
  }
};

// How finely work is cut.
struct Grain {
  Index tile_edge = 128;           // tiles are multiples of this, as cuBLAS's own are
  Index step_bytes = 2 << 20;      // the least transfer that repays a kernel launch
  Index chunk_bytes = 4 << 20;     // the most in one DMA transfer
  Index staging_bytes = 32 << 20;  // pinned memory for each direction
  Index run_terms = 4096;          // the most that cuBLAS sums in one go, as a rule
};

// For a caller that copies on few threads, or is one of many.
inline constexpr Grain kSmallGrain{.chunk_bytes = 1 << 20, .staging_bytes = 4 << 20};

// Devices on one GPU that are in the same address space may use each other's shared memory. An address means nothing
// outside its own.
struct AddressSpace {
  std::uint64_t id = 0;
  bool is_remote = false;  // it is the service's

  bool operator==(const AddressSpace&) const = default;
};

struct Profile {
  Rates rates;
  Grain grain;
  Index memory = 0;
  AddressSpace space{};
};

// What plans are made for when they must not depend on the machine's state.
inline constexpr int kTypicalThreads = 16;

// What both directions carry together, over the link's one-way rate. Our copies compete with the transfers for the
// CPU's memory bandwidth.
inline constexpr double kTwoWayGain = 1.15;

// A call that stages more than this wakes the workers. The caller copies less, such as a few vectors, by itself.
inline constexpr double kBytesThatWake = 512 << 10;

// Bytes per second that this many threads move between pageable and pinned memory, both ways together.
constexpr double staging_rate(int threads) { return std::min(4.5e9 * (threads + 1), 70e9); }

}  // namespace gpublas::gpu
