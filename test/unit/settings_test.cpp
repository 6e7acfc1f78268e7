#include "core/settings.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>
#include <tuple>
#include <vector>

#include "os/linux/cgroup.h"
#include "support/numbers.h"

#include "support/cmocka.h"

namespace settings_test {
namespace {

using namespace gpublas;

constexpr Index kTotal = Index{1} << 50;

struct Reading {
  Settings settings;
  std::string message;
};

Reading read_with(const char* name, const char* value) {
  const int capture = memfd_create("stderr", 0);
  const int original = dup(STDERR_FILENO);
  if (capture == -1 || original == -1) std::abort();
  dup2(capture, STDERR_FILENO);
  setenv(name, value, 1);
  Reading reading{read_settings(), std::string(4096, '\0')};
  unsetenv(name);
  dup2(original, STDERR_FILENO);
  reading.message.resize(pread(capture, reading.message.data(), reading.message.size(), 0));
  close(capture);
  close(original);
  return reading;
}

Settings accepted(const char* name, const char* value) {
  const Reading reading = read_with(name, value);
  assert_string_equal(reading.message.c_str(), "");
  return reading.settings;
}

void words_in_any_case_with_blanks_around() {
  assert_int_equal(accepted("GPUBLAS_MODE", "GPU").mode, Mode::gpu);
  assert_int_equal(accepted("GPUBLAS_MODE", " cpu\r\n").mode, Mode::cpu);
  assert_int_equal(accepted("GPUBLAS_MODE", "Auto").mode, Mode::automatic);
  assert_int_equal(accepted("GPUBLAS_MODE", " ").mode, Mode::automatic);
  assert_int_equal(accepted("GPUBLAS_START", " Now\n").start, Start::now);
  assert_int_equal(accepted("GPUBLAS_REUSE", "On\r").reuse, Reuse::on);
  assert_int_equal(accepted("GPUBLAS_REUSE", "0").reuse, Reuse::off);
  for (const char* text : {"Auto", ""}) assert_int_equal(accepted("GPUBLAS_REUSE", text).reuse, Reuse::automatic);
  assert_int_equal(accepted("GPUBLAS_LOG", "Summary\t").log, LogLevel::summary);
  assert_int_equal(accepted("GPUBLAS_PRECISION", " TF32\n").arithmetic, Arithmetic::tf32);
  for (const char* text : {"on", "1", "Yes", " TRUE\r\n"})
    assert_true(accepted("GPUBLAS_REPRODUCIBLE", text).reproducible);
  for (const char* text : {"OFF", "0", "no", "false"})
    assert_false(accepted("GPUBLAS_REPRODUCIBLE", text).reproducible);
  assert_int_equal(accepted("GPUBLAS_PRECISION", "Exact").arithmetic, Arithmetic::exact);
  assert_int_equal(accepted("GPUBLAS_PRECISION", "Emulated ").arithmetic, Arithmetic::emulated);
  assert_int_equal(accepted("GPUBLAS_PRECISION", "AUTO").arithmetic, Arithmetic::automatic);
  assert_int_equal(accepted("GPUBLAS_THREADS", " 12 ").threads, 12);
  assert_true(accepted("GPUBLAS_CPU_BLAS", "BuiltIn").builtin_only);
  assert_string_equal(accepted("GPUBLAS_CPU_BLAS", " /My Libs/BLAS.so\r").cpu_blas.data(), "/My Libs/BLAS.so");
}

void memory_sizes() {
  const std::initializer_list<std::pair<const char*, Index>> cases{
      {"512M", 512 << 20},  {"8g", 8L << 30},    {"1.5 GiB", 3L << 29},  {"2048kb", 2 << 20},     {".5T", 1L << 39},
      {"4000000", 4000000}, {"50%", kTotal / 2}, {"12.5 %", kTotal / 8}, {"99999999999T", kTotal}};
  for (const auto& [text, bytes] : cases) {
    assert_int_equal(accepted("GPUBLAS_GPU_MEMORY", text).gpu_memory.bytes_of(kTotal), bytes);
  }
}

void device_lists() {
  const auto numbers = [](const char* text) {
    const DeviceList list = accepted("GPUBLAS_DEVICES", text).devices;
    return std::vector(list.numbers.begin(), list.numbers.begin() + list.count);
  };
  assert_true(numbers("").empty() && numbers("3") == std::vector{3});
  for (const char* text : {"1,0,1", " 1, 0 ,1\r\n", "1 0 1", "1,0,1,"})
    assert_true(numbers(text) == (std::vector{1, 0, 1}));
  assert_true(accepted("GPUBLAS_DEVICES", "ALL ").devices.all);
  for (const char* text : {"none", " None", "-1"}) assert_true(accepted("GPUBLAS_DEVICES", text).devices.none);
}

void bad_values_give_one_line_and_the_default() {
  const auto check = [](const char* name, std::initializer_list<const char*> values) {
    for (const char* value : values) {
      const auto [settings, message] = read_with(name, value);
      assert_true(message.starts_with("gpublas: ignoring " + std::string(name)));
      assert_true(message.find("expected") != std::string::npos && std::ranges::count(message, '\n') == 1);
      assert_true(settings.mode == Mode::automatic && settings.log == LogLevel::off && settings.threads == 0);
      assert_true(settings.arithmetic == Arithmetic::automatic && settings.devices.count == 0 &&
                  !settings.reproducible && !settings.devices.all);
      assert_int_equal(settings.gpu_memory.bytes_of(kTotal), kTotal);
    }
  };
  check("GPUBLAS_MODE", {"fast", "gpus", "gpu\ncpu"});
  check("GPUBLAS_REPRODUCIBLE", {"2", "maybe"});
  check("GPUBLAS_PRECISION", {"fp16", "tf"});
  check("GPUBLAS_DEVICES", {"-2", "none,0", "0,,1", ",", "0;1", "0-3", "gpu0", "all,0"});
  check("GPUBLAS_START", {"1", "later"});
  check("GPUBLAS_LOG", {"1", "verbose"});
  check("GPUBLAS_THREADS", {"0", "-2", "1.5", "four", "99999999999"});
  check("GPUBLAS_GPU_MEMORY", {"8", "0", "-1G", "G", "1,5G", "8 gigs", "0%", "101%", "nan", "inf%", "."});
  check("GPUBLAS_CPU_BLAS", {std::string(5000, 'x').c_str()});
}

// All that a variable can change.
auto essence(const Settings& s) {
  return std::tuple(s.mode, s.log, s.simd, s.arithmetic, s.devices.all, s.devices.none, s.devices.count,
                    s.devices.numbers, s.gpu_memory.bytes_of(kTotal), s.threads, s.reproducible, s.builtin_only);
}

constexpr std::array kVariables{"GPUBLAS_MODE",       "GPUBLAS_LOG",          "GPUBLAS_SIMD",
                                "GPUBLAS_PRECISION",  "GPUBLAS_REPRODUCIBLE", "GPUBLAS_DEVICES",
                                "GPUBLAS_GPU_MEMORY", "GPUBLAS_THREADS",      "GPUBLAS_CPU_BLAS"};

// Pieces of good values and any other bytes, strung together.
std::string random_text(support::Random& random) {
  std::string text;
  for (int pieces = random.one_of({1, 1, 2, 2, 3, 6, 70}); pieces > 0; --pieces) {
    switch (random.between(0, 4)) {
      case 0:
        text += random.one_of({"gpu", "cpu", "calls", "avx2", "tf32", "on", "no", "all", "builtin", "inf"});
        break;
      case 1: text += random.one_of({"m", "g", "tib", "kb", "%", ".", ",", " ", "\t", "\n", "-", "e9", "%s%n"}); break;
      case 2: text += static_cast<char>(random.between(1, 255)); break;
      default: text += std::to_string(random.between(0, random.one_of({1, 99, 5000, INT_MAX})));
    }
  }
  return text;
}

std::string retyped(std::string text, support::Random& random) {
  for (char& letter : text) {
    if (letter >= 'a' && letter <= 'z' && random.between(0, 1) == 1) letter = static_cast<char>(letter - 'a' + 'A');
  }
  return random.one_of({"", " ", "\t "}) + text + random.one_of({"", " ", "\n", "\r\n"});
}

void any_text_is_taken_or_refused_whatever_its_case_and_blanks() {
  support::Random random(1);
  const auto defaults = essence(read_settings());
  for (const char* name : kVariables) {
    int changes = 0;
    int refusals = 0;
    for (int i = 0; i < 2000; ++i) {
      const std::string text = random_text(random);
      const auto [settings, message] = read_with(name, text.c_str());
      const Reading again = read_with(name, retyped(text, random).c_str());
      assert_true(essence(again.settings) == essence(settings) && again.message.empty() == message.empty());
      assert_in_range(settings.threads, 0, 4096);
      assert_in_range(settings.gpu_memory.bytes_of(kTotal), 1, kTotal);
      assert_true(std::ranges::min(settings.devices.numbers) >= 0 && settings.devices.count <= 32);
      changes += essence(settings) != defaults ? 1 : 0;
      if (message.empty()) continue;
      ++refusals;
      assert_true(message.starts_with("gpublas: ignoring " + std::string(name) + "="));
      assert_true(message.find(": expected ") != std::string::npos && message.find('\n') == message.size() - 1);
      assert_true(essence(settings) == defaults);
    }
    assert_true(changes > 0 && (refusals > 0 || name == kVariables.back()));
  }
}

void another_librarys_switch_is_off_when_it_says_so() {
  for (const auto& [text, on] : {std::pair("", false), {"0", false}, {" OFF", false}, {"1", true}, {"2", true}}) {
    setenv("CUBLAS_EMULATE_DOUBLE_PRECISION", text, 1);
    assert_true(is_switched_on("CUBLAS_EMULATE_DOUBLE_PRECISION") == on);
  }
}

void numbers_come_back_as_they_were_written() {
  support::Random random(2);
  for (int i = 0; i < 300; ++i) {
    const int number = random.between(1024, 4096);
    const int power = random.between(1, 3);
    const std::string unit = random.one_of({"", " "}) + std::string(1, "bkmg"[power]) + random.one_of({"", "b", "ib"});
    const auto read = [&](const char* name, const std::string& text) {
      return accepted(name, retyped(text, random).c_str());
    };
    assert_int_equal(read("GPUBLAS_GPU_MEMORY", std::to_string(number) + unit).gpu_memory.bytes,
                     Index{number} << (10 * power));
    assert_int_equal(read("GPUBLAS_THREADS", std::to_string(number)).threads, number);

    DeviceList wanted{.count = random.between(1, 32)};
    std::string list;
    for (int k = 0; k < wanted.count; ++k)
      list += (k == 0 ? "" : random.one_of({",", " ", ", ", " ,"})) +
              std::to_string(wanted.numbers[k] = random.between(0, 15));
    const DeviceList devices = read("GPUBLAS_DEVICES", list).devices;
    assert_true(devices.count == wanted.count && devices.numbers == wanted.numbers);
  }
}

void cgroup_quotas() {
  std::string root = std::filesystem::temp_directory_path() / "gpublas-XXXXXX";
  assert_non_null(mkdtemp(root.data()));
  const auto write = [&](const std::string& name, const char* text) {
    std::filesystem::create_directories(std::filesystem::path(root + name).parent_path());
    std::ofstream(root + name) << text;
  };
  const auto limit = [&](const char* membership) {
    write("/self", membership);
    return os::cgroup_cpu_limit((root + "/self").c_str(), root.c_str());
  };
  write("/free/cpu.max", "max 100000\n");
  write("/pod/cpu.max", "250000 100000\n");
  write("/pod/job/cpu.max", "800000 100000\n");
  write("/cpu/old/cpu.cfs_quota_us", "400000\n");
  write("/cpu/old/cpu.cfs_period_us", "100000\n");
  assert_int_equal(limit("0::/free\n"), os::kNoCpuLimit);
  assert_int_equal(limit("0::/pod/job\n"), 3);
  assert_int_equal(limit("5:cpuset:/pod\n4:cpu,cpuacct:/old\n"), 4);
  const auto memory = [&](const char* membership) {
    write("/self", membership);
    return os::cgroup_spare_memory((root + "/self").c_str(), root.c_str());
  };
  write("/pod/memory.max", "4096\n");
  write("/pod/job/memory.max", "max\n");
  write("/memory/old/memory.limit_in_bytes", "8192\n");
  assert_true(memory("0::/free\n") == SIZE_MAX && memory("0::/pod/job\n") == 4096 && memory("3:memory:/old\n") == 8192);
  write("/pod/memory.current", "3000\n");
  write("/pod/memory.stat", "anon 2000\ninactive_file 700\nactive_file 300\n");
  write("/memory/old/memory.usage_in_bytes", "9000\n");
  write("/memory/old/memory.stat", "inactive_file 1\ntotal_inactive_file 900\n");
  assert_true(memory("0::/pod/job\n") == 2096 && memory("3:memory:/old\n") == 92);
  write("/pod/job/memory.high", "1000\n");
  assert_int_equal(memory("0::/pod/job\n"), 1000);
  std::filesystem::remove_all(root);
}

void openmp_limits_the_threads() {
  setenv("OMP_NUM_THREADS", "1,8", 1);
  assert_int_equal(usable_cpus(), 1);
  setenv("OMP_NUM_THREADS", "100000", 1);
  assert_in_range(usable_cpus(), 1, sysconf(_SC_NPROCESSORS_CONF));
}

}  // namespace

int run_all() {
  const CMUnitTest tests[] = {
      TEST(words_in_any_case_with_blanks_around),
      TEST(memory_sizes),
      TEST(device_lists),
      TEST(bad_values_give_one_line_and_the_default),
      TEST(any_text_is_taken_or_refused_whatever_its_case_and_blanks),
      TEST(another_librarys_switch_is_off_when_it_says_so),
      TEST(numbers_come_back_as_they_were_written),
      TEST(cgroup_quotas),
      TEST(openmp_limits_the_threads),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}

}  // namespace settings_test
