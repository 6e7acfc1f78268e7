#include "core/settings.h"

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cstdlib>
#include <initializer_list>
#include <string_view>

#include "core/message.h"
#include "core/once.h"
#include "os/machine.h"
#include "os/threads.h"

namespace gpublas {
namespace {

constexpr int kMostThreads = 4096;
constexpr double kLeastMemory = 1 << 20;
constexpr double kMostMemory = 0x1p62;

std::string_view trim(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

// Not tolower(): in a Turkish locale that does not map I to i.
char lower(char letter) { return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter; }

bool is_word(std::string_view text, std::string_view word) { return std::ranges::equal(text, word, {}, lower); }

// `words` are in the order of the enumerators.
template <class Enum>
bool parse_choice(std::string_view text, std::initializer_list<std::string_view> words, Enum& choice) {
  const auto* found = std::ranges::find_if(words, [&](std::string_view word) { return is_word(text, word); });
  if (found == words.end()) return false;
  choice = static_cast<Enum>(found - words.begin());
  return true;
}

bool parse_switch(std::string_view text, bool& on) {
  int word = 0;
  if (!parse_choice(text, {"off", "on", "0", "1", "no", "yes", "false", "true"}, word)) return false;
  on = word % 2 == 1;
  return true;
}

bool parse_whole_number(std::string_view text, int least, int most, int& result) {
  int number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || end != text.end() || number < least || number > most) return false;
  result = number;
  return true;
}

// Commas or spaces part the numbers.
bool parse_devices(std::string_view text, DeviceList& devices) {
  DeviceList list{.all = is_word(text, "all"), .none = is_word(text, "none") || text == "-1"};
  while (!list.all && !list.none && !text.empty()) {
    const std::string_view word = text.substr(0, text.find_first_of(", \t"));
    if (list.count == std::ssize(list.numbers) || !parse_whole_number(word, 0, INT_MAX, list.numbers[list.count]))
      return false;
    ++list.count;
    text = trim(text.substr(word.size()));
    if (text.starts_with(',')) text = trim(text.substr(1));
  }
  devices = list;
  return true;
}

// Bytes in one `unit`, or 0 if it is no unit.
double unit_bytes(std::string_view unit) {
  if (unit.empty() || is_word(unit, "b")) return 1;
  const std::size_t power = std::string_view("kmgt").find(lower(unit.front()));
  const std::string_view rest = unit.substr(1);
  if (power == std::string_view::npos || !(rest.empty() || is_word(rest, "b") || is_word(rest, "ib"))) return 0;
  return static_cast<double>(Index{1} << (10 * (power + 1)));
}

bool parse_memory(std::string_view text, MemoryCap& cap) {
  // The first digit rules out "nan" and "inf", whose comparison would trap in programs that ask for traps.
  if (text.front() != '.' && (text.front() < '0' || text.front() > '9')) return false;
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, std::chars_format::fixed);
  if (error != std::errc{} || number > kMostMemory) return false;
  const std::string_view unit = trim({end, text.end()});
  if (unit == "%") {
    if (number <= 0 || number > 100) return false;
    cap = {.share = number / 100, .chosen = true};
    return true;
  }
  const double bytes = number * unit_bytes(unit);
  if (bytes < kLeastMemory) return false;
  cap = {.bytes = static_cast<Index>(std::min(bytes, kMostMemory)), .chosen = true};
  return true;
}

bool parse_cpu_blas(std::string_view text, Settings& settings) {
  if (text.size() >= settings.cpu_blas.size()) return false;
  settings.builtin_only = is_word(text, "builtin");
  if (!settings.builtin_only) text.copy(settings.cpu_blas.data(), text.size());
  return true;
}

// Seconds, perhaps with a unit.
bool parse_duration(std::string_view text, std::optional<int>& seconds) {
  constexpr int kMostCount = 500'000;
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  const std::string_view unit = trim(text.substr(digits.size()));
  int count = 0, word = 0;
  if (!parse_whole_number(digits, 0, kMostCount, count) || !parse_choice(unit, {"", "s", "m", "min", "h"}, word))
    return false;
  seconds = count * std::array{1, 1, 60, 60, 3600}[word];
  return true;
}

void report_bad_value(const char* name, std::string_view text, const char* accepted) {
  const auto shown = std::min({text.size(), text.find_first_of("\r\n"), std::size_t{100}});
  print_line("ignoring %s=%.*s: expected %s", name, static_cast<int>(shown), text.data(), accepted);
}

Settings parse_environment(bool reports) {
  const auto read = [reports](const char* name, const char* accepted, auto parse) {
    const std::string_view text = variable_text(name);
    if (!text.empty() && !parse(text) && reports) report_bad_value(name, text, accepted);
  };
  Settings result;
  read("GPUBLAS_MODE", "auto, cpu or gpu", [&](std::string_view text) {
    return parse_choice(text, {"auto", "cpu", "gpu"}, result.mode);
  });
  read("GPUBLAS_START", "auto or now", [&](std::string_view text) {
    return parse_choice(text, {"auto", "now"}, result.start);
  });
  read("GPUBLAS_SERVICE", "on or off", [&](std::string_view text) { return parse_switch(text, result.service); });
  read("GPUBLAS_SERVICE_IDLE", "a whole number of seconds, or a time such as 10m or 2h",
       [&](std::string_view text) { return parse_duration(text, result.service_idle); });
  read("GPUBLAS_LOG", "off, summary or calls", [&](std::string_view text) {
    return parse_choice(text, {"off", "summary", "calls"}, result.log);
  });
  read("GPUBLAS_SIMD", "auto, avx512, avx2 or portable", [&](std::string_view text) {
    return parse_choice(text, {"auto", "avx512", "avx2", "portable"}, result.simd);
  });
  read("GPUBLAS_PRECISION", "auto, exact, emulated or tf32", [&](std::string_view text) {
    return parse_choice(text, {"auto", "exact", "emulated", "tf32"}, result.arithmetic);
  });
  read("GPUBLAS_REPRODUCIBLE", "on or off",
       [&](std::string_view text) { return parse_switch(text, result.reproducible); });
  read("GPUBLAS_REUSE", "auto, on or off", [&](std::string_view text) {
    bool on = false;
    if (!parse_switch(text, on)) return is_word(text, "auto");
    result.reuse = on ? Reuse::on : Reuse::off;
    return true;
  });
  read("GPUBLAS_DEVICES", "all, none, or up to 32 GPU numbers such as 0 or 0,1",
       [&](std::string_view text) { return parse_devices(text, result.devices); });
  read("GPUBLAS_GPU_MEMORY", "a size of at least 1M, such as 512M or 8G, or a share up to 100%",
       [&](std::string_view text) { return parse_memory(text, result.gpu_memory); });
  read("GPUBLAS_THREADS", "a whole number from 1 to 4096",
       [&](std::string_view text) { return parse_whole_number(text, 1, kMostThreads, result.threads); });
  read("GPUBLAS_CPU_BLAS", "a library's path or name, or builtin",
       [&](std::string_view text) { return parse_cpu_blas(text, result); });
  read("GPUBLAS_JSON", "a file's path", [&](std::string_view text) {
    return text.size() < result.json.size() && text.copy(result.json.data(), text.size()) > 0;
  });
  read("GPUBLAS_RECORD", "on or off", [&](std::string_view text) { return parse_switch(text, result.records); });
  if (result.reports_summary() && result.log == LogLevel::off) result.log = LogLevel::summary;
  result.ranks = read_ranks();
  result.privileged = os::is_privileged();
  return result;
}

constinit std::atomic<int> mode_set_by_program{-1};
constinit std::atomic<int> reuse_set_by_program{-1};
constinit std::atomic<bool> totals_asked_for{false};

// OpenMP's variable may be a list, whose first number is the outermost.
int threads_in(const char* variable) {
  const char* text = os::environment(variable);
  const long count = text != nullptr ? std::strtol(text, nullptr, 10) : 0;
  return count > 0 && count < kMostThreads ? static_cast<int>(count) : kMostThreads;
}

int default_threads() {
  int count = std::min(own_cpus(), usable_cpus());
  // A thread's stack and heap take a seventh of this.
  constexpr std::size_t kAddressesPerThread = 512 << 20;
  count = static_cast<int>(std::min<std::size_t>(count, 1 + os::spare_address_space() / kAddressesPerThread));
  for (const char* variable : {"OPENBLAS_NUM_THREADS", "GOTO_NUM_THREADS", "MKL_NUM_THREADS", "BLIS_NUM_THREADS"})
    count = std::min(count, threads_in(variable));
  return count;
}

}  // namespace

