#include "route/shared_gpu/reuse.h"

#include <new>

#include "core/once.h"
#include "gpu/planners/planner.h"
#include "gpu/reuse/copies.h"
#include "host/idle_threads.h"
#include "os/process.h"
#include "route/crowd.h"
#include "route/shared_gpu/offer.h"
#include "route/shortcut.h"

namespace gpublas::route::shared_gpu {
namespace {

// It is never destroyed, since calls may come during exit.
constinit std::atomic<gpu::Copies*> known_copies{nullptr};
constinit std::atomic<bool> has_any_promise{false};

using Inputs = ShortList<gpu::Input, kMostOperands>;

void leave_copies_to_parent() {
  // It stays within reach, or a leak checker would report it.
  static constinit std::atomic<gpu::Copies*> parents{nullptr};
  if (gpu::Copies* copies = known_copies.exchange(nullptr)) {
    copies->leave_to_parent();
    parents = copies;
  }
  has_any_promise = false;
}

bool child_leaves_copies() {
  return once([] { return os::on_fork(nullptr, nullptr, leave_copies_to_parent); });
}

// A handler that is registered later misses a fork that is already under way.
[[gnu::constructor]] void register_copies_for_forks() { child_leaves_copies(); }

// Null if memory has run out.
gpu::Copies* make_copies() {
  if (gpu::Copies* known = known_copies) return known;
  if (!child_leaves_copies()) return nullptr;
  auto* fresh = new (std::nothrow) gpu::Copies;
  if (gpu::Copies* none = nullptr; !known_copies.compare_exchange_strong(none, fresh)) delete fresh;
  return known_copies;
}

template <os::Pins Pins>
const char* system_obstacle() {
  return once([] {
    const os::CallerShielded shielded;
    return os::WriteWatch::system_obstacle(Pins);
  });
}

std::optional<gpu::ReuseRules> reuse_rules(const gpu::Resources& gpus) {
  const Reuse reuse = current_reuse();
  if (reuse == Reuse::off || why_unusable() != nullptr || !is_gpu_present()) return std::nullopt;
  // A smaller input is sent in about the time that it takes to check.
  const Index least_bytes = gpus.grain.step_bytes / 8;
  return gpu::ReuseRules{reuse == Reuse::on ? os::Pins::counted : os::Pins::possible, current_mode() == Mode::gpu,
                         least_bytes, std::max(crowd::size(), 1)};
}

// Says which of a call's inputs it may be priced without.
class Marker {
 public:
  // Where the arithmetic hides the upload a copy saves next to nothing, and making it stops the two from overlapping.
  Marker(double flops, Precision precision, double input_bytes)
      : gpus_(resources()),
        rules_(reuse_rules(gpus_)),
        may_gain_(flops / gpus_.rates.flops(precision) < input_bytes / gpus_.rates.link) {}

  [[nodiscard]] bool is_reused(const Matrix& input, Band band) const {
    if (!rules_ || !rules_->admit(input) || why_no_reuse(current_reuse()) != nullptr) return false;
    gpu::Copies* copies = make_copies();
    return copies != nullptr && copies->is_reused(input, band, *rules_, may_gain_);
  }

