// Runs whole tasks on the devices: plans them within the memory to be had, and accounts for what a failure leaves.
#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "core/settings.h"
#include "core/worker_pool.h"
#include "gpu/engine/job_runner.h"

namespace gpublas::gpu {

struct Outcome {
  enum class Kind : std::uint8_t {
    done,
    no_memory,  // nothing was written
    elsewhere,  // nothing was written: an operand is in GPU memory that none of the devices can use
    declined,   // the inputs are as they were: only the host can give this result
    rejected,   // the inputs are as they were: the result failed a check
    failed,     // the fallback, if there is one, finished the task
    lost,       // the output lay on the device that failed, and is undefined
  };
  Kind kind = Kind::done;
  std::optional<DeviceError> cause{};
};

// A device that has been entered, with all that a solver needs beside it.
struct Loan {
  DeviceState& state;
  WorkerPool& pool;
};

// One thread at a time may use it, apart from resources().
class Executor {
 public:
  using Open = std::function<std::unique_ptr<Device>(int number)>;
  using HeldByGpu = std::map<int, HeldBytes>;

  // Goes without the devices that cannot be opened, and says so, but throws DeviceError if that is all. May throw
  // std::bad_alloc. If it is `reproducible`, plans depend on nothing that is measured.
  Executor(Open open, std::vector<int> numbers, WorkerPool& pool, int threads, MemoryCap cap, bool reproducible = false,
           HeldByGpu held = {});

  // Another on one of its GPUs, with streams and memory of its own, within the same cap. Any thread may call it.
  // Throws as the constructor does.
  [[nodiscard]] std::unique_ptr<Executor> sibling(Open open, int number) const;

  // Of the first GPU, which is all that the router's model knows.
  [[nodiscard]] const Resources& resources() const { return resources_; }
  [[nodiscard]] const std::vector<int>& numbers() const { return numbers_; }
  [[nodiscard]] WorkerPool& pool() const { return *pool_; }
  // False once every device has had an error from which it cannot recover.
  bool works() { return !devices_.empty(); }

  // False also if one has been lost since the last call.
  bool is_reachable() noexcept;
  // Opens all the devices anew. Throws as the constructor does, and then has none.
  void reopen();

  // For copying, the caller's included. A task or a loan brings its own number.
  void use_threads(int count);
  void spare_a_core(bool is_spare);

  // The task must have a planner. Those of its inputs of which all devices hold a copy do not travel.
  Outcome run(Task task, Fallback fallback) noexcept;

  // The first device, for work that is not a schedule. `use` may throw DeviceError or std::bad_alloc; if it returns,
  // the device must be idle.
  Outcome lend(int threads, const std::function<Outcome::Kind(const Loan&)>& use) noexcept;

  // Enters each device in turn. False if there is none, or `use` says so or throws.
  bool for_each_device(const std::function<bool(DeviceState&)>& use) noexcept;
  // As it is, even after a reset; or null.
  DeviceState* device_on(int gpu);
  void let_go_of_copies() noexcept;
  // Whether all the operands that travel would fit on each device at once.
  bool has_room_for(Task task) noexcept;

  void pin(std::byte* memory, Index bytes) noexcept;
  void unpin(std::byte* memory) noexcept;

  // Working memory is what calls leave for later ones. Unused: no call since the last time has needed half of it.
  [[nodiscard]] bool holds_working_memory() const;
  [[nodiscard]] bool has_unused_memory() const;
  void release_working_memory() noexcept;
  void release_unused_memory() noexcept;
  void release_large_memory() noexcept;

 private:
  void mark_copies(Task& task) const;
  static void release_working_memory(DeviceState& state) noexcept;
  void open_devices();
  void add_device(int number, std::list<DeviceState>::iterator before);
  void reopen_after_reset();
  std::vector<DeviceState*> devices_for(const Task& task);
  std::unique_ptr<Schedule> plan_and_allocate(const Task& task, std::vector<DeviceState*>& states);
  // Returns the devices that are beyond use.
  std::list<DeviceState> recover() noexcept;

  // A caller that copies alone must not queue behind other callers' copies.
  WorkerPool no_workers_{0};
  Open open_;
  std::vector<int> numbers_;
  MemoryCap cap_;
  bool reproducible_;
  HeldByGpu held_;
  std::list<DeviceState> devices_;
  Resources resources_;
  WorkerPool& shared_pool_;
  WorkerPool* pool_ = &shared_pool_;
};

}  // namespace gpublas::gpu
