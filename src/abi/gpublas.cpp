#include "abi/public.h"
#include "core/counters.h"

const char* gpublas_version() { return GPUBLAS_VERSION; }

uint64_t gpublas_counter(gpublas_counter_id id) { return static_cast<uint64_t>(gpublas::Counters::total(id)); }
