// The shipped library in processes that fork, exit, run many threads and use CUDA themselves. The argument says what
// they have: a real GPU, the stand-in for one, or the CPU alone.
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "process/child.h"
#include "support/real_gpu.h"
#include "support/sanitizers.h"

#include "support/cmocka.h"

namespace {

using namespace process;

std::string_view machine;

// What each test runs under in turn.
std::vector<Words> configurations() {
  if (machine != "cpu") return {{"GPUBLAS_MODE=gpu", "GPUBLAS_THREADS=4", with_own_service()}};
  // OpenBLAS's threads synchronise in ways that ThreadSanitizer cannot see.
  return {{"GPUBLAS_MODE=cpu", support::kSanitized ? "OPENBLAS_NUM_THREADS=1" : "OPENBLAS_NUM_THREADS=2"},
          {"GPUBLAS_MODE=cpu", "GPUBLAS_CPU_BLAS=builtin", "GPUBLAS_THREADS=4"}};
}

// The scenes check their own results. No more than `warnings` lines may be printed.
void play(const Words& scenes, const Words& settings = {}, int warnings = 0) {
  for (const Words& configuration : configurations()) {
    const Finished child = succeed(Words{built("SCENES")} + scenes, configuration + settings);
    if (count(child.err, "\n") > warnings) fail_msg("%s", child.err.c_str());
    print_message("%s", child.out.c_str());
  }
}

// A sanitizer does not survive these forks, signals and preloads, and has nothing to say about traps.
void skip_if_sanitized() {
  if (support::kSanitized) skip();
}

void fork_while_other_threads_call() {
  skip_if_sanitized();
  play({"busy_threads", "fork_repeatedly"});
  // The stand-in's cuSOLVER is OpenBLAS, whose threads nothing would guard there, and whose own BLAS calls would
  // each wait out the fork.
  const Words for_stand_in{"OPENBLAS_NUM_THREADS=1", "GPUBLAS_CPU_BLAS=builtin"};
  play({"fork_beside_solvers"}, machine == "stand-in" ? for_stand_in : Words());
  if (machine != "cpu") return;
  play({"fork_beside_solvers", "busy_threads", "fork_repeatedly"}, {"GPUBLAS_REPRODUCIBLE=on"});
  // With the built-in kernels, the LAPACK has threads although the BLAS has none.
  play({"fork_during_a_long_factorisation"}, {"OPENBLAS_NUM_THREADS=2"});
}

void fork_during_the_first_call() {
  skip_if_sanitized();
  const Words command{built("SCENES"), "fork_during_the_first_call"};
  // The threads of an OpenBLAS that is being loaded cannot be guarded, but those of one that came with the program can.
  for (const Words& settings : configurations()) succeed(command, settings + Words{"OPENBLAS_NUM_THREADS=1"});
  succeed(command, configurations()[0] + Words{"LD_PRELOAD=" + built("LIBRARY") + ":libopenblas.so.0"});
}

void fork_while_the_first_copy_is_made() {
  skip_if_sanitized();
  play({"fork_while_the_first_copy_is_made"});
}

void exit_while_other_threads_call() {
  for (int i = 0; i < (machine == "gpu" || support::kSanitized ? 2 : 10); ++i) {
    play({"busy_threads"});
    play({"busy_threads", i == 0 ? "every_routine" : "two_products", "exit_from_thread"});
  }
}

void exit_from_inside_a_call() {
  skip_if_sanitized();
  play({"exit_from_signal_handler"}, {"OPENBLAS_NUM_THREADS=1"});
}

void a_caller_is_cancelled() {
  skip_if_sanitized();
  play({"cancel_a_caller"});
}

void calls_before_our_constructor_and_after_our_destructor() {
  skip_if_sanitized();
  for (const Words& settings : configurations()) {
    const Finished child =
        succeed({"true"}, settings + Words{"LD_PRELOAD=" + built("LIBRARY") + ":" + built("BOOKENDS")});
    assert_string_equal((child.out + child.err).c_str(), "constructor: 202\ndestructor: 202\n");
  }
}

void closing_and_reopening_does_not_grow() {
  skip_if_sanitized();
  for (const Words& settings : configurations()) succeed({built("REOPEN"), built("LIBRARY")}, settings);
}

void two_hundred_threads_begin_together() { play({"first_calls_together"}); }
void idle_threads_sleep() { play({"idle_threads_sleep"}, {"OPENBLAS_NUM_THREADS=1", "GPUBLAS_THREADS=4"}); }
void nothing_of_an_operand_outlives_its_call() { play({"operands_change_between_calls"}); }

void no_exception_is_raised_that_the_arithmetic_would_not() {
  skip_if_sanitized();
  play({"calls_with_traps"}, {"GPUBLAS_GPU_MEMORY=12.3%"});
  play({"calls_with_traps"}, {"GPUBLAS_MODE=auto", "GPUBLAS_LOG=summary"}, 100);
}

void floating_point_flags_and_rounding_are_kept() {
  play({"exceptions_on_our_threads_reach_the_caller", "directed_rounding_stays_on_the_cpu"});
}

void openmp_binds_the_caller_but_not_our_threads() {
  skip_if_sanitized();
  play({"our_threads_are_not_bound_with_the_caller"},
       {"LD_PRELOAD=libgomp.so.1", "OMP_PROC_BIND=true", "OMP_PLACES=threads", "GPUBLAS_THREADS="});
}

void a_caller_has_a_small_stack() {
  skip_if_sanitized();
  play({"calls_on_a_small_stack"}, {"GPUBLAS_MODE=auto", "GPUBLAS_CPU_BLAS=builtin"});
}

void the_gpu_may_be_ruled_out() {
  for (const char* devices : {"GPUBLAS_DEVICES=none", "GPUBLAS_DEVICES=-1"}) play({"product_on_cpu"}, {devices}, 1);
}

void cuda_does_not_starve_the_program_of_addresses() {
  skip_if_sanitized();
  const Finished child =
      succeed({"prlimit", "--as=20000000000", built("SCENES"), "product_on_cpu"}, configurations()[0]);
  expect_count(child.err, "ulimit -v", 1);
  succeed({"prlimit", "--as=64000000000", built("SCENES"), "product_on_gpu"}, configurations()[0]);
}

void the_programs_kernels_are_not_waited_for() { play({"a_long_kernel_runs"}); }

void a_device_operand_waits_for_a_kernel() { play({"a_device_operand_waits_for_a_kernel"}); }

void managed_memory_without_concurrent_access_is_left_to_the_driver() {
  if (machine == "gpu") skip();
  play({"managed_memory_is_not_for_the_cpu"}, {"STANDIN_CONCURRENT_ACCESS=0"});
}

void a_constructor_does_not_wait_for_ever_for_the_gpu() {
  skip_if_sanitized();
  const Finished child = succeed({built("OPEN_PLUGIN"), built("BOOKENDS")},
                                 {"LD_PRELOAD=" + built("LIBRARY"), "GPUBLAS_MODE=gpu", "BESIDE_A_START=1"});
  expect_count(child.out, ": 202\n", 2);
}

void a_small_call_does_not_wait_for_a_large_one() {
  const Words settings{machine == "gpu"      ? "LARGE_ORDER=12000"
                       : support::kSanitized ? "LARGE_ORDER=1500"
                                             : "LARGE_ORDER=3000",
                       "OPENBLAS_NUM_THREADS=1"};
  play({"small_calls_beside_a_large_one"}, settings);
  if (!support::kSanitized) play({"small_calls_beside_a_large_one"}, settings + Words{"GPUBLAS_MODE=auto"});
}

Words automatic() { return {"GPUBLAS_MODE=auto", "OPENBLAS_NUM_THREADS=1", "STANDIN_START_MS=700"}; }

void the_gpu_starts_once_that_pays() {
  play({"the_first_call_does_not_wait", "calls_move_to_the_gpu", "small_calls_stay"}, automatic());
}

void the_gpu_starts_at_once_if_asked() {
  play({"small_calls_stay", "solvers_move_to_the_gpu"}, automatic() + Words{"GPUBLAS_START=now"});
}

void a_warm_up_loads_the_solvers_kernels() { play({"a_warm_up_readies_the_solvers"}, automatic()); }

void the_program_goes_its_way_during_the_start() {
  const Words settings = automatic() + Words{"GPUBLAS_START=now"};
  play({"small_calls_stay", "exit_from_thread"}, settings);
  play({"the_environment_changes_during_the_start", "cuda_is_not_in_the_process"}, settings);
  if (support::kSanitized) return;
  play({"small_calls_stay", "a_child_solves_during_the_start", "calls_move_to_the_gpu"}, settings);
  play({"fork_during_the_first_call"}, settings + Words{"STANDIN_START_MS=2"});
  succeed({built("REOPEN"), built("LIBRARY"), "may grow"}, settings + Words{"STANDIN_START_MS=2", with_own_service()});
}

void callers_share_one_cap() { play({"callers_share_one_cap"}, {"GPUBLAS_GPU_MEMORY=8M"}); }

void callers_get_channels_of_their_own() {
  play({"callers_get_channels_of_their_own"}, {"GPUBLAS_THREADS=1", "OPENBLAS_NUM_THREADS=1"});
}

void memory_goes_back_when_asked() { play({"memory_goes_back_when_asked"}); }
void memory_goes_back_when_unused() {
  play({"memory_goes_back_when_unused"}, {machine == "gpu" ? "LARGE_ORDER=6000" : "LARGE_ORDER=600"});
}
void thirty_two_processes_share_the_gpu() { play({"processes_together"}); }
void the_program_resets_the_gpu() { play({"one_solve", "reset_between_calls", "one_solve"}); }
void the_program_keeps_its_context() { play({"the_current_context_stays"}); }
void the_program_captures_a_graph() { play({"a_graph_is_being_captured", "another_thread_captures"}); }

void the_program_keeps_its_last_error() {
  if (machine != "gpu") skip();
  play({"the_last_error_stays"});
}

void the_program_starts_cuda_and_forks() { play({"a_child_of_a_program_that_uses_cuda"}, {}, 1); }

void another_process_has_filled_the_gpu() {
  play({"the_gpu_is_full_from_the_start"}, {}, 1);
  play({"the_gpu_is_full_for_a_while"}, {}, 1);
}

// On a few cores, callers that spin as they wait for OpenBLAS's threads would take most of the time.
void soak() {
  play({"mixed_calls"},
       {"GPUBLAS_GPU_MEMORY=8M", machine == "gpu" ? "OPENBLAS_NUM_THREADS=2" : "OPENBLAS_NUM_THREADS=1"});
}

// Each test's processes get a stand-in GPU of their own.
int with_fresh_gpu(void** /*state*/) {
  static const std::string kFile = std::filesystem::temp_directory_path() / ("gpublas-" + std::to_string(getpid()));
  std::filesystem::remove(kFile);
  return setenv("STANDIN_GPU", kFile.c_str(), 1);
}

}  // namespace

