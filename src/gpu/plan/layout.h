// How a task is cut up, and how its operands share a device's memory. Choosing one allocates nothing.
#pragma once

#include <cstdint>

#include "gpu/profile.h"
#include "gpu/task.h"

namespace gpublas::gpu {

struct Resources {
  Rates rates;
  Grain grain;
  int threads = 1;
  Index memory = 0;  // the most that the task may take on each device
  int devices = 1;
};

// One operand's share of the memory.
struct OperandSpace {
  enum class Kind : std::uint8_t {
    none,   // it is absent or resident
    whole,  // each part is sent once, and stays
    slots,  // parts pass through equal slots, so that one is filled while another is used
  };
  static constexpr Index kInputSlots = 3;
  static constexpr Index kOutputSlots = 2;

  Kind kind = Kind::none;
  Index slots = 0;
  Index slot_bytes = 0;
  Index times_sent = 1;

  static OperandSpace whole(const Task& task, Role role);
  // A slot holds a matrix of up to rows x cols, or its transpose.
  static OperandSpace in_slots(const Task& task, Role role, Index slots, Index rows, Index cols);

  [[nodiscard]] Index bytes() const { return slots * slot_bytes; }
};

struct Layout {
  PerRole<OperandSpace> spaces{};
  Index block_rows = 0;  // of a job's output, at most
  Index block_cols = 0;
  Index slice = 0;            // terms that one kernel sums, at most
  int devices = 1;            // that may share the jobs
  double steps = 1;           // kernels and transfers whose latency adds up
  double share_of_flops = 1;  // of the task's, that the GPU does
  bool has_own_kernels = false;

  [[nodiscard]] Index bytes() const {
    return spaces[Role::a].bytes() + spaces[Role::b].bytes() + spaces[Role::c].bytes();
  }
};

// A matrix of this shape as it lies on the device.
Matrix padded(std::byte* data, Index rows, Index cols, Index element_size);

// Whether DMA from or to this pinned matrix is faster than packing it.
bool has_long_runs(const Matrix& on_cpu, const Grain& grain);

// Whether the old output goes up. Where it is only scaled and added, the CPU does that while copying out.
bool loads_output(const Call& call);
// Whether the old output has any bearing on the new.
bool reads_output(const Call& call);

// All the devices if the task's arithmetic outweighs its transfers, else one: they share the CPU's memory bandwidth.
int useful_devices(const Task& task, const Resources& resources);

// Bytes that cross the link.
struct Traffic {
  double up = 0;
  double down = 0;
  double staged = 0;  // of both, those that the CPU copies
};
Traffic traffic(const Task& task, const Layout& layout);

}  // namespace gpublas::gpu
