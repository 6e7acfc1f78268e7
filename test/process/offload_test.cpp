// Whole programs with a GPU, real or simulated as the argument says.
#include "process/child.h"
#include "support/real_gpu.h"

#include "support/cmocka.h"

namespace {

using namespace process;

bool real = false;

std::string log_of(Words steps, Words settings = {}) {
  steps.insert(steps.begin(), built("STEPS"));
  settings.insert(settings.end(),
                  {"LD_PRELOAD=" + built(real ? "LIBRARY" : "SIMULATED"), "GPUBLAS_MODE=gpu", "GPUBLAS_LOG=calls"});
  return succeed(steps, settings).err;
}

// Large enough to repay starting a data-centre GPU beside two cores.
void large_products_run_on_the_gpu_unasked() {
  const Words settings{"GPUBLAS_LOG=calls", "OMP_NUM_THREADS=2"};
  Words preloaded = settings;
  preloaded.push_back("LD_PRELOAD=" + built("LIBRARY"));
  for (const Finished& child :
       {succeed({built("DEMO"), "4000"}, preloaded), succeed({built("DEMO_RELINKED"), "4000"}, settings)}) {
    expect_count(child.err, "k=5: host", 1);
    expect_count(child.err, "k=4000: gpu", 1);
    expect_count(child.out, ", right, ", 2);
  }
}

void a_forked_child_stays_on_the_cpu() {
  const std::string log = log_of({"product", "product_in_child", "product"});
  expect_count(log, ": gpu, ", 2);
  expect_count(log, ": host, ", 1);
}

void a_child_forked_before_the_first_call_may_use_the_gpu() {
  expect_count(log_of({"product_in_child", "product"}), ": gpu, ", 2);
}

void fork_and_exit_while_another_thread_is_in_a_call() {
  expect_count(log_of({"product", "busy_thread", "product_in_child", "product_in_child"}), "before forking", 2);
}

void exit_from_any_thread_at_any_stage() {
  assert_true(count(log_of({"product", "busy_thread", "exit_from_thread"}), ": gpu, ") > 0);
  // A real GPU is still starting when this program ends.
  expect_count(log_of({"busy_thread"}), "failed", 0);
}

void calls_from_exit_handlers() {
  expect_count(log_of({"product_at_exit", "product", "product_at_exit"}), "dgemm", 3);
  expect_count(log_of({"product_at_exit"}), "dgemm", 1);
}

void the_gpu_is_started_again_after_a_reset() {
  expect_count(log_of({"product", "reset_gpu", "product", "reset_gpu", "dot"}), ": gpu, ", 3);
}

void a_list_of_devices_is_checked() {
  expect_count(log_of({"product"}, {"GPUBLAS_DEVICES=All"}), ": gpu, ", 1);
  const std::string log = log_of({"product", "product"}, {"GPUBLAS_DEVICES=0,99"});
  expect_count(log, "ignoring GPUBLAS_DEVICES: there is no GPU 99", 1);
  expect_count(log, ": gpu, ", 2);
}

void the_summary_has_each_routines_traffic() {
  const Words settings{"LD_PRELOAD=" + built(real ? "LIBRARY" : "SIMULATED"), "GPUBLAS_MODE=gpu",
                       "GPUBLAS_LOG=summary"};
  const std::string log = succeed({built("STEPS"), "product", "product", "product", "product", "dot"}, settings).err;
  expect_count(log, "dgemm     gpu               4 ", 1);
  expect_count(log, "        0.1        0.1  m=48 n=48 k=48  GPUBLAS_MODE=gpu", 1);
}

void a_profiler_sees_each_offloaded_call() {
  if (!GPUBLAS_HAS_CUDA) skip();
  const std::string log = log_of({"product", "dot"}, {"NVTX_INJECTION64_PATH=" + built("PROFILER")});
  expect_count(log, "range dgemm {\n", 1);
  expect_count(log, "range sdot {\n", 1);
  assert_int_equal(count(log, "{\n"), count(log, "}\n"));
}

// The fault is on the first of the two simulated GPUs.
void a_rank_takes_the_gpu_of_its_number() {
  const Words second{"SIMULATED_FAULT=10", "OMPI_COMM_WORLD_LOCAL_SIZE=4", "OMPI_COMM_WORLD_LOCAL_RANK=3"};
  expect_count(log_of({"product"}, second), "gpublas[3]: dgemm NN m=48 n=48 k=48: gpu", 1);
  const Words first{"SIMULATED_FAULT=10", "OMPI_COMM_WORLD_LOCAL_SIZE=4", "OMPI_COMM_WORLD_LOCAL_RANK=2"};
  expect_count(log_of({"product"}, first), "finished on the CPU", 1);
}

void reproducible_runs_give_the_same_bits_from_the_first_call_on() {
  std::string all;
  for (const char* threads : {"GPUBLAS_THREADS=1", "GPUBLAS_THREADS=4", "GPUBLAS_THREADS=16"}) {
    const Finished child =
        succeed({built("STEPS"), "hash_product", "product", "hash_product"},
                {"LD_PRELOAD=" + built("LIBRARY"), "GPUBLAS_REPRODUCIBLE=On", "GPUBLAS_LOG=calls", threads});
    expect_count(child.err, "k=1536: gpu", 2);
    all += child.out;
  }
  expect_count(all, all.substr(0, all.find('\n') + 1), 6);
}

void info_describes_the_gpu() {
  const std::string text = succeed({built("COMMAND"), "info"}).out;
  // Any service that is running lists its GPUs too.
  const std::string own = text.substr(0, text.find("GB/s, measured"));
  for (const char* part : {"  GPU 0 ", "libcublas.so"}) expect_count(own, part, 1);
  for (const char* part : {"GB/s, measured", "\n  sgemm  "}) expect_count(text, part, 1);
  // Where the GPU starts to win depends on what else the machine is doing.
  assert_int_equal(count(text, " from n = ") + count(text, " not up to n = "), 10);
}

void the_other_devices_outlive_a_broken_one() {
  for (const auto& [fault, message] :
       {std::pair{"SIMULATED_FAULT=0", "going without GPU 0"}, {"SIMULATED_FAULT=10", "finished on the CPU"}}) {
    const std::string log =
        log_of({"product", "product", "product"}, {"GPUBLAS_DEVICES=0,1", "SIMULATED_STICKY=1", fault});
    expect_count(log, message, 1);
    assert_true(count(log, ": gpu, ") >= 2);
  }
}

void a_fault_costs_one_line_and_a_sticky_one_the_gpu() {
  for (const char* operation : {"SIMULATED_FAULT=10", "SIMULATED_FAULT=250"}) {
    const std::string once = log_of({"product", "product", "product"}, {operation});
    expect_count(once, "the call was finished on the CPU", 1);
    expect_count(once, ": gpu, ", 2);
    const std::string sticky = log_of({"product", "product", "product"}, {operation, "SIMULATED_STICKY=1"});
    expect_count(sticky, "the call was finished on the CPU", 1);
    expect_count(sticky, "no usable GPU: simulated fault", 2);
  }
}

}  // namespace

