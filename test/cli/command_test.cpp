// The gpublas command, as a user runs it.
#include <sys/wait.h>

#include <csignal>
#include <filesystem>

#include "process/child.h"

#include "support/cmocka.h"

namespace {

using namespace process;

Finished gpublas(Words arguments, const Words& environment = {}) {
  arguments.insert(arguments.begin(), built("COMMAND"));
  return run(arguments, environment);
}

void expect_exit(const Finished& child, int code, const char* message = nullptr) {
  assert_true(WIFEXITED(child.status));
  assert_int_equal(WEXITSTATUS(child.status), code);
  if (message != nullptr) expect_count(code == 0 ? child.out : child.err, message, 1);
}

void help_and_version() {
  expect_exit(gpublas({"--version"}), 0, "gpublas 0.");
  expect_exit(gpublas({"--help"}), 0, "usage: gpublas COMMAND");
  for (const std::string command : {"run", "info", "bench"})
    expect_exit(gpublas({command, "--help"}), 0,
                ("usage: gpublas " + command + (command == "bench" ? " [" : "")).c_str());
}

void bad_usage_names_the_cause() {
  expect_exit(gpublas({}), 2, "usage: ");
  expect_exit(gpublas({"walk"}), 2, "no command 'walk'");
  expect_exit(gpublas({"run", "--"}), 2, "name a program");
  expect_exit(gpublas({"run", "--log", "loud", "true"}), 2, "--log takes summary|calls|off, not 'loud'");
  expect_exit(gpublas({"run", "--start", "soon", "true"}), 2, "--start takes auto|now, not 'soon'");
  expect_exit(gpublas({"run", "--json", "/no/folder/x", "true"}), 2, "/no/folder/x: No such file");
  expect_exit(gpublas({"run", "--fast", "true"}), 2, "'--fast'");
  expect_exit(gpublas({"info", "more"}), 2, "only option is --brief");
  expect_exit(gpublas({"bench", "dgemm:big"}), 2, "'big' is no number");
  expect_exit(gpublas({"bench", "dgemm:8:mixed"}), 2, "need --sweep");
  expect_exit(gpublas({"bench", "-host"}), 2, "'-host'");
  expect_exit(gpublas({"bench", "--secnds=0"}), 2, "'--secnds=0'");
}

void figures_that_cannot_be_written_are_a_failure() {
  for (const char* kind : {"--sweep", "--peers=openblas"})
    expect_exit(gpublas({"bench", kind, "--seconds=0", "--csv", "/dev/full", "ddot:5"}), 2, "/dev/full: No space left");
}

void reuse_takes_its_value_in_any_form() {
  const auto value_after = [](const Words& options) {
    return gpublas(Words{"run"} + options + Words{"printenv", "GPUBLAS_REUSE"}).out;
  };
  assert_string_equal(value_after({"--reuse"}).c_str(), "on\n");
  assert_string_equal(value_after({"--reuse", "--"}).c_str(), "on\n");
  assert_string_equal(value_after({"--reuse=auto"}).c_str(), "auto\n");
  assert_string_equal(value_after({"--reuse", "Off", "--"}).c_str(), "off\n");
}

void run_preloads_the_library() {
  const Finished child = gpublas({"run", "--log=Calls", "--mode", "CPU", "--", built("STEPS"), "product"});
  expect_exit(child, 0);
  expect_count(child.err, "\n", 1);
  expect_count(child.err, "(GPUBLAS_MODE=cpu)", 1);
  assert_string_equal(gpublas({"run", built("STEPS"), "product"}).err.c_str(), "");
  const Finished shell = gpublas({"run", "sh", "-c", "echo $LD_PRELOAD"}, {"LD_PRELOAD=libm.so.6"});
  expect_count(shell.out, std::filesystem::canonical(built("LIBRARY")).string() + ":libm.so.6\n", 1);
}

void run_leaves_the_programs_options_status_and_signals_alone() {
  expect_exit(gpublas({"run", "printf", "%s|", "--help", "--log", "a b"}), 0, "--help|--log|a b|");
  expect_exit(gpublas({"run", "--", "sh", "-c", "exit 37"}), 37);
  expect_exit(gpublas({"run", "--", "sh", "-c", "trap 'exit 5' TERM; kill $$; sleep 9"}), 5);
  const Finished killed = gpublas({"run", "--", "sh", "-c", "kill -USR1 $$"});
  assert_true(WIFSIGNALED(killed.status) && WTERMSIG(killed.status) == SIGUSR1);
  expect_exit(gpublas({"run", "--", "no-such-program"}), 127, "no-such-program: No such file");
  expect_exit(gpublas({"run", "--", "/"}), 126, "/: Permission denied");
}

void run_says_when_nothing_was_intercepted() {
  expect_count(gpublas({"run", "--log", "summary", built("STEPS")}).err, "no BLAS call", 1);
  expect_count(gpublas({"run", built("STEPS")}, {"GPUBLAS_LOG= Summary"}).err, "no BLAS call", 1);
  expect_count(gpublas({"run", "--log", "off", built("STEPS")}).err, "no BLAS call", 0);
  const std::string script = "\"$STEPS\"; exec \"$STEPS\" dot";
  expect_count(gpublas({"run", "--log", "summary", "sh", "-c", script}).err, "no BLAS call", 0);
}

void info_says_why_no_gpu_is_usable() {
  const Finished child = gpublas({"info"}, {"CUDA_VISIBLE_DEVICES=", "GPUBLAS_THREADS=3", "GPUBLAS_GPU_MEMORY=1g"});
  expect_exit(child, 1);
  for (const char* part : {"libgpublas.so", "host BLAS              /", "host LAPACK            /",
                           "THREADS        3\n", "1024 MiB", "none is usable", "CUDA_VISIBLE_DEVICES   ''"})
    expect_count(child.out, part, 1);
  assert_int_equal(count(child.out, "hides every GPU") + count(child.out, "no CUDA support"), 1);
  expect_count(gpublas({"info"}, {"GPUBLAS_MODE=cpu"}).out, "usable         GPUBLAS_MODE=cpu", 1);
}

void the_sweep_checks_and_reports_each_case() {
  const Finished child = gpublas({"bench", "--sweep", "--seconds=0", "ddot:5", "dtrsm:20:mixed"});
  expect_exit(child, 0, "dtrsm:20:mixed                   host ");
  expect_count(child.out, " of 2 cases", 2);
}

void the_benchmark_compares_with_each_peer() {
  const Finished child = gpublas({"bench", "--peers=builtin,openblas", "--seconds=0", "ddot:5", "dgemm:20"});
  expect_exit(child, 0, " times the speed of openblas (geometric mean of 2 cases)");
}

}  // namespace

int main() {
  const CMUnitTest tests[] = {
      TEST(help_and_version),
      TEST(bad_usage_names_the_cause),
      TEST(figures_that_cannot_be_written_are_a_failure),
      TEST(run_preloads_the_library),
      TEST(reuse_takes_its_value_in_any_form),
      TEST(run_leaves_the_programs_options_status_and_signals_alone),
      TEST(run_says_when_nothing_was_intercepted),
      TEST(info_says_why_no_gpu_is_usable),
      TEST(the_benchmark_compares_with_each_peer),
      TEST(the_sweep_checks_and_reports_each_case),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
