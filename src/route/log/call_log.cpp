#include "route/log/call_log.h"

#include <cinttypes>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "core/message.h"
#include "core/settings.h"
#include "host/discovery.h"
#include "host/gate.h"
#include "host/lapack.h"
#include "route/log/report.h"
#include "route/log/words.h"
#include "route/shared_gpu/warm_up.h"

namespace gpublas::route {
namespace {

constinit std::atomic<bool> any_call{false};
thread_local int calls_under_way = 0;
// By calls within the program's present one, whose row gets them.
thread_local Index inner_bytes_up = 0, inner_bytes_down = 0;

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
  std::array<char, 960> letters_{};
};

Text operations_of(const Call& call) {
  Text text;
  if (call.routine == Routine::gemm) text.add(" %c%c", "NTCR"[ordinal(call.op_a)], "NTCR"[ordinal(call.op_b)]);
  return text;
}

Text operations_of(const SolverCall& /*call*/) { return {}; }

Text sizes_of(const auto& call) {
  Text text = operations_of(call);
  for (const Sizes sizes(call); const auto& [name, value] : sizes.all()) text.add_size(name, value);
  return text;
}

// Null for native arithmetic.
const char* arithmetic_of(const CallHead& call, const Served& served) {
  if (served.place != Place::gpu) return nullptr;
  if (served.result.is_emulated) return is_double(call.precision) ? kEmulatedWords : kSplitWords;
  const bool may_round = !is_lapack(call.routine) && level(call.routine) == 3 && !is_double(call.precision);
  return may_round && settings().arithmetic == Arithmetic::tf32 ? "TF32" : nullptr;
}

void print_call(const CallHead& call, Text sizes, const Served& served) {
  const Reason reason = served.result.reason;
  const solvers::Report& checks = served.result.checks;
  if (served.calls > 1) sizes.add_size("batch", served.calls);
  Text why;
  why.add("%s", kReasonWords[ordinal(reason)].text);
  if (reason == Reason::no_gpu && shared_gpu::why_unusable() != nullptr) why.add(": %s", shared_gpu::why_unusable());
  if (reason == Reason::no_solver) why.add(": %s", shared_gpu::why_no_solver(call.routine, call.precision));
  for (std::size_t check = 0; check < checks.rejections.size(); ++check) {
    if (checks.rejections[check] > 0) why.add("; rejected for %s", solvers::kCheckNames[check]);
  }
  if (const char* arithmetic = arithmetic_of(call, served)) why.add("; %s", arithmetic);
  if (served.place == Place::gpu && checks.closest > 0)
    why.add("; errors at %.1f%% of their limit", 100 * checks.closest);
  print_line("%s%s: %s, %.3f ms (%s)", routine_name(call.routine, call.precision), sizes.c_str(),
             kPlaceNames[ordinal(served.place)], served.seconds * 1e3, why.c_str());
}

// Null unless a summary is kept.
Tally* tally_for_call() {
  if (!any_call) any_call = true;
  Tally* tally = keeps_totals() ? Tally::open() : nullptr;
  if (tally != nullptr) tally->sign_in();
  return tally;
}

void remark(Tally& tally, const char* what, const char* name, const char* path) {
  Text line;
  line.add("%s %s: %s", what, name, path != nullptr ? path : "none");
  tally.remark(line.c_str());
}

void remark_on_host(Tally& tally, const CallHead& call) {
  thread_local std::array<std::pair<const host::HostBlas*, Naming>, 4> remarked{};
  const host::HostBlas& blas = host::host_of(call);
  const std::pair key(&blas, call.naming);
  auto& last = remarked[(is_lapack(call.routine) ? 2 : 0) + (is_ilp64(call.naming) ? 1 : 0)];
  if (std::exchange(last, key) == key) return;
  const Naming names = blas.is_callers_own() ? blas.names() : call.naming;
  if (!is_lapack(call.routine))
    return remark(tally, "host BLAS for names like", symbol_in(names, "dgemm_").data(), blas.path());
  if (const char* path = host::lapack_path(call))
    remark(tally, "host LAPACK for names like", symbol_in(names, "dgetrf_").data(), path);
}

// No call that takes less than a round trip to a GPU can gain there, and Level 1 cannot repay moving its data.
bool is_within_reach(const Served& served, bool is_level_1) {
  constexpr double kRoundTrip = 1e-4;
  const Reason reason = served.result.reason;
  return served.place == Place::gpu ||
         (!is_level_1 && reason != Reason::small && reason != Reason::no_gpu_path && served.seconds > kRoundTrip);
}

void add_to_row(Tally& tally, Tally::Total& row, const Served& served, bool is_level_1) {
  row.calls += served.calls;
  row.seconds += served.seconds;
  if (inner_bytes_up != 0) row.bytes_up += std::exchange(inner_bytes_up, 0);
  if (inner_bytes_down != 0) row.bytes_down += std::exchange(inner_bytes_down, 0);
  tally.add_call(served.seconds, is_within_reach(served, is_level_1));
}

void add_to_summary(Tally& tally, const CallHead& call, const Sizes& sizes, const Served& served) {
  if (served.place != Place::gpu || is_lapack(call.routine)) remark_on_host(tally, call);
  if (const char* arithmetic = arithmetic_of(call, served))
    remark(tally, "arithmetic on the GPU for", routine_name(call.routine, call.precision), arithmetic);
  if (served.result.reason == Reason::no_gpu) tally.note_state_of_gpu();
  inner_bytes_up += served.result.bytes_up;
  inner_bytes_down += served.result.bytes_down;
  const std::size_t name = number_of_name(call.routine, call.precision);
  if (!is_inner_call()) {
    Tally::Total& row = tally.total(name, served.place, served.result.reason);
    add_to_row(tally, row, served, !is_lapack(call.routine) && level(call.routine) == 1);
    row.typical.add(sizes, served.seconds);
  }
  for (std::size_t check = 0; const int times : served.result.checks.rejections) {
    if (times > 0) tally.rejections[name][check] += times;
    ++check;
  }
}

void log_any(const auto& call, const Served& served) {
  if (Tally* tally = tally_for_call()) add_to_summary(*tally, call.head(), Sizes(call), served);
  if (settings().log == LogLevel::calls) print_call(call.head(), sizes_of(call), served);
}

// At most about one call in 32 of those so far, and of irregular length, or a loop could fall into step with it.
std::int16_t next_countdown(Index calls_so_far) {
  constexpr Index kLongest = 2048;
  thread_local std::uint32_t random = 1;
  random = random * 1664525 + 1013904223;
  return static_cast<std::int16_t>((random >> 12) % (1 + std::min(calls_so_far / 32, kLongest)));
}

// `gpublas run --log calls` names the process that it becomes. The others, such as a script's helpers, stay silent.
bool is_watched() {
  const char* watched = os::environment("GPUBLAS_WATCHED_PROCESS");
  return watched != nullptr && std::strtol(watched, nullptr, 10) == os::process_id();
}

[[gnu::destructor]] void report_at_exit() {
  if (Tally* tally = Tally::opened()) report_if_last(*tally, false);
  if (!any_call && is_watched()) say_that_no_call_came();
}

}  // namespace

