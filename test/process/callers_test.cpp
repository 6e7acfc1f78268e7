// Each caller gets the library that it would have had, in the convention that it speaks.
#include "process/child.h"

#include "support/cmocka.h"

namespace {

using namespace process;

constexpr const char* kResults =
    "zdotc 11-2i, cdotu -5+10i, sdot 25 and 25, snrm2 5, slange 5, slange 5, isamax 2, dgemm 10 11 21 25\n";

std::string preload(const char* library = "LIBRARY") { return "LD_PRELOAD=" + built(library); }

std::string plugin(const std::string& name) { return built("FIXTURES") + "/lib" + name + "_caller.so"; }

std::string without_lines(std::string text, const std::string& part) {
  for (std::size_t at = 0; (at = text.find(part)) != std::string::npos;) text.erase(at, text.find('\n', at) + 1 - at);
  return text;
}

// The plugins also print how many calls their own libraries served.
void expect_no_change(const Words& arguments, int plugins) {
  const Words command = Words{built("USE_PLUGINS")} + arguments;
  const std::string alone = succeed(command).out;
  expect_count(alone, kResults, plugins);
  for (const char* log : {"GPUBLAS_LOG=off", "GPUBLAS_LOG=calls"})
    assert_string_equal(succeed(command, {preload(), log}).out.c_str(), alone.c_str());

  const Words elsewhere[] = {{preload("SIMULATED"), "GPUBLAS_MODE=gpu", "GPUBLAS_LOG=calls"},
                             {preload(), "GPUBLAS_CPU_BLAS=builtin", "GPUBLAS_LOG=calls"},
                             {preload(), "GPUBLAS_CPU_BLAS=libopenblas.so.0", "GPUBLAS_LOG=calls"}};
  for (const auto& [settings, place] :
       {std::pair(elsewhere[0], "gpu"), {elsewhere[1], "builtin"}, {elsewhere[2], "host"}}) {
    const Finished child = succeed(command, settings);
    assert_string_equal(without_lines(child.out, "its library").c_str(), without_lines(alone, "its library").c_str());
    expect_count(child.out, "its library served 0\n", plugins);
    for (const char* call : {"zdotc n=1: ", "cdotu n=1: ", "snrm2 n=2: ", "m=2 n=2 k=2: "})
      expect_count(child.err, call + std::string(place), plugins);
  }
}

void four_conventions_share_a_process() {
  expect_no_change({plugin("plain"), plugin("wide"), plugin("f2c"), plugin("intel")}, 4);
  expect_no_change({plugin("intel"), plugin("f2c"), plugin("wide"), plugin("plain")}, 4);
}

void lazily_bound_callers_are_told_apart() {
  expect_no_change({"lazy", plugin("lazy_f2c"), plugin("lazy_wide"), plugin("plain")}, 3);
}

void a_plugin_may_take_the_place_of_another() {
  expect_no_change({plugin("f2c"), "close", plugin("wide"), "close", plugin("plain")}, 3);
}

void a_global_library_serves_later_plugins_and_lookups_by_name() {
  const Words command{built("USE_PLUGINS"), plugin("plain"), "global", plugin("f2c"), plugin("lazy_f2c")};
  const std::string alone = succeed(command).out;
  expect_count(alone, "by name 55\n", 1);
  assert_string_equal(succeed(command, {preload()}).out.c_str(), alone.c_str());
}

// GOT entries that are bound, lazy and read-only, of plugins that came before it and after.
void installing_later_is_as_good_as_preloading() {
  const Words earlier{plugin("wide"), plugin("f2c"), "lazy", plugin("lazy_f2c")};
  const Words later{plugin("intel"), plugin("lazy_wide"), plugin("plain")};
  const Words program{built("USE_PLUGINS")};
  const std::string alone = succeed(program + earlier + later).out;
  const auto expect_calls = [&](const Words& steps, int plugins) {
    const Finished child = succeed(program + steps, {"GPUBLAS_LOG=calls"});
    assert_string_equal(child.out.c_str(), alone.c_str());
    expect_count(child.err, "m=2 n=2 k=2: host", plugins);
  };
  expect_calls(earlier + Words{"install"} + later, 6);
  expect_calls(earlier + Words{"install", "uninstall"} + later, 0);
  expect_calls(earlier + Words{"install", "uninstall"} + later + Words{"install"}, 6);

  const Finished builtin = succeed(program + earlier + Words{"install"} + later, {"GPUBLAS_CPU_BLAS=builtin"});
  assert_string_equal(without_lines(builtin.out, "its library").c_str(), without_lines(alone, "its library").c_str());
  expect_count(builtin.out, "its library served 0\n", 6);

  const Finished left = succeed(program + earlier + Words{"uninstall"} + later, {preload(), "GPUBLAS_LOG=calls"});
  assert_string_equal(left.out.c_str(), alone.c_str());
  assert_string_equal(left.err.c_str(), "");
}

void a_call_that_its_library_passes_on_is_counted_once() {
  const Finished child = succeed({built("USE_PLUGINS"), plugin("plain")}, {preload(), "GPUBLAS_LOG=summary"});
  expect_count(child.err, "sdot      host              4 ", 1);
}

// As a BLAS and as a LAPACK.
void the_summary_names_each_callers_library() {
  const Finished child =
      succeed({built("USE_PLUGINS"), plugin("plain"), plugin("wide")}, {preload(), "GPUBLAS_LOG=summary"});
  for (const char* library : {"libplain_blas.so\n", "libwide_blas.so\n"}) expect_count(child.err, library, 2);
}

void an_unknown_convention_is_passed_through() {
  const Words command{built("USE_PLUGINS"), plugin("opaque")};
  const Finished child = succeed(command, {preload("SIMULATED"), "GPUBLAS_MODE=gpu", "GPUBLAS_LOG=summary"});
  assert_string_equal(child.out.c_str(), succeed(command).out.c_str());
  expect_count(child.err, "convention unknown, so passed through untouched: dgemm_: ", 1);
  expect_count(child.err, " gpu ", 0);
}

// Its author followed our headers, and added a library for the routines that we lack.
void a_relinked_caller_keeps_our_convention() {
  const Finished child = succeed({built("USE_PLUGINS"), plugin("relinked")}, {"GPUBLAS_LOG=summary"});
  expect_count(child.out, kResults, 1);
  // That one is reference code.
  expect_count(child.err, "dgemm     builtin ", 1);
  expect_count(child.err, "libf2c_blas.so\n", 2);
}

void a_dispatcher_works_below_us_and_above_us() {
  const std::string ours = built("LIBRARY"), openblas = "libopenblas.so.0";
  for (const auto& [first, second] : {std::pair(ours, openblas), {openblas, ours}}) {
    for (const std::string& preloaded : {preload(), std::string("LD_PRELOAD=")}) {
      for (const char* log : {"GPUBLAS_LOG=off", "GPUBLAS_LOG=summary"}) {
        const Finished child =
            succeed({built("USE_DISPATCHER"), second, first}, {"FLEXIBLAS=" + first, preloaded, log});
        expect_count(child.out, "dgemm 10 11 21 25, dgetrf 2 0.5 4 2, info 0\n", 3);
      }
    }
  }
}

void a_dispatcher_is_not_taken_for_openblas() {
  succeed({built("SCENES"), "row_major_adjoint"},
          {"GPUBLAS_CPU_BLAS=" + built("DISPATCHER"), "FLEXIBLAS=libopenblas.so.0"});
}

void a_fork_gives_up_on_a_host_that_waits_for_the_fork() { succeed({"timeout", "60", built("STUBBORN")}, {preload()}); }

void a_fork_does_not_wait_for_a_host_without_threads() { succeed({built("SERIAL")}, {preload(), "GPUBLAS_MODE=cpu"}); }

void a_hosts_own_thread_may_exit() { succeed({"timeout", "60", built("STUBBORN"), "exit"}, {preload()}); }

}  // namespace

int main() {
  const CMUnitTest tests[] = {
      TEST(four_conventions_share_a_process),
      TEST(lazily_bound_callers_are_told_apart),
      TEST(a_plugin_may_take_the_place_of_another),
      TEST(a_global_library_serves_later_plugins_and_lookups_by_name),
      TEST(installing_later_is_as_good_as_preloading),
      TEST(a_call_that_its_library_passes_on_is_counted_once),
      TEST(the_summary_names_each_callers_library),
      TEST(an_unknown_convention_is_passed_through),
      TEST(a_relinked_caller_keeps_our_convention),
      TEST(a_dispatcher_works_below_us_and_above_us),
      TEST(a_dispatcher_is_not_taken_for_openblas),
      TEST(a_fork_gives_up_on_a_host_that_waits_for_the_fork),
      TEST(a_fork_does_not_wait_for_a_host_without_threads),
      TEST(a_hosts_own_thread_may_exit),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
