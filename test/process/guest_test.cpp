// The shipped library inside other programs, whatever the machine has.
#include <sched.h>
#include <unistd.h>

#include "process/child.h"
#include "support/real_gpu.h"

#include "support/cmocka.h"

namespace {

using namespace process;

Words preloaded(Words settings = {}) {
  settings.push_back("LD_PRELOAD=" + built("LIBRARY"));
  return settings;
}

void an_unmodified_program_is_right_and_nothing_is_printed() {
  for (const Finished& child :
       {succeed({built("DEMO"), "700"}, preloaded()), succeed({built("DEMO_RELINKED"), "700"})}) {
    expect_count(child.out, "30 40 50 60", 1);
    expect_count(child.out, ", right, ", 2);
    assert_string_equal(child.err.c_str(), "");
  }
}

void small_calls_load_no_cuda_and_start_no_thread() {
  const Finished child =
      succeed({built("STEPS"), "product", "dot", "show_process"}, preloaded({"OPENBLAS_NUM_THREADS=1"}));
  assert_true(count(child.out, "libgpublas") > 0);
  for (const char* unneeded : {"libcu", "liblapack"}) expect_count(child.out, unneeded, 0);
  expect_count(child.out, "Threads:\t1\n", 1);
}

void a_program_without_blas_calls_loads_no_blas() {
  const Finished child = succeed({"cat", "/proc/self/maps"}, preloaded({"GPUBLAS_LOG=summary"}));
  assert_true(count(child.out, "libgpublas") > 0);
  expect_count(child.out, "openblas", 0);
  assert_string_equal(child.err.c_str(), "");
}

void each_call_can_be_logged() {
  const Finished child = succeed({built("STEPS"), "product", "dot"}, preloaded({"GPUBLAS_LOG=Calls"}));
  expect_count(child.err, "\n", 2);
  expect_count(child.err, "gpublas: dgemm NN m=48 n=48 k=48: host, ", 1);
  expect_count(child.err, "(small call)", 2);
}

void the_summary_counts_calls_and_names_the_host() {
  const Finished child = succeed({built("STEPS"), "product", "product", "dot"}, preloaded({"GPUBLAS_LOG=summary"}));
  expect_count(child.err, "dgemm     host              2 ", 1);
  expect_count(child.err, "libopenblas", 1);
  expect_count(child.err, "GPU: not started", 1);
}

void the_summary_blames_a_missing_driver() {
  if (support::driver() != nullptr) skip();
  const std::string log = succeed({built("DEMO"), "500"}, preloaded({"GPUBLAS_LOG=summary"})).err;
  expect_count(log, "no usable GPU", 1);
  expect_count(log, GPUBLAS_HAS_CUDA ? "GPU: no NVIDIA driver" : "GPU: this build has no CUDA", 1);
}

void a_forked_child_is_in_its_parents_summary() {
  const std::string log =
      succeed({built("STEPS"), "product", "product_in_child"}, preloaded({"GPUBLAS_LOG=summary"})).err;
  expect_count(log, "dgemm     host              2 ", 1);
  expect_count(log, "the calls of 2 processes", 1);
}

void a_bad_setting_is_reported_once() {
  const Finished child = succeed({built("STEPS"), "product", "product"}, preloaded({"GPUBLAS_MODE=fast"}));
  assert_string_equal(child.err.c_str(), "gpublas: ignoring GPUBLAS_MODE=fast: expected auto, cpu or gpu\n");
}

void asking_for_an_absent_gpu_gives_one_line() {
  const Finished child =
      succeed({built("STEPS"), "product", "product"}, preloaded({"GPUBLAS_MODE=gpu", "CUDA_VISIBLE_DEVICES="}));
  expect_count(child.err, "\n", 1);
  expect_count(child.err, "GPUBLAS_MODE=gpu, but calls run on the CPU: ", 1);
}

void a_bad_argument_gives_one_line_and_returns() {
  const Finished child = succeed({built("STEPS"), "bad_call", "product"}, preloaded());
  assert_string_equal(child.err.c_str(), "gpublas: argument 4 of cblas_dgemm is invalid; the call did nothing\n");
}

void a_handler_in_a_shared_library_gets_the_report() {
  const Finished child =
      succeed({built("STEPS"), "bad_call"}, {"LD_PRELOAD=" + built("LIBRARY") + ":" + built("HANDLER")});
  assert_string_equal(child.out.c_str(), "handled cblas_dgemm 4\n");
  assert_string_equal(child.err.c_str(), "");
}

void a_plugins_private_blas_is_the_host() {
  const Finished child = succeed({built("OPEN_PLUGIN"), built("PLUGIN")}, preloaded({"GPUBLAS_LOG=summary"}));
  expect_count(child.out, "dot = 14", 1);
  expect_count(child.err, "libplain_blas.so", 1);
}

void each_naming_has_its_own_host() {
  const Words steps{built("STEPS"), "dot", "wide_dot"};
  const std::string log =
      succeed(steps, {"GPUBLAS_LOG=summary", "LD_PRELOAD=" + built("LIBRARY") + ":" + built("SUFFIXED_BLAS")}).err;
  expect_count(log, "like dgemm_64_: " + built("SUFFIXED_BLAS"), 1);
  expect_count(log, "libopenblas", 1);
  // With no library of its own, a naming shares the plain one's.
  const std::string shared = succeed(steps, preloaded({"GPUBLAS_LOG=summary"})).err;
  expect_count(shared, "libopenblas", 2);
  expect_count(shared, "sdot      host              2 ", 1);
}

// The program's own library for these names is OpenBLAS, but it has none for the wide ones.
void reference_code_is_outrun_unless_it_is_named_or_the_callers_own() {
  const auto log_of = [](const char* step, const std::string& setting) {
    return succeed({built("STEPS"), step}, preloaded({"GPUBLAS_LOG=calls"}) + Words{setting}).err;
  };
  const std::string first = "LD_PRELOAD=" + built("LIBRARY") + ":" + built("PLAIN_BLAS");
  expect_count(log_of("wide_dot", first), "n=3: builtin", 1);
  expect_count(log_of("dot", first), "n=3: host", 1);
  expect_count(log_of("wide_dot", "GPUBLAS_CPU_BLAS=" + built("PLAIN_BLAS")), "n=3: host", 1);
}

void a_forked_child_has_threads_of_its_own() {
  const Words settings = preloaded({"GPUBLAS_CPU_BLAS=builtin", "GPUBLAS_THREADS=3", "GPUBLAS_LOG=calls"});
  expect_count(succeed({built("STEPS"), "long_dot", "long_dot_in_child", "long_dot"}, settings).err,
               "n=1000000: builtin", 3);
}

void an_unsuitable_host_is_refused_with_the_cause() {
  const std::initializer_list<std::pair<std::string, std::string>> hosts{
      {"/no/such/libblas.so", "No such file"},
      {"libm.so.6", "no dgemm_"},
      {built("LIBRARY"), "it is gpublas itself"},
      {built("WIDE_BLAS"), "64-bit integers"},
      {built("LOOPING_BLAS"), "call back into gpublas"}};
  for (const auto& [path, cause] : hosts) {
    const Finished child = succeed({built("STEPS"), "product", "dot"}, preloaded({"GPUBLAS_CPU_BLAS=" + path}));
    expect_count(child.err, "\n", 1);
    expect_count(child.err, "ignoring GPUBLAS_CPU_BLAS=" + path + ": ", 1);
    expect_count(child.err, cause, 1);
  }
}

void a_named_host_may_return_floats_as_doubles() {
  const Finished child = succeed({built("STEPS"), "product", "dot"},
                                 preloaded({"GPUBLAS_LOG=calls", "GPUBLAS_CPU_BLAS=" + built("F2C_BLAS")}));
  expect_count(child.err, "k=48: host", 1);
  expect_count(child.err, "sdot n=3: host", 1);
}

void a_host_whose_scasum_is_wrong_only_on_longer_vectors_does_not_serve_it() {
  const Finished child = succeed({built("STEPS"), "dot", "magnitudes"},
                                 preloaded({"GPUBLAS_LOG=calls", "GPUBLAS_CPU_BLAS=" + built("PLAIN_BLAS")}));
  expect_count(child.err, "sdot n=3: host", 1);
  expect_count(child.err, "scasum n=10: builtin", 1);
}

void the_usual_limits_on_threads_are_ours() {
  for (const char* limit :
       {"OPENBLAS_NUM_THREADS=1", "MKL_NUM_THREADS=1", "BLIS_NUM_THREADS= 1", "OMP_NUM_THREADS=1,4"})
    succeed({built("SCENES"), "long_calls_start_no_thread"}, {limit, "GPUBLAS_CPU_BLAS=builtin"});
  succeed({"taskset", "-c", std::to_string(sched_getcpu()), built("SCENES"), "long_calls_start_no_thread"},
          {"OMP_PROC_BIND=true"});
  succeed({built("SCENES"), "the_hosts_limit_is_ours"});
}

void our_limit_on_threads_is_the_hosts() {
  for (const char* setting : {"OPENBLAS_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=2"})
    succeed({built("SCENES"), "our_limit_is_the_hosts"}, {setting});
}

void a_small_address_space_gets_the_builtin_kernels() {
  for (const char* limit : {"--as=100000000", "--as=180000000", "--as=250000000"}) {
    const Finished child = succeed({"timeout", "60", "prlimit", limit, built("DEMO_RELINKED"), "300"});
    expect_count(child.out, ", right, ", 2);
  }
}

void a_limit_on_the_size_of_files_does_not_stop_the_summary() {
  const Finished child = succeed({"prlimit", "--fsize=4096", built("COMMAND"), "run", "--log=summary", "sh", "-c",
                                  R"(exec "$STEPS" product product_in_child product_in_program)"});
  expect_count(child.err, "dgemm     host              3 ", 1);
  expect_count(child.err, "the calls of 3 processes", 1);
}

void a_write_of_ours_that_fails_does_not_kill_the_program() {
  const auto under_limit = [](const std::string& command) {
    return succeed({"sh", "-c", "f=$(mktemp); (ulimit -f 0; " + command + " 2>&1; echo status $?) | cat; rm $f"}).out;
  };
  const std::string json = under_limit(R"("$COMMAND" run --json $f "$STEPS" product)");
  expect_count(json, "cannot write the summary to ", 1);
  expect_count(json, "File too large\nstatus 0\n", 1);
  expect_count(under_limit(R"({ "$COMMAND" run --log calls "$STEPS" product 2>$f; })"), "status 0\n", 1);
}

// The second program has 16 MiB of thread-local variables, which the C library takes from each stack.
void our_threads_have_the_same_stack_under_any_limit() {
  for (const char* limit : {"--stack=unlimited", "--stack=500000", "--stack=1000000000"}) {
    if (run({"prlimit", limit, "true"}).status != 0) skip();
    for (const char* program : {"STACKS", "STACKS_WITH_LOCALS"}) {
      const Finished child =
          succeed({"prlimit", limit, built(program)}, {"GPUBLAS_CPU_BLAS=builtin", "GPUBLAS_THREADS=2"});
      assert_string_equal(child.out.c_str(), "8 MiB\n");
    }
  }
}

void no_runtime_library_of_the_systems_is_brought_in() {
  const Finished child = succeed({"cat", "/proc/self/maps"}, preloaded());
  for (const char* library : {"libgcc_s", "libstdc++"}) expect_count(child.out, library, 0);
}

void an_error_handler_may_throw() { succeed({built("SCENES"), "a_handler_throws", "one_solve"}); }

// The loader treats a program whose effective group is not its real one as it does a setuid one.
void a_privileged_program_loads_nothing_that_variables_name() {
  if (geteuid() != 0) skip();
  const Words settings{"GPUBLAS_CPU_BLAS=" + built("PLAIN_BLAS"), "GPUBLAS_LOG=calls"};
  const Words command{built("FORCE_GPU"), built("LIBRARY")};
  const Finished ordinary = succeed(command, settings);
  assert_true(count(ordinary.out, "libplain_blas") > 0 && count(ordinary.out, "privileged") == 0);

  Words privileged{"setpriv", "--egid=65534", "--keep-groups"};
  privileged.insert(privileged.end(), command.begin(), command.end());
  const Finished child = succeed(privileged, settings);
  expect_count(child.out, "privileged", 1);
  for (const char* library : {"libplain_blas", "libopenblas", "libcu"}) expect_count(child.out, library, 0);
  assert_string_equal(
      child.err.c_str(),
      "gpublas: GPUBLAS_MODE=gpu, but calls run on the CPU: the program is setuid or setgid, or has capabilities\n");
}

}  // namespace

