// The processes that led to this one, and those beside it.
#pragma once

#include <sys/types.h>

#include <functional>

namespace gpublas::os {

// The nearest that `accept` takes, or 0.
pid_t find_ancestor(const std::function<bool(pid_t)>& accept);

// The same among the children of this process's parent.
pid_t find_sibling(const std::function<bool(pid_t)>& accept);

// Whether the process was started with this variable. False if we may not look.
bool had_variable(pid_t process, const char* name);

}  // namespace gpublas::os