 private:
  gpu::Resources gpus_;
  std::optional<gpu::ReuseRules> rules_;
  bool may_gain_;
};

gpu::Copies* with_named_copies() {
  gpu::Copies* copies = known_copies;
  return copies != nullptr && copies->has_named() ? copies : nullptr;
}

bool is_input_in_cpu_memory(const gpu::Task& task, Role role) {
  return task.call.has_array(role) && !task.call.writes(role) && task.where[role].memory <= gpu::Memory::cached;
}

// Small calls may write to a promised array too.
void note_promises(const gpu::Copies& copies) {
  const bool has_any = copies.has_promises();
  if (has_any_promise.exchange(has_any) != has_any) close_shortcuts();
}

void sweep_until_done(gpu::Copies& copies) {
  while (const std::optional<double> pause = copies.sweep())
    std::this_thread::sleep_for(std::chrono::duration<double>(*pause));
}

// Says whether that took more than a check.
bool hold(gpu::Copies& copies, const Lease& gpus, const Inputs& inputs, bool may_reuse, double gain) {
  // The host has served the calls so far, so its threads may still spin.
  std::optional<host::IdleThreadsAsleep> asleep;
  const auto stop_spinning = [&](Index bytes) {
    if (!asleep && static_cast<double>(bytes) > gpu::kBytesThatWake) asleep.emplace(gpus->pool().workers() + 1);
  };
  const bool took_more = copies.hold(*gpus, {.inputs = {inputs.begin(), inputs.end()},
                                             .reuse = may_reuse ? reuse_rules(resources()) : std::nullopt,
                                             .gain = gain,
                                             .before_upload = std::cref(stop_spinning)});
  if (!copies.needs_sweeper()) return took_more;
  const std::vector<os::Thread> started = os::start_threads(1, [own = &copies](int) { sweep_until_done(*own); });
  started.empty() ? copies.decline_sweeping() : started.front().detach();
  return took_more;
}

}  // namespace

const char* why_no_reuse(Reuse reuse) {
  if (reuse == Reuse::off) return nullptr;
  return reuse == Reuse::on ? system_obstacle<os::Pins::counted>() : system_obstacle<os::Pins::possible>();
}

bool add_copy(const Lease& gpus, const Matrix& bytes, bool is_checked) {
  gpu::Copies* copies = make_copies();
  if (copies == nullptr) return false;
  const bool is_held = copies->add_named(*gpus, bytes.extent(), is_checked);
  note_promises(*copies);
  return is_held;
}

void remove_copy(const Lease& gpus, const void* array) {
  gpu::Copies* copies = known_copies;
  if (copies == nullptr) return;
  copies->remove_named(*gpus, array);
  note_promises(*copies);
}

bool has_promises() { return has_any_promise; }

void note_write(const Matrix& output) {
  if (gpu::Copies* copies = may_ask_driver() ? with_named_copies() : nullptr) copies->note_write(output.extent());
}

void examine(gpu::Task& task) {
  if (!may_ask_driver()) return;
  gpu::examine(task);
  // Band and packed matrices are among these, and do not fill their rectangles.
  if (gpu::planner_for(task) == nullptr) return;
  const Call& call = task.call;
  const Marker marker(call.flops(), call.precision, call.bytes_touched(Role::a) + call.bytes_touched(Role::b));
  const gpu::Copies* named = with_named_copies();
  for (const Role role : kRoles) {
    if (!is_input_in_cpu_memory(task, role)) continue;
    // One array that is both inputs has come only once.
    const bool is_again = role == Role::b && call.has_array(Role::a) && call.b.extent() == call.a.extent();
    const bool may_reuse = task.count == 1 && task.where[role].memory == gpu::Memory::pageable;
    if ((named != nullptr && named->is_named(task.usable_extent(role), call[role].element_size)) ||
        (may_reuse && (is_again ? task.where[Role::a].memory == gpu::Memory::cached
                                : marker.is_reused(call[role], call.band(role)))))
      task.where[role] = {gpu::Memory::cached};
  }
}

void examine(solvers::Task& task) {
  if (!may_ask_driver()) return;
  const Marker marker(task.flops(), task.call.precision, task.touched_bytes);
  const gpu::Copies* named = with_named_copies();
  const auto has_copy = [&](const Operand& input, gpu::Memory memory) {
    return (named != nullptr && named->is_named(input.matrix.extent(), input.matrix.element_size)) ||
           (memory == gpu::Memory::pageable && marker.is_reused(input.matrix, input.read));
  };
  task.examine(std::cref(has_copy));
}

HeldCopies::HeldCopies(const Lease& gpus, const gpu::Task& task, double gain) : executor_(*gpus) {
  gpu::Copies* copies = known_copies;
  if (copies == nullptr) return;
  if (task.has(gpu::Memory::cached)) {
    Inputs inputs{};
    for (const Role role : kRoles) {
      if (task.where[role].memory == gpu::Memory::cached)
        inputs.push_back({{task.call[role], task.call.band(role)}, task.usable_extent(role)});
    }
    made_copy_ = hold(*copies, gpus, inputs, task.count == 1, gain);
  }
  // A BLAS call would make do with what is left, but slowly.
  if (copies->holds_working_memory() && !executor_.has_room_for(task)) release_reused_copies(gpus);
}

HeldCopies::HeldCopies(const Lease& gpus, const solvers::Task& task, double gain) : executor_(*gpus) {
  gpu::Copies* copies = known_copies;
  if (copies == nullptr || !task.has(gpu::Memory::cached)) return;
  Inputs inputs{};
  for (const Operand& operand : task.facts.operands) {
    if (operand.is_constant && operand.is_read())
      inputs.push_back({{operand.matrix, operand.read}, operand.matrix.extent()});
  }
  made_copy_ = hold(*copies, gpus, inputs, true, gain);
}

bool copies_hold_working_memory() {
  const gpu::Copies* copies = known_copies;
  return copies != nullptr && copies->holds_working_memory();
}

void drop_reused_copies() {
  const os::CallerShielded shielded;
  if (gpu::Copies* copies = os::must_work_alone() ? nullptr : known_copies.load()) copies->drop_reused();
}

bool release_dropped_copies(const Lease& gpus) {
  return copies_hold_working_memory() && known_copies.load()->release_memory(*gpus);
}

bool release_reused_copies(const Lease& gpus) {
  drop_reused_copies();
  return release_dropped_copies(gpus);
}

}  // namespace gpublas::route::shared_gpu
