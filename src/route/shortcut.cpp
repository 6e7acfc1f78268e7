#include "route/shortcut.h"

#include <algorithm>
#include <limits>

#include "core/settings.h"
#include "os/cpu_memory.h"
#include "os/shared_library.h"
#include "route/shared_gpu/reuse.h"
#include "route/through_cpu_memory.h"

namespace gpublas::route {
namespace {

// The limits that hold for calls whose operands have been inspected.
constinit std::atomic<double> inspected_unrouted_below{0};
constinit std::atomic<double> inspected_sampled_below{0};

constinit std::atomic<bool> has_found_driver{false};
constinit std::atomic<unsigned> closings{0};

bool is_driver_loaded() {
  static constinit std::atomic<unsigned long long> loads_searched{0};
  if (has_found_driver || os::Loading::was_cut_short()) return has_found_driver;
  const unsigned long long loads = os::SharedLibrary::loads();
  if (loads == loads_searched) return has_found_driver;
  const auto is_any = [](const os::SharedLibrary& /*library*/) { return true; };
  if (os::SharedLibrary::find_loaded("cuPointerGetAttributes", is_any)) has_found_driver = true;
  loads_searched = loads;
  return has_found_driver;
}

// The driver takes longer to answer than a small call takes to run, and most small arrays need no asking.
bool is_in_device_memory(const std::byte* data) {
  return !os::is_plainly_cpu_memory(data) && shared_gpu::may_ask_driver() &&
         gpu::locate(data).memory == gpu::Memory::device;
}

// `for_each_operand` calls its argument with each array, and whether the call may write it.
Path inspect_operands(double call_weight, auto for_each_operand) {
  const bool is_unrouted = call_weight < inspected_unrouted_below.load(std::memory_order_relaxed);
  const bool is_to_sample = call_weight < inspected_sampled_below.load(std::memory_order_relaxed);
  // A load closes the shortcuts, so the calls that take one need not look for the driver.
  const bool asks_driver = call_weight < kSmallCall && current_mode() == Mode::automatic &&
                           (is_unrouted || is_to_sample ? has_found_driver.load() : is_driver_loaded());
  const bool notes_writes = shared_gpu::has_promises();
  bool has_device_memory = false;
  for_each_operand([&](const Matrix& array, bool is_written) {
    if (notes_writes && is_written) shared_gpu::note_write(array);
    has_device_memory = has_device_memory || (asks_driver && is_in_device_memory(array.data));
  });
  if (has_device_memory) return {.weight = kSmallCall};
  return {call_weight, is_unrouted, is_to_sample};
}

void set(std::atomic<double>& limit, double value) {
  if (limit != value) limit = value;
}

}  // namespace

void update_shortcuts() {
  for (;;) {
    const unsigned closings_before = closings;
    const Mode mode = current_mode();
    const bool is_watching = watches_calls();
    const bool inspects = must_inspect();
    const bool closed = mode == Mode::gpu || is_watching;
    const double limit = closed ? 0 : mode == Mode::cpu ? std::numeric_limits<double>::max() : kSmallCall;
    const bool samples = os::kHasFastThreadLocals && is_watching && settings().log != LogLevel::calls &&
                         mode != Mode::gpu && !settings().reproducible;
    set(unrouted_below, inspects ? 0 : limit);
    // A host's CBLAS may round otherwise than its Fortran routine, which has served the first call.
    set(forwarded_below, inspects || settings().reproducible ? 0 : std::min(limit, kQueuesInHost));
    set(sampled_below, samples && !inspects ? kSmallCall : 0);
    set(inspected_unrouted_below, inspects ? limit : 0);
    set(inspected_sampled_below, samples && inspects ? kSmallCall : 0);
    // Another thread may have changed these and been overwritten.
    if (closings_before == closings && mode == current_mode() && is_watching == watches_calls()) return;
  }
}

void close_shortcuts() noexcept {
  ++closings;
  for (std::atomic<double>* limit :
       {&unrouted_below, &forwarded_below, &sampled_below, &inspected_unrouted_below, &inspected_sampled_below})
    set(*limit, 0);
}

bool must_inspect() { return shared_gpu::has_promises() || (current_mode() == Mode::automatic && is_driver_loaded()); }

Path inspect(const Call& call, double call_weight) {
  return inspect_operands(call_weight, [&](auto visit) {
    for (const Role role : kRoles) {
      if (call.has_array(role) && (role != Role::c || !call.is_reduction()))
        visit(stored_part(call, role), call.writes(role));
    }
  });
}

Path inspect(const SolverFacts& call, double call_weight) {
  return inspect_operands(call_weight, [&](auto visit) {
    for (const Operand& operand : call.operands) {
      if (operand.matrix.bytes() > 0) visit(operand.matrix, !operand.is_constant);
    }
  });
}

}  // namespace gpublas::route