int main(int argc, char** argv) {
  machine = argc == 2 ? argv[1] : "cpu";
  const char* service = std::getenv("GPUBLAS_SERVICE");
  const bool has_service = service == nullptr || std::string_view(service) != "off";
  if (machine != "cpu" && !support::has_real_gpu()) {
    print_message("skipped: no GPU\n");
    return kSkipped;
  }
  if (machine == "gpu" && dlsym(support::driver(), "cuGraphLaunch") == nullptr) {
    print_error("the driver on the library path is the stand-in\n");
    return 1;
  }
  std::vector<CMUnitTest> tests{
      TEST(fork_while_other_threads_call),
      TEST(fork_during_the_first_call),
      TEST(exit_while_other_threads_call),
      TEST(exit_from_inside_a_call),
      TEST(a_caller_is_cancelled),
      TEST(calls_before_our_constructor_and_after_our_destructor),
      TEST(closing_and_reopening_does_not_grow),
      TEST(two_hundred_threads_begin_together),
      TEST(idle_threads_sleep),
      TEST(nothing_of_an_operand_outlives_its_call),
      TEST(no_exception_is_raised_that_the_arithmetic_would_not),
      TEST(floating_point_flags_and_rounding_are_kept),
      TEST(openmp_binds_the_caller_but_not_our_threads),
      TEST(a_caller_has_a_small_stack),
  };
  if (machine != "cpu") {
    tests.insert(tests.end(), {
                                  TEST(a_constructor_does_not_wait_for_ever_for_the_gpu),
                                  TEST(a_small_call_does_not_wait_for_a_large_one),
                                  TEST(the_gpu_starts_once_that_pays),
                                  TEST(the_gpu_starts_at_once_if_asked),
                                  TEST(a_warm_up_loads_the_solvers_kernels),
                                  TEST(callers_get_channels_of_their_own),
                                  TEST(callers_share_one_cap),
                                  TEST(memory_goes_back_when_asked),
                                  TEST(memory_goes_back_when_unused),
                                  TEST(thirty_two_processes_share_the_gpu),
                                  TEST(the_program_resets_the_gpu),
                                  TEST(the_program_keeps_its_context),
                                  TEST(the_program_keeps_its_last_error),
                                  TEST(the_program_captures_a_graph),
                                  TEST(the_program_starts_cuda_and_forks),
                                  TEST(another_process_has_filled_the_gpu),
                                  TEST(the_gpu_may_be_ruled_out),
                                  TEST(a_device_operand_waits_for_a_kernel),
                                  TEST(managed_memory_without_concurrent_access_is_left_to_the_driver),
                                  TEST(soak),
                              });
    if (has_service) {
      tests.insert(tests.end(),
                   {TEST(the_program_goes_its_way_during_the_start), TEST(the_programs_kernels_are_not_waited_for),
                    TEST(fork_while_the_first_copy_is_made)});
    } else {
      tests.push_back(TEST(cuda_does_not_starve_the_program_of_addresses));
    }
  }
  for (CMUnitTest& test : tests) test.setup_func = test.teardown_func = with_fresh_gpu;
  return _cmocka_run_group_tests("conduct", tests.data(), tests.size(), nullptr, nullptr);
}
