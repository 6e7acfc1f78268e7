// The shipped library, on the stand-in for CUDA, with each of its driver calls, allocations and threads failing in
// turn.
#include <filesystem>

#include "process/child.h"

#include "support/cmocka.h"

namespace {

using namespace process;

// `variable` numbers what is to fail. Returns how many such there were.
int fail_each(const std::string& variable, const Words& scenes, Words settings, int step = 1) {
  Words command{built("SCENES")};
  command.insert(command.end(), scenes.begin(), scenes.end());
  settings.emplace_back();
  for (int number = 0;; number += step) {
    settings.back() = variable + "=" + std::to_string(number);
    const Finished child = run(command, settings);
    if (child.status != 0 || count(child.err, "\n") > 1)
      fail_msg("with %s the status is %#x:\n%s", settings.back().c_str(), child.status, child.err.c_str());
    if (count(child.out, "fault") == 0) return number;
  }
}

const Words& from_start_to_release() {
  static const Words kScenes{"two_products", "memory_management"};
  return kScenes;
}

void each_driver_call_fails() {
  if (!GPUBLAS_HAS_CUDA) skip();
  for (const char* kind : {"STANDIN_ONCE=1", "STANDIN_STICKY=1"}) {
    const Words settings{"GPUBLAS_MODE=gpu", "GPUBLAS_THREADS=2", "GPUBLAS_CPU_BLAS=builtin", "GPUBLAS_SERVICE=off",
                         kind};
    assert_true(fail_each("STANDIN_FAULT", from_start_to_release(), settings) > 50);
  }
}

// The faults take turns: one that passes, one that is sticky, and the death of the service. Only the first service has
// it.
void each_driver_call_fails_in_the_service() {
  if (!GPUBLAS_HAS_CUDA) skip();
  const Words kinds{"STANDIN_ONCE=1", "STANDIN_STICKY=1", "STANDIN_SIGNAL=9"};
  const std::filesystem::path mark = std::filesystem::temp_directory_path() / "fault";
  int number = 0;
  do {
    // In exclusive mode it does not warm up, which takes long and goes through the same driver calls.
    const Words settings{"GPUBLAS_MODE=gpu",           "GPUBLAS_THREADS=2",
                         "GPUBLAS_CPU_BLAS=builtin",   "STANDIN_EXCLUSIVE=1",
                         with_own_service(),           "STANDIN_FAULT_FILE=" + mark.string(),
                         kinds[number % kinds.size()], "STANDIN_FAULT=" + std::to_string(number)};
    const Finished child = run({built("SCENES"), "two_products"}, settings);
    if (child.status != 0 || count(child.err, "\n") > 1)
      fail_msg("with fault %d the status is %#x:\n%s", number, child.status, child.err.c_str());
    ++number;
  } while (std::filesystem::remove(mark));
  assert_true(number > 50);
}

void each_allocation_fails_on_the_way_to_the_gpu() {
  if (!GPUBLAS_HAS_CUDA) skip();
  for (const char* kind : {"STARVE_ONCE=1", "STARVE_STICKY=1"}) {
    const Words settings{"GPUBLAS_MODE=gpu",
                         "GPUBLAS_THREADS=2",
                         "GPUBLAS_SERVICE=off",
                         "OPENBLAS_NUM_THREADS=1",
                         "LD_PRELOAD=libcublas.so.13:" + built("STARVE"),
                         "LD_BIND_NOW=1",
                         kind};
    assert_true(fail_each("STARVE_AT", from_start_to_release(), settings) > 20);
  }
}

// Tracing a lazily bound caller, and looking for CUDA, make hundreds that are much alike.
void allocations_fail_in_the_searches() {
  if (!GPUBLAS_HAS_CUDA) skip();
  for (const char* kind : {"STARVE_ONCE=1", "STARVE_STICKY=1"}) {
    for (const char* service : {"GPUBLAS_SERVICE=off", "GPUBLAS_SERVICE_IDLE=60"}) {
      const Words settings{"GPUBLAS_MODE=gpu",
                           "GPUBLAS_THREADS=2",
                           "OPENBLAS_NUM_THREADS=1",
                           with_own_service(),
                           service,
                           "LD_PRELOAD=" + built("STARVE"),
                           kind};
      assert_true(fail_each("STARVE_AT", {"two_products"}, settings, 7) > 20);
    }
  }
}

void the_builtin_kernels_finish_without_memory_or_threads() {
  for (const char* kind : {"STARVE_ONCE=1", "STARVE_STICKY=1"}) {
    const Words settings{"GPUBLAS_CPU_BLAS=builtin",      "GPUBLAS_THREADS=3", "GPUBLAS_DEVICES=none",
                         "LD_PRELOAD=" + built("STARVE"), "LD_BIND_NOW=1",     kind};
    assert_true(fail_each("STARVE_AT", {"every_routine"}, settings) > 5);
  }
}

void memory_goes_back_after_a_lack_of_threads() {
  if (!GPUBLAS_HAS_CUDA) skip();
  const Finished child = succeed({built("SCENES"), "memory_goes_back_after_a_lack_of_threads"},
                                 {"GPUBLAS_MODE=gpu", with_own_service(), "LD_PRELOAD=" + built("STARVE"),
                                  "STARVE_AT=-1", "GPUBLAS_CPU_BLAS=builtin"});
  if (count(child.out, "skipped") > 0) skip();
}

void several_faults_cost_one_line() {
  if (!GPUBLAS_HAS_CUDA) skip();
  const Finished child = succeed(
      {built("SCENES"), "every_routine"},
      {"GPUBLAS_MODE=gpu", "GPUBLAS_DEVICES=0,0", "GPUBLAS_SERVICE=off", "STANDIN_FAULT=45", "STANDIN_STICKY=1"});
  expect_count(child.err, "going without GPU 0", 1);
  expect_count(child.err, "\n", 1);
}

}  // namespace

int main() {
  const CMUnitTest tests[] = {TEST(each_driver_call_fails),
                              TEST(each_driver_call_fails_in_the_service),
                              TEST(each_allocation_fails_on_the_way_to_the_gpu),
                              TEST(the_builtin_kernels_finish_without_memory_or_threads),
                              TEST(allocations_fail_in_the_searches),
                              TEST(memory_goes_back_after_a_lack_of_threads),
                              TEST(several_faults_cost_one_line)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
