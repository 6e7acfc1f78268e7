// The process, its threads and the machine.
#include <windows.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <exception>

#include "os/code.h"
#include "os/gpu_devices.h"
#include "os/machine.h"
#include "os/process.h"
#include "os/shared_library.h"
#include "os/threads.h"

namespace gpublas::os {
namespace {

// Our threads outlive a FreeLibrary.
[[gnu::constructor]] void stay_loaded() {
  HMODULE self = nullptr;
  GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                     reinterpret_cast<const char*>(&stay_loaded), &self);
}

}  // namespace

// Not getenv(): our C runtime need not be the program's, and would miss what that has set.
const char* environment(const char* name) {
  thread_local std::array<char, 1 << 15> value;
  return GetEnvironmentVariableA(name, value.data(), DWORD{value.size()}) > 0 ? value.data() : nullptr;
}

bool is_privileged() { return false; }
long process_id() { return static_cast<long>(GetCurrentProcessId()); }
long thread_id() { return static_cast<long>(GetCurrentThreadId()); }

std::vector<std::string> program_paths() { return {SharedLibrary::loaded_paths().at(0)}; }

bool is_running(long process) { return process == process_id(); }
SharedMemory share_in_job(const char* /*name*/, std::size_t bytes, Joins /*joins*/) {
  return {allocate_pages(bytes), SharedMemory::made};
}

// Windows commits memory as it is allocated, so a copy that was kept would count against the program's limit.
bool limits_mappings() { return true; }
void free_lazily(void* /*memory*/, std::size_t /*bytes*/) {}

void* map_page(void* address) { return VirtualAlloc(address, 1, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE); }
void unmap_page(void* page) { VirtualFree(page, 0, MEM_RELEASE); }

bool has_nvidia_device() { return SharedLibrary::open(kCudaDriver).has_value(); }
std::string forbidden_nvidia_devices() { return {}; }

bool on_fork(Handler /*before*/, Handler /*in_parent*/, Handler /*in_child*/) { return true; }
void at_exit(Handler handler) { std::atexit(handler); }
void at_exit_among_threads(Handler /*handler*/) {}
void at_exit_of_main_thread(Handler /*handler*/) {}

std::vector<Thread> start_threads(int count, const std::function<void(int)>& serve) noexcept {
  std::vector<Thread> threads;
  try {
    threads.reserve(count > 0 ? count : 0);
    for (int i = 0; i < count && RtlDllShutdownInProgress() == 0; ++i) {
      const std::optional<Thread> thread = Thread::start([serve, i] { serve(i); }, kStackBytes);
      if (!thread) break;
      threads.push_back(*thread);
    }
  } catch (const std::exception&) {
    return threads;
  }
  return threads;
}

WritesShielded::WritesShielded() = default;
WritesShielded::~WritesShielded() = default;

bool is_single_threaded() { return false; }

// The C++ library's waiting has static destructors, which would meet our killed threads at exit.
void sleep_while(Word& word, std::uint32_t value) {
  while (word == value) WaitOnAddress(&word, &value, sizeof value, INFINITE);
}
void wake_sleepers(Word& word) { WakeByAddressAll(&word); }

CallerShielded::CallerShielded() : state_(_mm_getcsr()) { _mm_setcsr(state_ | _MM_MASK_MASK); }
CallerShielded::~CallerShielded() { _mm_setcsr(state_); }

int online_cpus() { return static_cast<int>(GetActiveProcessorCount(ALL_PROCESSOR_GROUPS)); }

// The mask is empty for a process that spans several groups of 64.
int allowed_cpus() {
  DWORD_PTR own = 0, all = 0;
  GetProcessAffinityMask(GetCurrentProcess(), &own, &all);
  return own != 0 ? std::popcount(own) : online_cpus();
}

int cpus_of_launcher(const char* /*variable*/) { return online_cpus(); }
int cpus_of_this_thread() { return allowed_cpus(); }
void remember_cpus() {}
std::size_t spare_address_space() { return SIZE_MAX; }

std::size_t spare_memory() {
  MEMORYSTATUSEX status{};
  status.dwLength = sizeof status;
  return GlobalMemoryStatusEx(&status) != 0 ? status.ullAvailPhys : SIZE_MAX;
}

std::size_t cache_bytes() {
  DWORD bytes = 0;
  GetLogicalProcessorInformation(nullptr, &bytes);
  using Part = SYSTEM_LOGICAL_PROCESSOR_INFORMATION;
  const std::unique_ptr<Part[]> parts(new (std::nothrow) Part[bytes / sizeof(Part)]);
  if (!parts || GetLogicalProcessorInformation(parts.get(), &bytes) == 0) return 0;
  for (std::size_t i = 0; i < bytes / sizeof(Part); ++i) {
    if (parts[i].Relationship == RelationCache && parts[i].Cache.Level == 2) return parts[i].Cache.Size;
  }
  return 0;
}

std::size_t in_whole_pages(std::size_t bytes) { return (bytes + kPage - 1) / kPage * kPage; }
void* allocate_pages(std::size_t bytes) {
  return VirtualAlloc(nullptr, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}
void free_pages(void* memory) { VirtualFree(memory, 0, MEM_RELEASE); }

std::uint32_t* variable_set_by(const void* /*function*/, std::initializer_list<std::uint32_t> /*values*/) {
  return nullptr;
}

bool is_untouched(const void* /*address*/) { return false; }
void prefer_huge_pages(std::uintptr_t /*begin*/, std::uintptr_t /*end*/, std::size_t /*more_bytes*/) {}
void populate(std::uintptr_t /*begin*/, std::uintptr_t /*end*/) {}

}  // namespace gpublas::os
