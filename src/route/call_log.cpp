#include "route/call_log.h"

#include <array>
#include <atomic>
#include <cinttypes>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <tuple>

#include "core/counters.h"
#include "core/message.h"
#include "core/settings.h"
#include "gpu/device.h"
#include "host/discovery.h"
#include "host/lapack.h"
#include "os/process.h"
#include "route/shared_gpu/lease.h"

namespace gpublas::route {
namespace {

constexpr std::array<const char*, kPlaces> kPlaceNames{"gpu", "host", "builtin"};
constexpr std::array<const char*, kReasons> kReasonTexts{
    "predicted faster",
    "to time the GPU",
    "GPUBLAS_MODE=gpu",
    "an operand is in GPU memory",
    "GPUBLAS_MODE=cpu",
    "small call",
    "the CPU is predicted faster",
    "to time the CPU",
    "not yet worth starting a GPU",
    "the GPU is starting",
    "enough other processes are using the GPU",
    "not yet worth loading this routine's GPU code",
    "the rounding mode is not to nearest",
    "no GPU path for this call",
    "no usable GPU",
    "no usable cuSOLVER",
    "the workspace is shorter than Netlib asks",
    "the factorisation failed, or a value is not finite or is extreme",
    "the GPU's result failed a check",
    "the GPU is busy with other threads' calls",
    "the program's own kernels are running",
    "too little GPU memory",
    "an operand is in GPU memory that cuBLAS cannot use here",
    "the GPU failed",
};

struct Total {
  std::atomic<Index> calls;
  std::atomic<double> seconds;
  std::atomic<Index> bytes_up, bytes_down;
};
constinit std::array<Total, kRoutines * kPrecisions * kPlaces * kReasons> totals{};
using Rejections = std::array<std::atomic<Index>, solvers::kCheckNames.size()>;
constinit std::array<std::array<Rejections, kPrecisions>, kRoutines> rejections{};
constinit std::atomic<bool> any_call{false};

// What the summary says of the libraries, each line once.
struct Remark {
  const char* what;
  Symbol name;
  const char* path;
  std::atomic<Remark*> next{nullptr};
};
constinit std::atomic<Remark*> first_remark{nullptr};

void remark(const char* what, const Symbol& name, const char* path) {
  std::unique_ptr<Remark> fresh;
  for (std::atomic<Remark*>* place = &first_remark;;) {
    if (Remark* known = *place) {
      if (known->what == what && known->name == name && known->path == path) return;
      place = &known->next;
      continue;
    }
    if (!fresh) fresh.reset(new (std::nothrow) Remark{what, name, path});
    if (Remark* none = nullptr; !fresh || place->compare_exchange_strong(none, fresh.get())) break;
  }
  std::ignore = fresh.release();
}

void remark_on_host(const CallHead& call) {
  const host::HostBlas& blas = host::host_of(call);
  const Naming names = blas.is_callers_own() ? blas.names() : call.naming;
  if (!is_lapack(call.routine)) return remark("host BLAS for names like", symbol_in(names, "dgemm_"), blas.path());
  if (const char* path = host::lapack_path(call))
    remark("host LAPACK for names like", symbol_in(names, "dgetrf_"), path);
}

Total& total(Routine routine, Precision precision, Place place, Reason reason) {
  const std::size_t name = ordinal(routine) * kPrecisions + ordinal(precision);
  return totals[(name * kPlaces + ordinal(place)) * kReasons + ordinal(reason)];
}

double megabytes(Index bytes) { return static_cast<double>(bytes) / 1e6; }

void print_routine(Routine routine, Precision precision) {
  for (std::size_t place = 0; place < kPlaces; ++place) {
    for (std::size_t reason = 0; reason < kReasons; ++reason) {
      const Total& row = total(routine, precision, static_cast<Place>(place), static_cast<Reason>(reason));
      if (row.calls == 0) continue;
      print_line("%-9s %-8s %10" PRId64 " %12.6f %10.1f %10.1f  %s", routine_name(routine, precision),
                 kPlaceNames[place], row.calls.load(), row.seconds.load(), megabytes(row.bytes_up),
                 megabytes(row.bytes_down), kReasonTexts[reason]);
    }
  }
}

void print_rejections(Routine routine, Precision precision) {
  for (std::size_t check = 0; const std::atomic<Index>& times : rejections[ordinal(routine)][ordinal(precision)]) {
    if (times > 0)
      print_line("%s: results from the GPU that failed the check of %s, and were replaced: %" PRId64,
                 routine_name(routine, precision), solvers::kCheckNames[check], times.load());
    ++check;
  }
}

void print_summary() {
  print_line("%-9s %-8s %10s %12s %10s %10s  %s", "routine", "ran on", "calls", "seconds", "MB up", "MB down", "why");
  for_each_routine(print_routine);
  for_each_routine(print_rejections);
  for (const Remark* line = first_remark; line != nullptr; line = line->next)
    print_line("%s %s: %s", line->what, line->name.data(), line->path != nullptr ? line->path : "none");
  if (shared_gpu::started()) {
    print_line("GPU: %.1f MB up, %.1f MB down", megabytes(Counters::total(GPUBLAS_BYTES_UPLOADED)),
               megabytes(Counters::total(GPUBLAS_BYTES_DOWNLOADED)));
  } else {
    const char* why = shared_gpu::why_unusable();
    print_line("GPU: %s", why != nullptr ? why : "not started");
  }
}

// A forked child reports its own calls only.
void forget_totals() {
  for (Total& row : totals) {
    if (row.calls == 0) continue;
    row.calls = row.bytes_up = row.bytes_down = 0;
    row.seconds = 0;
  }
  for_each_routine([](Routine routine, Precision precision) {
    for (std::atomic<Index>& times : rejections[ordinal(routine)][ordinal(precision)]) times = 0;
  });
}

void summarise_at_exit() {
  static std::atomic_flag registered;
  if (registered.test_and_set()) return;
  os::at_exit(print_summary);
  os::on_fork(nullptr, nullptr, forget_totals);
}

// `gpublas run --log` names the process that it becomes. The others, such as a script's helpers, stay silent.
[[gnu::destructor]] void say_if_unused() {
  const char* watched = os::environment("GPUBLAS_WATCHED_PROCESS");
  if (watched == nullptr || std::strtol(watched, nullptr, 10) != os::process_id()) return;
  if (!any_call)
    print_line(
        "no BLAS call of this process reached gpublas: it made none, or its BLAS is linked in statically or opened "
        "privately");
}

// A part of a line, which needs no allocation.
class Text {
 public:
  [[GPUBLAS_PRINTF(2, 3)]] void add(const char* format, ...) {
    const std::size_t length = std::strlen(letters_.data());
    va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(letters_.data() + length, letters_.size() - length, format, arguments);
    va_end(arguments);
  }
  void add_size(std::string_view name, Index size) {
    add(" %.*s=%" PRId64, static_cast<int>(name.size()), name.data(), size);
  }
  [[nodiscard]] const char* c_str() const { return letters_.data(); }

