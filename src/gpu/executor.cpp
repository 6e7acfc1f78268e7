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

// False if the device failed, or the host's memory ran out.
template <class Action>
bool attempt(Station& station, Action action) noexcept {
  try {
    const Entered entered(station.device());
    action(station.device());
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

// False if no amount would do.
bool ask_for_workspace(Task& task, Device& device) {
  const auto ask = planner_for(task)->workspace;
  if (ask == nullptr) return true;
  const Entered entered(device);
  const std::optional<Index> bytes = ask(task, device);
  task.workspace = bytes.value_or(0);
  return bytes.has_value();
}

void send_copy(const Matrix& bytes, std::byte* copy, Station& station, WorkerPool& pool) {
  Plan plan;
  plan.upload({.host = bytes, .tile = plan.add_buffer(Matrix::of_bytes(copy, bytes.rows))});
  Pipeline pipeline(station, pool, plan, {}, {.up = static_cast<double>(bytes.rows)});
  try {
    while (!pipeline.finished()) {
      if (!pipeline.advance()) pass_time(pool);
    }
  } catch (...) {
    pipeline.finish_copies();
    throw;
  }
}

}  // namespace

Executor::Executor(Open open, std::vector<int> numbers, int threads, MemoryCap cap, bool reproducible)
    : open_(std::move(open)), numbers_(std::move(numbers)), cap_(cap), reproducible_(reproducible) {
  std::optional<DeviceError> first_error;
  for (const int number : numbers_) {
    try {
      open_station(number, stations_.end());
    } catch (const DeviceError& error) {
      if (!first_error) first_error = error;
      if (numbers_.size() > 1) warn_about_gpu("going without GPU %d: %s", number, error.what());
    }
  }
  if (stations_.empty()) throw first_error.value_or(DeviceError("no GPU"));
  const Station& first = stations_.front();
  resources_ = {first.rates(), first.grain(), std::min(threads, kMostThreads), first.allowance()};
  pool_ = std::make_unique<WorkerPool>(resources_.threads - 1);
  if (!reproducible) return;
  resources_.rates.link = Rates().link;
  resources_.threads = kTypicalThreads;
}

Outcome Executor::run(Task task, Fallback fallback) noexcept {
  std::list<Station> broken;  // the crew refers to them
  std::unique_ptr<Schedule> schedule;
  std::optional<Crew> crew;
  const auto finish_on_cpu = [&](const DeviceError& cause) -> Outcome {
    broken = recover();
    if (crew && !crew->finish_on_cpu(fallback)) return {Outcome::Kind::lost, cause};
    if (crew) schedule->conclude();
    for (Index i = 0; !crew && i < task.count; ++i) fallback(task.at(i));
    return {Outcome::Kind::failed, cause};
  };
  try {
    reopen_after_reset();
    promises_.mark(task);
    pool_->limit(task.threads - 1);
    std::vector<Station*> stations = stations_for(task);
    if (stations.empty()) return {Outcome::Kind::elsewhere};
    if (ask_for_workspace(task, stations.front()->device())) schedule = plan_and_allocate(task, stations);
    if (!schedule) return {Outcome::Kind::no_memory};
    if (task.shares_gpu_memory()) await_operands(task, stations.front()->device());
    crew.emplace(*schedule, *pool_, stations);
    crew->run();
    schedule->conclude();
    return {schedule->has_declined() ? Outcome::Kind::declined : Outcome::Kind::done};
  } catch (const DeviceError& error) {
    return finish_on_cpu(error);
  } catch (const std::bad_alloc&) {
    return crew ? finish_on_cpu(DeviceError("the host's memory ran out")) : Outcome{Outcome::Kind::no_memory};
  }
}

bool Executor::promise(const Matrix& bytes) noexcept {
  try {
    reopen_after_reset();
    release(bytes.data);
    const auto has_copy = [&](Station& station) {
      const Entered entered(station.device());
      std::byte* copy = station.add_copy(bytes.extent());
      if (copy != nullptr) send_copy(bytes, copy, station, *pool_);
      return copy != nullptr;
    };
    if (works() && std::ranges::all_of(stations_, has_copy)) {
      promises_.add(bytes.extent());
      return true;
    }
  } catch (const std::exception&) {
    recover();
  }
  remove_copies(bytes.extent());
  return false;
}

void Executor::release(const void* array) noexcept {
  if (const std::optional<Range> addresses = promises_.take(reinterpret_cast<std::intptr_t>(array)))
    remove_copies(*addresses);
}

void Executor::pin(std::byte* memory, Index bytes) noexcept {
  try {
    reopen_after_reset();
  } catch (const std::exception&) {
    return;
  }
  if (works()) attempt(stations_.front(), [&](Device& device) { device.pin(memory, bytes); });
}

void Executor::unpin(std::byte* memory) noexcept {
  if (works()) attempt(stations_.front(), [&](Device& device) { device.unpin(memory); });
}

void Executor::release_working_memory() noexcept {
  for (Station& station : stations_) release_working_memory(station);
}

void Executor::release_unused_memory() noexcept {
  for (Station& station : stations_) {
    if (!station.take_use()) release_working_memory(station);
  }
}

bool Executor::holds_working_memory() const {
  return std::ranges::any_of(stations_, [](const Station& station) { return station.memory() != nullptr; });
}

bool Executor::has_unused_memory() const {
  return std::ranges::any_of(stations_, [](const Station& station) { return !station.is_used(); });
}

// A device that has been reset is not opened again for this: the program may mean to leave the GPU alone.
void Executor::release_working_memory(Station& station) noexcept {
  if (station.memory() == nullptr) return;
  if (!attempt(station, [&](Device& /*device*/) { station.release_memory(); })) station.forget_memory();
}

void Executor::open_station(int number, std::list<Station>::iterator before) {
  stations_.emplace(before, open_(number), number, static_cast<int>(std::ranges::count(numbers_, number)), cap_);
}

// A reset takes a device's copies with it, and a promised array is on all the devices or on none.
void Executor::reopen_after_reset() {
  for (auto station = stations_.begin(); station != stations_.end();) {
    try {
      const Entered entered(station->device());
      ++station;
    } catch (const DeviceReset&) {
      const int number = station->number();
      station = stations_.erase(station);
      while (const std::optional<Range> addresses = promises_.take()) remove_copies(*addresses);
      open_station(number, station);
    }
  }
}

// Operands in the program's own GPU memory are used by one device, where they lie.
std::vector<Station*> Executor::stations_for(const Task& task) {
  std::vector<Station*> chosen;
  for (Station& station : stations_) {
    const auto is_at_hand = [&](const Location& where) {
      return where.memory != Memory::device || where.gpu == station.number();
    };
    if (std::ranges::all_of(task.where.values, is_at_hand)) chosen.push_back(&station);
    if (!chosen.empty() && task.shares_gpu_memory()) break;
  }
  return chosen;
}

// Leaves in `stations` those that take part. One that is short of memory sits out, unless all are.
std::unique_ptr<Schedule> Executor::plan_and_allocate(const Task& task, std::vector<Station*>& stations) {
  const Planner& planner = *planner_for(task);
  Resources resources = resources_;
  if (!reproducible_) resources.threads = std::min(resources.threads, task.threads);
  resources.devices = static_cast<int>(stations.size());
  resources.memory = std::ranges::max(stations, {}, &Station::allowance)->allowance();
  while (const std::optional<Layout> layout = planner.layout(task, resources)) {
    std::unique_ptr<Schedule> schedule = planner.schedule(task, *layout, resources);
    std::vector<Station*> ready;
    Index most_available = 0;
    for (Station* station : stations) {
      if (std::ssize(ready) == std::min<Index>(layout->devices, schedule->jobs())) break;
      const Entered entered(station->device());
      if (station->reserve(layout->bytes())) {
        ready.push_back(station);
      } else {
        most_available = std::max(most_available, station->available());
      }
    }
    if (!ready.empty()) {
      stations = std::move(ready);
      return schedule;
    }
    if (reproducible_)
      warn_about_gpu(
          "too little GPU memory is free for GPUBLAS_REPRODUCIBLE, so bits may differ; lower GPUBLAS_GPU_MEMORY");
    resources.memory = most_available < layout->bytes() ? most_available : layout->bytes() / 2;
  }
  return nullptr;
}

void Executor::remove_copies(Range addresses) noexcept {
  for (Station& station : stations_) attempt(station, [&](Device& /*device*/) { station.remove_copy(addresses); });
}

// Queued work must end before its buffers are used again. A device that cannot end it has a sticky error.
std::list<Station> Executor::recover() noexcept {
  std::list<Station> broken;
  for (auto next = stations_.begin(); next != stations_.end();) {
    const auto station = next++;
    const bool sound = attempt(*station, [&](Device& device) {
      device.drain();
      station->release_memory();
    });
    if (!sound) broken.splice(broken.end(), stations_, station);
  }
  return broken;
}

}  // namespace gpublas::gpu
