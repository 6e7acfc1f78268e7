// A job's summary is printed by a process that outlives the job, however that ends.
#pragma once

namespace gpublas::cli {

// Exit statuses, as a shell has them.
inline constexpr int kNotFound = 127, kNotExecutable = 126;

// Returns in a child, which is to become the program. This process passes signals on to it, waits for it, prints the
// summary, and ends as the child did.
void fork_and_report();

}  // namespace gpublas::cli