int main(int argc, char** argv) {
  real = argc == 2 && std::string_view(argv[1]) == "gpu";
  if (real && !support::has_real_gpu()) {
    print_message("skipped: no GPU\n");
    return kSkipped;
  }
  const CMUnitTest on_any_device[] = {
      TEST(a_forked_child_stays_on_the_cpu),
      TEST(a_child_forked_before_the_first_call_may_use_the_gpu),
      TEST(fork_and_exit_while_another_thread_is_in_a_call),
      TEST(exit_from_any_thread_at_any_stage),
      TEST(calls_from_exit_handlers),
      TEST(a_list_of_devices_is_checked),
      TEST(the_summary_has_each_routines_traffic),
      TEST(a_profiler_sees_each_offloaded_call),
  };
  const CMUnitTest on_a_gpu[] = {
      TEST(large_products_run_on_the_gpu_unasked), TEST(the_gpu_is_started_again_after_a_reset),
      TEST(reproducible_runs_give_the_same_bits_from_the_first_call_on), TEST(info_describes_the_gpu)};
  const CMUnitTest on_the_simulator[] = {TEST(a_fault_costs_one_line_and_a_sticky_one_the_gpu),
                                         TEST(the_other_devices_outlive_a_broken_one),
                                         TEST(a_rank_takes_the_gpu_of_its_number)};
  return cmocka_run_group_tests(on_any_device, nullptr, nullptr) +
         (real ? cmocka_run_group_tests(on_a_gpu, nullptr, nullptr)
               : cmocka_run_group_tests(on_the_simulator, nullptr, nullptr));
}
