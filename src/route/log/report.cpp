#include "route/log/report.h"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <thread>

#include "core/message.h"
#include "core/settings.h"
#include "os/process.h"
#include "os/threads.h"
#include "route/log/summary.h"

namespace gpublas::route {
namespace {

// Several machines may share the file, so each appends one line.
void write_json(const Summary& summary) {
  const std::string line = summary.json();
  const os::WritesShielded shielded;
  std::FILE* file = std::fopen(settings().json.data(), "ab");
  const bool is_written = file != nullptr && std::setvbuf(file, nullptr, _IONBF, 0) == 0 &&
                          std::fwrite(line.data(), line.size(), 1, file) == 1;
  if (!is_written) print_line("cannot write the summary to %s: %s", settings().json.data(), std::strerror(errno));
  if (file != nullptr) std::fclose(file);
}

// For the one that has set `is_being_reported`.
void report(Tally& tally, bool says_if_empty) {
  try {
    const Summary summary = Summary::of(tally, Reading::empties);
    if (!summary.is_empty()) {
      settings().json.front() != '\0' ? write_json(summary) : summary.print();
      tally.was_reported = true;
    } else if (says_if_empty && !tally.was_reported.exchange(true)) {
      say_that_no_call_came();
    }
  } catch (const std::bad_alloc&) {
    print_line("there is no memory for the summary");
  }
  tally.is_being_reported = false;
}

// Two such waits fit into the second that Open MPI leaves between SIGTERM and SIGKILL.
bool comes_true_soon(auto condition) {
  constexpr double kMostSeconds = 0.4;
  for (const Stopwatch waiting; !condition(); std::this_thread::sleep_for(std::chrono::milliseconds(5))) {
    if (waiting.seconds() > kMostSeconds) return false;
  }
  return true;
}

}  // namespace

void report_if_last(Tally& tally, bool says_if_empty) {
  const os::CallerShielded shielded;
  tally.note_state_of_gpu();
  // Two that end together may each find the other gone.
  if (tally.leave_as_last() && !tally.is_being_reported.exchange(true)) report(tally, says_if_empty);
}

void report_before_leaving(Tally& tally, bool says_if_empty) {
  const bool is_last = comes_true_soon([&] { return tally.leave_as_last(); });
  if (comes_true_soon([&] { return !tally.is_being_reported.exchange(true); })) report(tally, says_if_empty && is_last);
}

void say_that_no_call_came() {
  print_line(
      "no BLAS call reached gpublas: the program made none, or its BLAS is linked in statically or opened privately");
}

}  // namespace gpublas::route
