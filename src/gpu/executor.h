// Runs whole tasks on the devices: plans them within the memory to be had, and accounts for what a failure leaves.
#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/settings.h"
#include "core/worker_pool.h"
#include "gpu/engine/job_runner.h"
#include "gpu/promises.h"

namespace gpublas::gpu {

struct Outcome {
  enum class Kind : std::uint8_t {
    done,
    no_memory,  // nothing was written
    elsewhere,  // nothing was written: an operand is in GPU memory that none of the devices can use
    declined,   // nothing was written: the result is one that only the CPU can give
    rejected,   // nothing was written: the result failed a check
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
  const Promises& promises;
};

// One thread at a time may use it, apart from resources() and promises().
class Executor {
 public:
  using Open = std::function<std::unique_ptr<Device>(int number)>;
  using HeldByGpu = std::map<int, HeldBytes>;

  // Goes without the devices that cannot be opened, and says so, but throws DeviceError if that is all. May throw
  // std::bad_alloc. If it is `reproducible`, plans depend on nothing that is measured.
  Executor(Open open, std::vector<int> numbers, WorkerPool& pool, int threads, MemoryCap cap, bool reproducible = false,
           HeldByGpu held = {});

  // Another on one of its GPUs, with streams and memory of its own, within the same cap. It has no promises. Any thread
  // may call it. Throws as the constructor does.
  [[nodiscard]] std::unique_ptr<Executor> sibling(Open open, int number) const;

  [[nodiscard]] const Resources& resources() const { return resources_; }
  [[nodiscard]] const Promises& promises() const { return promises_; }
  [[nodiscard]] const std::vector<int>& numbers() const { return numbers_; }
  [[nodiscard]] WorkerPool& pool() const { return *pool_; }
  // False once every device has had an error from which it cannot recover.
  bool works() { return !devices_.empty(); }

  // False also if one has been lost since the last call.
  bool is_reachable() noexcept;
  // Opens all the devices anew, and copies the promised arrays to them. Throws as the constructor does, and then has
  // none.
  void reopen();

  // For copying, the caller's included. A task or a loan brings its own number.
  void use_threads(int count);
  void spare_a_core(bool is_spare);

  // The task must have a planner.
  Outcome run(Task task, Fallback fallback) noexcept;

  // The first device, for work that is not a schedule. `use` may throw DeviceError or std::bad_alloc; if it returns,
  // the device must be idle.
  Outcome lend(int threads, const std::function<Outcome::Kind(const Loan&)>& use) noexcept;

  // Copies the array to every device, or to none. It replaces any promise that begins at the same address.
  bool promise(const Matrix& bytes) noexcept;
  void release(const void* array) noexcept;

  // A spare copy is working memory: it goes when it is unused, or its room is needed. It serves only for an input that
  // is vouched for, which then counts as promised until end_vouching(). `parts` are its bytes, in order.
  bool add_spare(Range addresses, std::span<const Matrix> parts) noexcept;
  [[nodiscard]] bool has_spare(Range addresses) const;
  void remove_spare(Range addresses) noexcept;
  void vouch_for(const Matrix& input) noexcept;
  void end_vouching() noexcept;
  // Of those that are not vouched for, the oldest. False if there is none.
  bool give_up_a_spare() noexcept;

  void pin(std::byte* memory, Index bytes) noexcept;
  void unpin(std::byte* memory) noexcept;

  // Working memory is what calls leave for later ones. Unused: no call since the last time has needed half of it.
  [[nodiscard]] bool holds_working_memory() const;
  [[nodiscard]] bool has_unused_memory() const;
  void release_working_memory() noexcept;
  void release_unused_memory() noexcept;
  // Spare copies stay.
  void release_large_memory() noexcept;

 private:
  struct Spare {
    Range addresses;
    bool is_used = true;
    std::vector<Index> vouched_at{};
  };

  bool add_copies(Range addresses, std::span<const Matrix> parts);
  void remove_spares_if(auto is_to_go) noexcept;
  void make_room(const Task& task, std::span<DeviceState* const> states);
  static void release_working_memory(DeviceState& state) noexcept;
  void open_devices();
  void add_device(int number, std::list<DeviceState>::iterator before);
  void reopen_after_reset();
  std::vector<DeviceState*> devices_for(const Task& task);
  std::unique_ptr<Schedule> plan_and_allocate(const Task& task, std::vector<DeviceState*>& states);
  void remove_copies(Range addresses) noexcept;
  // Returns the devices that are beyond use.
  std::list<DeviceState> recover() noexcept;

  Open open_;
  std::vector<int> numbers_;
  MemoryCap cap_;
  bool reproducible_;
  HeldByGpu held_;
  std::list<DeviceState> devices_;
  Resources resources_;
  Promises promises_;
  std::vector<Spare> spares_;  // they overlap neither each other nor a promise
  WorkerPool& shared_pool_;
  // A caller that copies alone must not queue behind other callers' copies.
  WorkerPool no_workers_{0};
  WorkerPool* pool_ = &shared_pool_;
};

}  // namespace gpublas::gpu
