#include "route/choice/question.h"

#include <bit>
#include <cmath>

namespace gpublas::route {
namespace {

class Key {
 public:
  explicit Key(std::uint64_t start = 0xCBF29CE484222325ULL) : value_(start) {}

  Key& add(std::uint64_t field) {
    value_ = (value_ ^ field) * 0x100000001B3ULL + (value_ >> 29);
    return *this;
  }
  // In steps of a factor of two.
  Key& add_size(Index size) { return add(std::bit_width(static_cast<std::uint64_t>(size + size / 2))); }
  [[nodiscard]] std::uint64_t value() const { return Key(*this).add(0).value_ | 1; }

 private:
  std::uint64_t value_;
};

// Its options, and its sizes as `add_size` takes them.
Key arguments_of(const SolverCall& call, auto add_size) {
  Key key;
  key.add(ordinal(call.routine)).add(ordinal(call.precision));
  for (int position = 0; const Parameter& parameter : call.parameters()) {
    const Index value = call.integer(position++);
    if (parameter.kind == Parameter::Kind::letter) key.add(value);
    if (parameter.kind == Parameter::Kind::size) add_size(key, value);
  }
  return key;
}

// A call with a copy is a kind of its own, but starts from what its class has shown of the CPU's pace.
gpu::Memory without_copy(gpu::Memory memory) { return memory == gpu::Memory::cached ? gpu::Memory::pageable : memory; }

// All of Level 3 runs at about gemm's pace. Below it, a host threads some routines and not others.
std::uint64_t class_of(const gpu::Task& task) {
  const Call& call = task.call;
  Key key;
  key.add(ordinal(level(call.routine) == 3 ? Routine::gemm : call.routine)).add(ordinal(call.precision));
  for (const Role role : kRoles) key.add(ordinal(without_copy(task.where[role].memory)));
  return key.add(task.count > 1 ? 1 : 0).value();
}

std::uint64_t class_of(const solvers::Task& task) {
  Key key = arguments_of(task.call, [](Key& /*key*/, Index /*size*/) {});
  auto memories = task.memories;
  return key.add(memories.reset(ordinal(gpu::Memory::cached)).to_ulong()).value();
}

std::uint64_t kind_of(const gpu::Task& task) {
  const Call& call = task.call;
  Key key(class_of(task));
  key.add(ordinal(call.routine)).add(ordinal(call.op_a)).add(ordinal(call.op_b)).add(ordinal(call.side));
  for (const Role role : kRoles) key.add(ordinal(task.where[role].memory));
  key.add(level(call.routine) == 1 && (call.a.ld != 1 || call.c.ld != 1) ? 1 : 0);
  return key.add_size(call.c.rows).add_size(call.c.cols).add_size(call.depth()).add_size(task.count).value();
}

std::uint64_t kind_of(const solvers::Task& task) {
  Key key = arguments_of(task.call, [](Key& own, Index size) { own.add_size(size); });
  return key.add(task.memories.to_ulong()).value();
}

Question ask(const auto& task, const Machine& machine, const GpuTimes& on_gpu) {
  const Load& load = machine.load;
  const int threads = cpu_threads(task, machine.cpu);
  const double on_cpu = cpu_seconds(task, machine.cpu);
  // At a full GPU, a call delays the others by as much as they delay it. Where the callers want more cores than there
  // are, a call on the CPU delays them all, since those at the GPU need cores to copy.
  const double beside_others = std::max(on_gpu.alone, load.gpu_seconds + on_gpu.occupancy);
  const auto slowdown = [&](double cores) { return load.callers > 1 ? std::max(1.0, cores / machine.cores) : 1; };
  const double cpu_slowdown = slowdown(load.on_cpu * threads + std::min(load.on_gpu, machine.cores));
  const double most_slowdown = slowdown(load.callers * threads);
  // Hosts differ in speed, and each side fares differently under a limit on its threads, or in a crowd.
  const auto key = [&](Key call) {
    call.add(std::bit_cast<std::uintptr_t>(task.call.host)).add(ordinal(task.call.naming));
    return call.add(threads).add_size(machine.gpu.threads).add(load.callers > 1 ? 1 : 0).value();
  };
  // Short calls say little about long ones.
  constexpr int kOctavesOfAClass = 3;
  return {.kind = key(Key(kind_of(task))),
          .broad_class = key(Key(class_of(task)).add(std::ilogb(1e6 * on_cpu) / kOctavesOfAClass)),
          .modelled = {on_cpu * cpu_slowdown, beside_others},
          .delay = {on_cpu * (most_slowdown - 1), beside_others - on_gpu.alone},
          .callers = load.callers,
          .has_helpers = load.callers == 1 && threads > 1,
          .ranks = machine.ranks};
}

}  // namespace

Question question_for(const gpu::Task& task, const Machine& machine, const GpuTimes& on_gpu) {
  return ask(task, machine, on_gpu);
}

Question question_for(const solvers::Task& task, const Machine& machine, const GpuTimes& on_gpu) {
  return ask(task, machine, on_gpu);
}

}  // namespace gpublas::route
