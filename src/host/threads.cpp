#include "host/threads.h"

#include <algorithm>
#include <atomic>
#include <new>

#include "host/gate.h"

namespace gpublas::host {
namespace {

struct Names {
  const char *get, *set;
};
// A dispatcher has the others' names too, so it comes first.
constexpr std::array<Names, 5> kThreadFunctions{{{"flexiblas_get_num_threads", "flexiblas_set_num_threads"},
                                                 {"lbt_get_num_threads", "lbt_set_num_threads"},
                                                 {"openblas_get_num_threads", "openblas_set_num_threads"},
                                                 {"MKL_Get_Max_Threads", "MKL_Set_Num_Threads"},
                                                 {"bli_thread_get_num_threads", "bli_thread_set_num_threads"}}};

// One library may stand here under several names. The oldest entry, which is last, knows its true number.
struct Enrolled {
  ThreadControl control;
  std::atomic<int> before_limit{0};  // 0 while there is none
  Enrolled* older;
};
constinit std::atomic<Enrolled*> newest{nullptr};
constinit std::atomic<int> limit_in_force{0};

bool has_sequential_mkl() {
  return std::ranges::any_of(os::kSequentialMkl,
                             [](const char* name) { return os::SharedLibrary::open_if_loaded(name).has_value(); });
}

}  // namespace

ThreadControl::ThreadControl(const os::SharedLibrary& library, Naming names) {
  const auto find = [&](const char* name) {
    void* address = library.symbol(symbol_in(names, name).data());
    return address != nullptr ? address : library.symbol(name);
  };
  for (const auto [get, set] : kThreadFunctions) {
    if (get_ != nullptr) break;
    get_ = reinterpret_cast<int (*)()>(find(get));
    set_ = reinterpret_cast<void (*)(std::int64_t)>(find(set));
  }
  if (find("MKL_Get_Max_Threads") != nullptr) is_serial_ = has_sequential_mkl();
  auto* openblas_threading = reinterpret_cast<int (*)()>(find("openblas_get_parallel"));
  if (openblas_threading == nullptr) return;
  constexpr int kNone = 0, kOpenMp = 2;
  is_serial_ = openblas_threading() == kNone;
  void* from_openmp = openblas_threading() == kOpenMp ? library.symbol("omp_get_max_threads") : nullptr;
  if (from_openmp != nullptr) get_ = reinterpret_cast<int (*)()>(from_openmp);
}

// BLIS says -1 until it is given a number.
int ThreadControl::count() const { return get_ != nullptr ? std::max(get_(), 1) : 0; }
int ThreadControl::limit() const { return get_ != nullptr && !is_serial_ ? std::max(get_(), 0) : 0; }

void ThreadControl::enrol() const {
  auto* entry = get_ != nullptr && set_ != nullptr ? new (std::nothrow) Enrolled{*this, 0, newest} : nullptr;
  if (entry == nullptr) return;
  while (!newest.compare_exchange_weak(entry->older, entry)) continue;
  if (const int count = limit_in_force; count > 0) limit_threads(count);
}

void limit_threads(int count) {
  limit_in_force = count;
  call_when_open([count] {
    Enrolled* const first = newest;
    for (Enrolled* entry = first; entry != nullptr && count > 0; entry = entry->older) {
      if (entry->before_limit == 0) entry->before_limit = entry->control.count();
    }
    for (Enrolled* entry = first; entry != nullptr; entry = entry->older) {
      const int before = count > 0 ? entry->before_limit.load() : entry->before_limit.exchange(0);
      if (before > 0) entry->control.set_(count > 0 ? std::min(count, before) : before);
    }
  });
}

}  // namespace gpublas::host