int main() {
  const CMUnitTest tests[] = {
      TEST(an_unmodified_program_is_right_and_nothing_is_printed),
      TEST(small_calls_load_no_cuda_and_start_no_thread),
      TEST(a_program_without_blas_calls_loads_no_blas),
      TEST(each_call_can_be_logged),
      TEST(the_summary_counts_calls_and_names_the_host),
      TEST(the_summary_blames_a_missing_driver),
      TEST(a_forked_child_is_in_its_parents_summary),
      TEST(a_bad_setting_is_reported_once),
      TEST(asking_for_an_absent_gpu_gives_one_line),
      TEST(a_bad_argument_gives_one_line_and_returns),
      TEST(a_handler_in_a_shared_library_gets_the_report),
      TEST(a_plugins_private_blas_is_the_host),
      TEST(each_naming_has_its_own_host),
      TEST(reference_code_is_outrun_unless_it_is_named_or_the_callers_own),
      TEST(a_forked_child_has_threads_of_its_own),
      TEST(an_unsuitable_host_is_refused_with_the_cause),
      TEST(a_named_host_may_return_floats_as_doubles),
      TEST(a_host_whose_scasum_is_wrong_only_on_longer_vectors_does_not_serve_it),
      TEST(the_usual_limits_on_threads_are_ours),
      TEST(our_limit_on_threads_is_the_hosts),
      TEST(a_small_address_space_gets_the_builtin_kernels),
      TEST(a_limit_on_the_size_of_files_does_not_stop_the_summary),
      TEST(a_write_of_ours_that_fails_does_not_kill_the_program),
      TEST(our_threads_have_the_same_stack_under_any_limit),
      TEST(no_runtime_library_of_the_systems_is_brought_in),
      TEST(an_error_handler_may_throw),
      TEST(a_privileged_program_loads_nothing_that_variables_name),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
