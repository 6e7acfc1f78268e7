// The types, names and inline functions that differ by operating system.
#pragma once

#ifdef _WIN32
#include "os/windows/native.h"
#else
#include "os/linux/native.h"
#endif