void log_call(const Call& call, const Served& served) { log_any(call, served); }
void log_call(const SolverCall& call, const Served& served) { log_any(call, served); }

void log_sample(const CallHead& call, const Sizes& sizes, double call_weight, Place place, double seconds) {
  Tally* tally = tally_for_call();
  if (tally == nullptr || is_inner_call()) return;
  Served served{1, place, {Reason::small}, seconds};
  Sampler* sampler = tally->sampler_of_this_thread();
  if (sampler != nullptr && place == Place::host) {
    const std::size_t name = number_of_name(call.routine, call.precision);
    Sampler::Countdown& countdown = sampler->countdown(name, call_weight);
    const int untimed = std::max(countdown.from - countdown.left, 0);
    // A call that was interrupted must not speak for the others.
    const double each = std::min(seconds, 1e-6 + 1e-8 * call_weight);
    served.calls += untimed;
    served.seconds += untimed * each;
    countdown.seconds_each = static_cast<float>(each);
    countdown.from = countdown.left = next_countdown(countdown.calls += served.calls);
  }
  if (!InsideCall::is_under_way()) tally->catch_up();
  add_to_summary(*tally, call, sizes, served);
}

InsideCall::InsideCall() {
  if (!keeps_totals()) return;
  tally_ = tally_for_call();
  if (tally_ != nullptr && calls_under_way++ == 0) tally_->enter();
}

InsideCall::~InsideCall() {
  if (tally_ != nullptr && --calls_under_way == 0) tally_->leave();
}

bool InsideCall::is_under_way() { return calls_under_way > 0 || host::ActiveCall::is_under_way(); }

void log_other_routine(std::size_t number, double seconds) {
  if (Tally* tally = tally_for_call())
    add_to_row(*tally, tally->others[number], {1, Place::host, {Reason::cpu_faster}, seconds}, false);
}

void log_passed_through(const char* name, const char* library) {
  constexpr const char* kWhat = "calling convention unknown, so passed through untouched:";
  if (Tally* tally = tally_for_call()) remark(*tally, kWhat, name, library);
  if (settings().log == LogLevel::calls) print_line("%s %s: %s", kWhat, name, library);
}

}  // namespace gpublas::route
