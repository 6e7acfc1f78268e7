// The GPUBLAS_ environment variables, and the launcher's.
#pragma once

#include <array>
#include <climits>
#include <cstdint>
#include <optional>
#include <string_view>

#include "core/precision.h"
#include "core/ranks.h"
#include "os/process.h"

namespace gpublas {

enum class Mode : std::uint8_t { automatic, cpu, gpu };
enum class Start : std::uint8_t { automatic, now };
enum class Reuse : std::uint8_t { off, on, automatic };
enum class LogLevel : std::uint8_t { off, summary, calls };
enum class Simd : std::uint8_t { automatic, avx512, avx2, portable };
enum class Arithmetic : std::uint8_t { automatic, exact, emulated, tf32 };

// CUDA's numbers of the GPUs to use. One may repeat.
struct DeviceList {
  bool all = false;
  bool none = false;
  int count = 0;  // 0, without either: the default
  std::array<int, 32> numbers{};
};

struct MemoryCap {
  Index bytes = INT64_MAX;
  double share = 1;  // of the GPU's memory
  bool chosen = false;

  [[nodiscard]] Index bytes_of(Index total) const;
};

// In seconds.
inline constexpr int kUsualServiceIdle = 90;

// Trivially destructible, so that it still serves calls from static destructors.
struct Settings {
  Mode mode = Mode::automatic;
  Start start = Start::automatic;
  LogLevel log = LogLevel::off;
  Simd simd = Simd::automatic;
  Arithmetic arithmetic = Arithmetic::automatic;
  DeviceList devices{};
  MemoryCap gpu_memory{};
  Ranks ranks{};
  int threads = 0;  // 0: as many as the process may use
  bool service = true;
  std::optional<int> service_idle{};  // seconds
  bool reproducible = false;
  Reuse reuse = Reuse::automatic;
  bool builtin_only = false;
  bool records = false;  // for an ancestor's gpublas_summary()
  // Setuid or the like. Such a program loads neither CUDA nor a BLAS: both have variables that name code to load.
  bool privileged = false;
  std::array<char, os::kLongestPath> cpu_blas{};  // empty: search for one
  std::array<char, os::kLongestPath> json{};      // the file for the summary; empty: stderr

  [[nodiscard]] bool reports_summary() const { return log == LogLevel::summary || json.front() != '\0'; }
};

// Without surrounding blanks. Valid until this thread reads another.
std::string_view variable_text(const char* name);

// For another library's switch: whether it is set to anything but a word for off.
bool is_switched_on(const char* variable);

// Reads the environment now. A bad value gives one line on stderr and leaves the default.
Settings read_settings();

// The same with the mode that the program has set. It says nothing of bad values, and does not count as the first use.
Settings peek_at_settings();

// Whether the environment asks for a summary now. It says nothing of bad values, and does not count as the first use.
bool asks_for_summary();

// The environment as it was at the first use.
const Settings& settings();

// Whether the totals of calls are kept: for the summary at exit, or since the program has asked for them.
bool keeps_totals();
void keep_totals();
// The same, without counting as the first use of the settings.
bool expects_totals();
// For the log or the totals.
bool watches_calls();

// GPUBLAS_MODE, until the program sets another.
Mode current_mode();
void set_mode(Mode mode);

// Likewise GPUBLAS_REUSE. It would let earlier calls decide the bits, so GPUBLAS_REPRODUCIBLE overrules it.
Reuse current_reuse();
void set_reuse(Reuse reuse);

// The least of the affinity mask, the cgroup quota and OMP_NUM_THREADS.
int usable_cpus();
// This rank's share of the CPUs that the process could use at the first call, whatever its threads are limited to.
int own_cpus();
// GPUBLAS_THREADS, or else the least of those two and what the variables of OpenBLAS, oneMKL and BLIS allow.
int configured_threads();

}  // namespace gpublas