 private:
  std::array<char, 320> letters_{};
};

Text sizes_of(const Call& call) {
  Text text;
  if (call.routine == Routine::gemm) text.add(" %c%c", "NTCR"[ordinal(call.op_a)], "NTCR"[ordinal(call.op_b)]);
  const bool is_output = level(call.routine) == 3 || call.traits_of(Role::c).is_matrix;
  const Matrix& shown = is_output ? call.c : call.a;
  if (level(call.routine) > 1) text.add_size("m", shown.rows);
  text.add_size("n", shown.cols);
  if (level(call.routine) == 3) text.add_size("k", call.depth());
  return text;
}

Text sizes_of(const SolverCall& call) {
  Text text;
  for (int position = 0; const Parameter& parameter : call.parameters()) {
    if (parameter.kind == Parameter::Kind::size) text.add_size(parameter.name, call.integer(position));
    ++position;
  }
  return text;
}

void print_call(const CallHead& call, Text sizes, const Served& served) {
  const Reason reason = served.result.reason;
  const solvers::Report& checks = served.result.checks;
  if (served.calls > 1) sizes.add_size("batch", served.calls);
  Text why;
  why.add("%s", kReasonTexts[ordinal(reason)]);
  if (reason == Reason::no_gpu && shared_gpu::why_unusable() != nullptr) why.add(": %s", shared_gpu::why_unusable());
  if (reason == Reason::no_solver) why.add(": %s", gpu::open_solver(call.routine, call.precision));
  for (std::size_t check = 0; check < checks.rejections.size(); ++check) {
    if (checks.rejections[check] > 0) why.add("; rejected for %s", solvers::kCheckNames[check]);
  }
  if (served.place == Place::gpu && checks.closest > 0)
    why.add("; errors at %.1f%% of their limit", 100 * checks.closest);
  print_line("%s%s: %s, %.3f ms (%s)", routine_name(call.routine, call.precision), sizes.c_str(),
             kPlaceNames[ordinal(served.place)], served.seconds * 1e3, why.c_str());
}

void add_to_summary(const CallHead& call, const Served& served) {
  summarise_at_exit();
  if (served.place != Place::gpu || is_lapack(call.routine)) remark_on_host(call);
  Total& row = total(call.routine, call.precision, served.place, served.result.reason);
  row.calls += served.calls;
  row.seconds += served.seconds;
  row.bytes_up += served.result.bytes_up;
  row.bytes_down += served.result.bytes_down;
  for (std::size_t check = 0; const int times : served.result.checks.rejections) {
    if (times > 0) rejections[ordinal(call.routine)][ordinal(call.precision)][check] += times;
    ++check;
  }
}

void log_any(const auto& call, const Served& served) {
  any_call = true;
  if (settings().log == LogLevel::calls) return print_call(call.head(), sizes_of(call), served);
  add_to_summary(call.head(), served);
}

}  // namespace

void log_passed_through(const char* name, const host::HostBlas& library) {
  constexpr const char* kWhat = "calling convention unknown, so passed through untouched:";
  any_call = true;
  if (settings().log == LogLevel::calls) return print_line("%s %s: %s", kWhat, name, library.path());
  if (settings().log == LogLevel::off) return;
  summarise_at_exit();
  remark(kWhat, symbol_in(Naming::plain, name), library.path());
}

void log_call(const Call& call, const Served& served) { log_any(call, served); }
void log_call(const SolverCall& call, const Served& served) { log_any(call, served); }

}  // namespace gpublas::route
