#include "route/shared_gpu/reuse.h"

#include <new>

#include "core/once.h"
#include "gpu/reuse/watched_arrays.h"
#include "host/hush.h"
#include "os/process.h"
#include "route/shared_gpu/offer.h"
#include "route/shortcut.h"

namespace gpublas::route::shared_gpu {
namespace {

constinit gpu::Regulars regulars;
// Its copies are on the first channel. It is never destroyed, since calls may come during exit.
constinit std::atomic<gpu::WatchedArrays*> watched_arrays{nullptr};
// Or calls would be priced for copies that they cannot get.
constinit std::atomic<bool> cannot_watch{false};
constinit std::atomic<bool> has_any_promise{false};

using Inputs = ShortList<Matrix, kMostOperands>;

bool is_reusing() { return wants_reuse() && !cannot_watch && why_unusable() == nullptr; }

// Null if memory has run out.
gpu::WatchedArrays* make_watched_arrays() {
  if (gpu::WatchedArrays* known = watched_arrays) return known;
  const bool hears_of_forks = once([] {
    return os::on_fork(nullptr, nullptr, [] {
      if (gpu::WatchedArrays* parents = watched_arrays.exchange(nullptr)) parents->leave_to_parent();
      has_any_promise = false;
    });
  });
  auto* fresh = hears_of_forks ? new (std::nothrow) gpu::WatchedArrays(regulars) : nullptr;
  if (gpu::WatchedArrays* none = nullptr; !watched_arrays.compare_exchange_strong(none, fresh)) delete fresh;
  return watched_arrays;
}

// Null if the system cannot watch pages.
gpu::WatchedArrays* begin_watching() {
  cannot_watch = once([] { return os::WriteWatch::obstacle() != nullptr; });
  return cannot_watch ? nullptr : make_watched_arrays();
}

// Small calls may write to a promised array too.
void note_promises(const Lease& gpus) {
  const bool has_any = !gpus->promises().is_empty();
  if (has_any_promise.exchange(has_any) != has_any) close_shortcuts();
}

// Null unless this call could be served from a kept array.
gpu::WatchedArrays* kept_for(const Lease& gpus) {
  return has_any_promise && gpus.channel() == 0 ? watched_arrays.load() : nullptr;
}

// Without reuse nothing may be watched, and a candidate is taken for a regular.
bool note_input(const Matrix& input) {
  using enum gpu::Regulars::Standing;
  const auto standing = gpu::WatchedArrays::suits(input, resources().grain) ? regulars.note(input) : stranger;
  if (standing != candidate || !wants_reuse()) return standing != stranger;
  gpu::WatchedArrays* arrays = begin_watching();
  return arrays != nullptr && arrays->try_out(input.extent(), current_mode() == Mode::gpu);
}

bool mark_regulars(gpu::Task& task) {
  bool has_any = false;
  for (const Role role : kRoles) {
    const bool is_input = task.call.has_array(role) && !task.call.writes(role) && task.count == 1;
    if (!is_input || task.where[role].memory != gpu::Memory::pageable || !note_input(task.call[role])) continue;
    task.where[role].memory = gpu::Memory::promised;
    has_any = true;
  }
  return has_any;
}

bool examine_solver(solvers::Task& task, bool marks_regulars) {
  const gpu::Executor* known = started_executor();
  bool has_regulars = false;
  const auto has_copy = [&](const Matrix& input, gpu::Memory memory) {
    if (known != nullptr && known->promises().holding(input)) return true;
    const bool is_regular = marks_regulars && memory == gpu::Memory::pageable && note_input(input);
    has_regulars = has_regulars || is_regular;
    return is_regular;
  };
  task.examine(std::cref(has_copy));
  return has_regulars;
}

void vouch_for_regulars(const Lease& gpus, const Inputs& inputs) {
  if (!is_reusing() || gpus.channel() != 0) return;
  Inputs chosen{};
  for (const Matrix& input : inputs) {
    if (gpu::WatchedArrays::suits(input, gpus->resources().grain) && regulars.includes(input.extent()) &&
        !gpus->promises().holding(input))
      chosen.push_back(input);
  }
  if (chosen.begin() == chosen.end()) return;
  gpu::WatchedArrays* arrays = begin_watching();
  if (arrays == nullptr) return;
  // The host has just served the trial, so its threads spin.
  const bool uploads = !std::ranges::all_of(chosen, [&](const Matrix& input) { return arrays->has_copy_of(input); });
  const host::Hush hush(uploads ? gpus->pool().workers() + 1 : 1);
  arrays->vouch_for(*gpus, {chosen.begin(), chosen.end()});
}

}  // namespace

bool hold_copy(const Lease& gpus, const Matrix& bytes, bool is_checked) {
  drop_copy(gpus, bytes.data);
  gpu::WatchedArrays* arrays = is_checked ? make_watched_arrays() : nullptr;
  const bool is_held = is_checked ? arrays != nullptr && arrays->keep(*gpus, bytes) : gpus->promise(bytes);
  note_promises(gpus);
  return is_held;
}

void drop_copy(const Lease& gpus, const void* array) {
  if (gpu::WatchedArrays* arrays = watched_arrays) arrays->stop_keeping(array);
  gpus->release(array);
  note_promises(gpus);
}

bool has_promises() { return has_any_promise; }

void note_write(const Matrix& output) {
  const gpu::Executor* known = may_ask_driver() ? started_executor() : nullptr;
  if (known != nullptr) known->promises().note_write(output.extent());
}

void examine(gpu::Task& task) {
  if (!may_ask_driver()) return;
  gpu::examine(task);
  if (const gpu::Executor* known = started_executor()) known->promises().mark(task);
  if (is_reusing()) mark_regulars(task);
}

void examine(solvers::Task& task) {
  if (may_ask_driver()) examine_solver(task, is_reusing());
}

std::optional<gpu::Task> as_if_reused(gpu::Task task) {
  return !wants_reuse() && mark_regulars(task) ? std::optional(task) : std::nullopt;
}

std::optional<solvers::Task> as_if_reused(solvers::Task task) {
  return !wants_reuse() && examine_solver(task, true) ? std::optional(task) : std::nullopt;
}

Vouching::Vouching(const Lease& gpus, const gpu::Task& task) : executor_(*gpus) {
  Inputs inputs{};
  gpu::WatchedArrays* kept = kept_for(gpus);
  for (const Role role : kRoles) {
    if (kept != nullptr && task.call.has_array(role) && !task.call.writes(role))
      kept->check_kept(executor_, task.usable_extent(role));
    if (task.where[role].memory == gpu::Memory::promised && task.count == 1) inputs.push_back(task.call[role]);
  }
  vouch_for_regulars(gpus, inputs);
}

Vouching::Vouching(const Lease& gpus, const solvers::Task& task) : executor_(*gpus) {
  Inputs inputs{};
  gpu::WatchedArrays* kept = kept_for(gpus);
  for (const Operand& operand : task.facts.operands) {
    if (kept != nullptr && operand.is_constant && operand.matrix.bytes() > 0)
      kept->check_kept(executor_, operand.matrix.extent());
    if (operand.is_constant && operand.element != Element::integer && task.has(gpu::Memory::promised))
      inputs.push_back(operand.matrix);
  }
  vouch_for_regulars(gpus, inputs);
}

void stop_watching_the_rest(const Lease& gpus) {
  if (gpu::WatchedArrays* arrays = watched_arrays; arrays != nullptr && gpus.channel() == 0) arrays->tidy(*gpus);
}

void end_trials() {
  if (gpu::WatchedArrays* arrays = watched_arrays) arrays->end_trials();
}

}  // namespace gpublas::route::shared_gpu
