// A host gives up one thread for the length of a call.
#include "host/threads.h"
#include "support/openblas.h"

#include "support/cmocka.h"

namespace host_threads_test {
namespace {

using namespace gpublas;

void set_threads(int count) { support::openblas_function<void(int)>("openblas_set_num_threads")(count); }

host::ThreadControl openblas_on(int threads) {
  if (support::openblas_function<int()>("openblas_get_parallel")() != 1) skip();
  set_threads(threads);
  const std::optional<os::SharedLibrary> library = os::SharedLibrary::open_if_loaded("libopenblas.so.0");
  return library ? host::ThreadControl(*library, Naming{}) : host::ThreadControl();
}

void the_thread_comes_back() {
  const host::ThreadControl control = openblas_on(4);
  {
    const host::OneThreadFewer fewer(control);
    assert_int_equal(control.count(), 3);
  }
  assert_int_equal(control.count(), 4);
}

void a_number_that_the_program_sets_meanwhile_stays() {
  const host::ThreadControl control = openblas_on(4);
  {
    const host::OneThreadFewer fewer(control);
    set_threads(1);
  }
  assert_int_equal(control.count(), 1);
}

void overlapping_calls_take_one_thread_and_give_it_back() {
  const host::ThreadControl control = openblas_on(6);
  std::optional<host::OneThreadFewer> first(std::in_place, control);
  std::optional<host::OneThreadFewer> second(std::in_place, control);
  assert_int_equal(control.count(), 5);
  first.reset();
  second.reset();
  assert_int_equal(control.count(), 6);
}

void a_small_team_keeps_its_threads() {
  const host::ThreadControl control = openblas_on(2);
  const host::OneThreadFewer fewer(control);
  assert_int_equal(control.count(), 2);
}

}  // namespace

int run_all() {
  const CMUnitTest tests[] = {TEST(the_thread_comes_back), TEST(a_number_that_the_program_sets_meanwhile_stays),
                              TEST(overlapping_calls_take_one_thread_and_give_it_back),
                              TEST(a_small_team_keeps_its_threads)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}

}  // namespace host_threads_test
