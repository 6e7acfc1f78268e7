#include "host/gate.h"

#include <chrono>
#include <thread>

#include "core/stopwatch.h"
#include "os/process.h"
#include "os/threads.h"

namespace gpublas::host {
namespace {

constinit std::atomic<bool> retired{false};
constinit std::atomic<int> searches{0};
thread_local int own_closings = 0;

void pause_briefly() {
  const os::CallerShielded shielded;
  std::this_thread::sleep_for(std::chrono::microseconds(20));
}

}  // namespace

class Gatekeeper {
 public:
  static void close(double patience_with_serial_calls) {
    if (++own_closings > 1) return;
    ++ActiveCall::closings;
    if (os::is_single_threaded()) return;
    // Callers have no memory fence, which would double the cost of a small call. The first pause is ample for the
    // mark of one that has just found the gate open to leave its core.
    const os::CallerShielded shielded;
    const Stopwatch waiting;
    do pause_briefly();
    while (calls_of_other_threads(waiting.seconds() < patience_with_serial_calls) > 0 &&
           waiting.seconds() < kPatienceAtGate);
  }

  static void open() {
    if (--own_closings == 0) --ActiveCall::closings;
  }

  // The marks and closings of the parent's other threads would stay for ever.
  static void open_in_child() {
    const Counters::Row* own = Counters::own_row();
    Counters::for_each_row([own](Counters::Row& row) {
      if (&row != own) row[Counters::kActiveCalls] = row[Counters::kSerialCalls] = 0;
    });
    Counters::shared_row()[Counters::kActiveCalls] = ActiveCall::shared_marks;
    searches = 0;
    ActiveCall::closings = --own_closings > 0 || retired ? 1 : 0;
  }

 private:
  // This thread may be inside the host itself, and have come here from a signal handler.
  static Index calls_of_other_threads(bool with_serial_calls) {
    const Counters::Row* own = Counters::own_row();
    Index calls = -ActiveCall::shared_marks;
    Counters::for_each_row([&](const Counters::Row& row) {
      if (&row != own && (with_serial_calls || row[Counters::kSerialCalls] <= 0)) calls += row[Counters::kActiveCalls];
    });
    return calls;
  }
};

void guard_against_fork_and_exit() {
  constexpr double kPatienceWithSerialCalls = 0.02;
  os::on_fork([] { Gatekeeper::close(kPatienceWithSerialCalls); }, Gatekeeper::open, Gatekeeper::open_in_child);
  os::at_exit_among_threads(retire);
}

void retire() {
  // An exit from a library's constructor holds the lock that a search needs.
  constexpr double kPatienceWithSearches = 2;
  retired = true;
  Gatekeeper::close(kPatienceAtGate);
  const os::CallerShielded shielded;
  for (const Stopwatch watch; searches > 0 && watch.seconds() < kPatienceWithSearches;) pause_briefly();
}

Search::Search() { ++searches; }
Search::~Search() { --searches; }
bool Search::admitted() const { return !retired; }

bool ActiveCall::await_opening(const Stopwatch& waiting, double patience) {
  const os::CallerShielded shielded;
  while (!is_open() && !retired && !os::must_work_alone() && own_closings == 0 && waiting.seconds() < patience)
    pause_briefly();
  return is_open();
}

void ActiveCall::mark_shared(int change) {
  shared_marks += change;
  Counters::shared_row()[Counters::kActiveCalls] += change;
}

}  // namespace gpublas::host
