// The shipped library, on the stand-in for CUDA, with each of its driver calls, allocations and threads failing in
// turn.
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
    const Words settings{"GPUBLAS_MODE=gpu", "GPUBLAS_THREADS=2", "GPUBLAS_CPU_BLAS=builtin", kind};
    assert_true(fail_each("STANDIN_FAULT", from_start_to_release(), settings) > 50);
  }
}

void each_allocation_fails_on_the_way_to_the_gpu() {
  if (!GPUBLAS_HAS_CUDA) skip();
  for (const char* kind : {"STARVE_ONCE=1", "STARVE_STICKY=1"}) {
    const Words settings{"GPUBLAS_MODE=gpu",       "GPUBLAS_THREADS=2",
                         "OPENBLAS_NUM_THREADS=1", "LD_PRELOAD=libcublas.so.13:" + built("STARVE"),
                         "LD_BIND_NOW=1",          kind};
    assert_true(fail_each("STARVE_AT", from_start_to_release(), settings) > 20);
  }
}

// Tracing a lazily bound caller, and looking for CUDA, make hundreds that are much alike.
void allocations_fail_in_the_searches() {
  if (!GPUBLAS_HAS_CUDA) skip();
  for (const char* kind : {"STARVE_ONCE=1", "STARVE_STICKY=1"}) {
    const Words settings{"GPUBLAS_MODE=gpu", "GPUBLAS_THREADS=2", "OPENBLAS_NUM_THREADS=1",
                         "LD_PRELOAD=" + built("STARVE"), kind};
    assert_true(fail_each("STARVE_AT", {"two_products"}, settings, 7) > 20);
  }
}

void the_builtin_kernels_finish_without_memory_or_threads() {
  for (const char* kind : {"STARVE_ONCE=1", "STARVE_STICKY=1"}) {
    const Words settings{"GPUBLAS_CPU_BLAS=builtin", "GPUBLAS_THREADS=3", "LD_PRELOAD=" + built("STARVE"),
                         "LD_BIND_NOW=1", kind};
    assert_true(fail_each("STARVE_AT", {"every_routine"}, settings) > 5);
  }
}

void several_faults_cost_one_line() {
  if (!GPUBLAS_HAS_CUDA) skip();
  const Finished child = succeed({built("SCENES"), "every_routine"},
                                 {"GPUBLAS_MODE=gpu", "GPUBLAS_DEVICES=0,0", "STANDIN_FAULT=45", "STANDIN_STICKY=1"});
  expect_count(child.err, "going without GPU 0", 1);
  expect_count(child.err, "\n", 1);
}

}  // namespace

int main() {
  const CMUnitTest tests[] = {TEST(each_driver_call_fails), TEST(each_allocation_fails_on_the_way_to_the_gpu),
                              TEST(the_builtin_kernels_finish_without_memory_or_threads),
                              TEST(allocations_fail_in_the_searches), TEST(several_faults_cost_one_line)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