std::string_view variable_text(const char* name) {
  const char* value = os::environment(name);
  return trim(value != nullptr ? value : "");
}

Index MemoryCap::bytes_of(Index total) const {
  return std::min(bytes, static_cast<Index>(share * static_cast<double>(total)));
}

Settings read_settings() { return parse_environment(true); }

Settings peek_at_settings() {
  const os::CallerShielded shielded;
  Settings now = parse_environment(false);
  if (const int chosen = mode_set_by_program; chosen >= 0) now.mode = static_cast<Mode>(chosen);
  return now;
}

bool asks_for_summary() {
  return is_word(variable_text("GPUBLAS_LOG"), "summary") || !variable_text("GPUBLAS_JSON").empty();
}

const Settings& settings() {
  return once([] {
    const os::CallerShielded shielded;
    return read_settings();
  });
}

bool is_switched_on(const char* variable) {
  bool on = true;
  const std::string_view text = variable_text(variable);
  return !text.empty() && (!parse_switch(text, on) || on);
}

bool keeps_totals() { return totals_asked_for || settings().records || settings().reports_summary(); }
void keep_totals() { totals_asked_for = true; }
bool expects_totals() { return totals_asked_for || is_switched_on("GPUBLAS_RECORD") || asks_for_summary(); }
bool watches_calls() { return settings().log != LogLevel::off || keeps_totals(); }

Mode current_mode() {
  const int chosen = mode_set_by_program;
  return chosen < 0 ? settings().mode : static_cast<Mode>(chosen);
}

void set_mode(Mode mode) { mode_set_by_program = static_cast<int>(mode); }

Reuse current_reuse() {
  if (settings().reproducible) return Reuse::off;
  const int chosen = reuse_set_by_program;
  return chosen < 0 ? settings().reuse : static_cast<Reuse>(chosen);
}

void set_reuse(Reuse reuse) { reuse_set_by_program = static_cast<int>(reuse); }

int usable_cpus() { return std::min(os::allowed_cpus(), threads_in("OMP_NUM_THREADS")); }

// Ranks that the launcher has not bound to cores would otherwise each take them all.
int own_cpus() {
  return once([] {
    const os::CallerShielded shielded;
    const Ranks ranks = settings().ranks;
    if (ranks.count == 1) return os::allowed_cpus();
    return std::clamp(os::cpus_of_launcher(ranks.variable) / ranks.count, 1, os::allowed_cpus());
  });
}

int configured_threads() {
  return once([] { return settings().threads > 0 ? settings().threads : default_threads(); });
}

}  // namespace gpublas
