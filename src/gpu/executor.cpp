#include "gpu/executor.h"

#include <algorithm>
#include <new>
#include <utility>

#include "core/message.h"
#include "gpu/planners/planner.h"

namespace gpublas::gpu {
namespace {

// The link is full long before this many threads copy.
constexpr int kMostThreads = 32;

// False if the device failed, or CPU memory ran out.
template <class Action>
bool attempt(DeviceState& state, Action action) noexcept {
  try {
    const Entered entered(state.device());
    action(state.device());
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

// The program's kernels may still be writing the operands. Managed memory moves far faster in bulk than on faults.
void await_operands(const Task& task, Device& device) {
  const Entered entered(device);
  device.await_program();
  for (const Role role : kRoles) {
    if (task.where[role].memory == Memory::managed && task.count == 1) device.prefetch(task.call[role]);
  }
}

}  // namespace

Executor::Executor(Open open, std::vector<int> numbers, WorkerPool& pool, int threads, MemoryCap cap, bool reproducible,
                   HeldByGpu held)
    : open_(std::move(open)),
      numbers_(std::move(numbers)),
      cap_(cap),
      reproducible_(reproducible),
      held_(std::move(held)),
      shared_pool_(pool) {
  for (const int number : numbers_) held_.try_emplace(number, std::make_shared<Holdings>());
  open_devices();
  const DeviceState& first = devices_.front();
  resources_ = {first.rates(), first.grain(), std::min(threads, kMostThreads), first.allowance()};
  use_threads(resources_.threads);
  if (!reproducible) return;
  resources_.rates.link = Rates().link;
  resources_.threads = kTypicalThreads;
}

std::unique_ptr<Executor> Executor::sibling(Open open, int number) const {
  auto other =
      std::make_unique<Executor>(std::move(open), std::vector{number}, shared_pool_, 1, cap_, reproducible_, held_);
  other->resources_.threads = resources_.threads;
  // Its own measurement of the link may have competed with other transfers.
  other->resources_.rates = resources_.rates;
  return other;
}

void Executor::open_devices() {
  std::optional<DeviceError> first_error;
  for (const int number : numbers_) {
    try {
      add_device(number, devices_.end());
    } catch (const DeviceLost&) {
      throw;
    } catch (const DeviceError& error) {
      if (!first_error) first_error = error;
      if (numbers_.size() > 1) warn_about_gpu("going without GPU %d: %s", number, error.what());
    }
  }
  if (devices_.empty()) throw first_error.value_or(DeviceError("no GPU"));
}

bool Executor::is_reachable() noexcept {
  return works() && std::ranges::all_of(devices_, [](DeviceState& state) { return attempt(state, [](Device&) {}); });
}

void Executor::reopen() try {
  devices_.clear();
  open_devices();
} catch (...) {
  devices_.clear();
  throw;
}

void Executor::use_threads(int count) {
  pool_ = count > 1 ? &shared_pool_ : &no_workers_;
  if (count > 1) shared_pool_.limit(std::min(count, kMostThreads) - 1);
}

void Executor::spare_a_core(bool is_spare) {
  for (DeviceState& state : devices_) state.device().spare_a_core(is_spare);
}

Outcome Executor::run(Task task, Fallback fallback) noexcept {
  std::list<DeviceState> broken;  // the runner refers to them
  std::unique_ptr<Schedule> schedule;
  std::optional<JobRunner> runner;
  const auto finish_on_cpu = [&](const DeviceError& cause) -> Outcome {
    broken = recover();
    if (runner && !runner->finish_on_cpu(fallback)) return {Outcome::Kind::lost, cause};
    if (runner) schedule->conclude();
    for (Index i = 0; !runner && i < task.count; ++i) fallback(task.at(i));
    return {Outcome::Kind::failed, cause};
  };
  try {
    reopen_after_reset();
    mark_copies(task);
    use_threads(task.threads);
    std::vector<DeviceState*> states = devices_for(task);
    if (states.empty()) return {Outcome::Kind::elsewhere};
    schedule = plan_and_allocate(task, states);
    if (!schedule) return {Outcome::Kind::no_memory};
    if (task.shares_gpu_memory()) await_operands(task, states.front()->device());
    runner.emplace(*schedule, *pool_, states);
    runner->run();
    schedule->conclude();
    return {Outcome::Kind::done};
  } catch (const DeviceError& error) {
    return finish_on_cpu(error);
  } catch (const std::bad_alloc&) {
    return runner ? finish_on_cpu(DeviceError("CPU memory ran out")) : Outcome{Outcome::Kind::no_memory};
  }
}

Outcome Executor::lend(int threads, const std::function<Outcome::Kind(const Loan&)>& use) noexcept {
  try {
    reopen_after_reset();
    if (!works()) return {Outcome::Kind::elsewhere};
    use_threads(threads);
    const Entered entered(devices_.front().device());
    return {use({devices_.front(), *pool_})};
  } catch (const DeviceError& error) {
    recover();
    return {Outcome::Kind::failed, error};
  } catch (const std::bad_alloc&) {
    recover();
    return {Outcome::Kind::no_memory};
  }
}

bool Executor::for_each_device(const std::function<bool(DeviceState&)>& use) noexcept try {
  reopen_after_reset();
  return works() && std::ranges::all_of(devices_, [&](DeviceState& state) {
           const Entered entered(state.device());
           return use(state);
         });
} catch (const std::exception&) {
  recover();
  return false;
}

DeviceState* Executor::device_on(int gpu) {
  const auto found = std::ranges::find(devices_, gpu, &DeviceState::number);
  return found != devices_.end() ? &*found : nullptr;
}

void Executor::let_go_of_copies() noexcept {
  for (DeviceState& state : devices_) state.let_go_of_copies();
}

void Executor::mark_copies(Task& task) const {
  const bool has_any = !devices_.empty() && devices_.front().holds_copies();
  for (const Role role : kRoles) {
    if (task.where[role].memory == Memory::cached) task.where[role] = {};
    if (!has_any || !task.travels(role) || task.call.writes(role)) continue;
    const Range extent = task.usable_extent(role);
    const auto has_copy = [&](const DeviceState& state) {
      return state.copy_of(extent, task.call[role].ld) != nullptr;
    };
    if (std::ranges::all_of(devices_, has_copy)) task.where[role] = {Memory::cached};
  }
}

bool Executor::has_room_for(Task task) noexcept {
  mark_copies(task);
  Index bytes = 0;
  for (const Role role : kRoles) bytes += task.travels(role) ? task.call[role].bytes() * task.count : 0;
  return for_each_device([=](const DeviceState& state) { return state.has_room_for(bytes); });
}

void Executor::pin(std::byte* memory, Index bytes) noexcept {
  try {
    reopen_after_reset();
  } catch (const std::exception&) {
    return;
  }
  if (works()) attempt(devices_.front(), [&](Device& device) { device.pin(memory, bytes); });
}

void Executor::unpin(std::byte* memory) noexcept {
  if (works()) attempt(devices_.front(), [&](Device& device) { device.unpin(memory); });
}

void Executor::release_working_memory() noexcept {
  for (DeviceState& state : devices_) release_working_memory(state);
}

void Executor::release_large_memory() noexcept {
  for (DeviceState& state : devices_) attempt(state, [&](Device& /*device*/) { state.release_large_memory(); });
}

void Executor::release_unused_memory() noexcept {
  for (DeviceState& state : devices_) {
    if (!state.take_use()) release_working_memory(state);
  }
}

bool Executor::holds_working_memory() const { return std::ranges::any_of(devices_, &DeviceState::holds_memory); }

bool Executor::has_unused_memory() const { return !std::ranges::all_of(devices_, &DeviceState::is_used); }

// A device that has been reset is not opened again for this: the program may mean to leave the GPU alone.
void Executor::release_working_memory(DeviceState& state) noexcept {
  if (!state.holds_memory()) return;
  if (!attempt(state, [&](Device& /*device*/) { state.release_memory(); })) state.forget_memory();
}

void Executor::add_device(int number, std::list<DeviceState>::iterator before) {
  devices_.emplace(before, open_(number), number, static_cast<int>(std::ranges::count(numbers_, number)), cap_,
                   held_.at(number));
}

void Executor::reopen_after_reset() {
  for (auto state = devices_.begin(); state != devices_.end();) {
    try {
      const Entered entered(state->device());
      ++state;
    } catch (const DeviceReset&) {
      const int number = state->number();
      state = devices_.erase(state);
      add_device(number, state);
    }
  }
}

// Operands in the program's own GPU memory are used by one device, where they lie.
std::vector<DeviceState*> Executor::devices_for(const Task& task) {
  std::vector<DeviceState*> chosen;
  for (DeviceState& state : devices_) {
    const auto is_at_hand = [&](const Location& where) {
      return where.memory != Memory::device || where.gpu == state.number();
    };
    if (std::ranges::all_of(task.where.values, is_at_hand)) chosen.push_back(&state);
    if (!chosen.empty() && task.shares_gpu_memory()) break;
  }
  return chosen;
}

// Leaves in `states` those that take part. One that is short of memory sits out, unless all are.
std::unique_ptr<Schedule> Executor::plan_and_allocate(const Task& task, std::vector<DeviceState*>& states) {
  const Planner& planner = *planner_for(task);
  Resources resources = resources_;
  if (!reproducible_) resources.threads = std::min(resources.threads, task.threads);
  resources.devices = static_cast<int>(states.size());
  // Devices that were opened at different times may differ in their staging memory.
  resources.grain =
      std::ranges::min(states, {}, [](const DeviceState* state) { return state->grain().staging_bytes; })->grain();
  resources.memory = std::ranges::max(states, {}, &DeviceState::allowance)->allowance();
  while (const std::optional<Layout> layout = planner.layout(task, resources)) {
    std::unique_ptr<Schedule> schedule = planner.schedule(task, *layout, resources);
    std::vector<DeviceState*> ready;
    Index most_available = 0;
    for (DeviceState* state : states) {
      if (std::ssize(ready) == std::min<Index>(layout->devices, schedule->jobs())) break;
      const Entered entered(state->device());
      if (state->reserve(layout->bytes())) {
        ready.push_back(state);
      } else {
        most_available = std::max(most_available, state->available());
      }
    }
    if (!ready.empty()) {
      states = std::move(ready);
      return schedule;
    }
    if (reproducible_)
      warn_about_gpu(
          "too little GPU memory is free for GPUBLAS_REPRODUCIBLE, so bits may differ; lower GPUBLAS_GPU_MEMORY");
    resources.memory = most_available < layout->bytes() ? most_available : layout->bytes() / 2;
  }
  return nullptr;
}

// Queued work must end before its buffers are used again. A device that cannot end it has a sticky error.
std::list<DeviceState> Executor::recover() noexcept {
  std::list<DeviceState> broken;
  for (auto next = devices_.begin(); next != devices_.end();) {
    const auto state = next++;
    const bool sound = attempt(*state, [&](Device& device) {
      device.drain();
      state->release_memory();
    });
    if (!sound) broken.splice(broken.end(), devices_, state);
  }
  return broken;
}

}  // namespace gpublas::gpu
