// The C library holds locks that a forked child inherits and can never take. Our uses of those keep forks out.
#pragma once

#include <mutex>

namespace gpublas::os {

// A fork waits for it. Hold it briefly, and take no other lock of ours meanwhile.
std::mutex& fork_lock();

}  // namespace gpublas::os
