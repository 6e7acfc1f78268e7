#include "route/shared_gpu/seat.h"

#include <atomic>
#include <cstdio>

#include "core/settings.h"
#include "core/stopwatch.h"
#include "os/process.h"
#include "os/threads.h"

namespace gpublas::route::shared_gpu::seat {
namespace {

constexpr double kPause = 0.25;

constinit std::atomic<int> seats_before{0};
constinit std::atomic<bool> is_seated{false};
constinit std::atomic<bool> has_met_rival{false};
// It guards those below.
constinit std::atomic_flag is_looking;
constinit std::optional<os::ExclusiveName> own_seat;
constinit Stopwatch::Moment refused_at{Stopwatch::long_ago()};
constinit Stopwatch::Moment applied_at{Stopwatch::long_ago()};
constinit bool is_first_applicant = false;

// A forked child is its parent's rival.
[[gnu::constructor]] void apply_anew_in_child() {
  os::on_fork(nullptr, nullptr, [] {
    is_first_applicant = false;
    applied_at = Stopwatch::long_ago();
  });
}

int seats() {
  constexpr int kUsualSeats = 16;
  return std::max(kUsualSeats, settings().ranks.count);
}

// Processes that are shown different GPUs do not meet.
std::optional<os::ExclusiveName> take_name(const char* kind, int number) {
  std::size_t gpus = 0;
  for (const char* variable : {"CUDA_VISIBLE_DEVICES", "GPUBLAS_DEVICES"})
    gpus = 31 * gpus + std::hash<std::string_view>()(variable_text(variable));
  std::array<char, 64> name{};
  std::snprintf(name.data(), name.size(), "gpublas-%zx-%s-%d", gpus, kind, number);
  return os::ExclusiveName::take(name.data());
}

void look(const std::function<bool(int)>& accepts) {
  if (Stopwatch(refused_at).seconds() < kPause) return;
  const os::CallerShielded shielded;
  int number = 0;
  while (number < seats() && !(own_seat = take_name("seat", number))) ++number;
  seats_before = number;
  is_seated = own_seat && accepts(number);
  if (is_seated) return;
  if (own_seat) own_seat->give_up();
  refused_at = Stopwatch().start();
}

// Two names suffice: the first to apply keeps one, and sees the other taken by any that came later.
bool finds_rival() {
  const os::CallerShielded shielded;
  is_first_applicant = is_first_applicant || take_name("applicant", 0);
  const std::optional<os::ExclusiveName> second = take_name("applicant", 1);
  if (is_first_applicant && second) second->give_up();
  return !is_first_applicant || !second;
}

}  // namespace

bool has_rivals() {
  if (has_met_rival || is_looking.test_and_set()) return has_met_rival;
  if (Stopwatch(applied_at).seconds() >= kPause) {
    has_met_rival = finds_rival();
    applied_at = Stopwatch().start();
  }
  is_looking.clear();
  return has_met_rival;
}

int others() { return std::min(seats_before.load(), seats() - 1); }
bool are_all_taken() { return seats_before == seats(); }

bool take(const std::function<bool(int)>& accepts) {
  if (is_seated || is_looking.test_and_set()) return is_seated;
  if (!is_seated) look(accepts);
  is_looking.clear();
  return is_seated;
}

double share_of_memory() { return is_seated ? 1.0 / (1 + seats_before) : 1; }

void give_up() {
  const os::CallerShielded shielded;
  if (is_seated.exchange(false) && own_seat) own_seat->give_up();
}

}  // namespace gpublas::route::shared_gpu::seat
