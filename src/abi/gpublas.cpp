#include <algorithm>
#include <string_view>

#include "abi/public.h"
#include "core/counters.h"
#include "cpu/parallel.h"
#include "host/discovery.h"

const char* gpublas_version() { return GPUBLAS_VERSION; }

void gpublas_version_(char* text, size_t length) {
  std::fill_n(text, length, ' ');
  std::string_view(GPUBLAS_VERSION).copy(text, length);
}

uint64_t gpublas_counter(gpublas_counter_id id) { return static_cast<uint64_t>(gpublas::Counters::total(id)); }

void gpublas_set_num_threads(int count) {
  gpublas::cpu::limit_threads(count);
  gpublas::host::host_blas().set_threads(gpublas::cpu::most_threads());
}

int gpublas_get_num_threads() { return gpublas::cpu::most_threads(); }
