// The built-in kernels on a thread with little stack.
#include <pthread.h>

#include <vector>

#include "cpu/builtin.h"

#include "support/cmocka.h"

namespace stack_test {
namespace {

using namespace gpublas;

// Of 32 KiB, the rest is for the entry points, the loader and the program.
constexpr std::size_t kStack = 24 << 10;

void run_on_small_stack(Call call) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  if (pthread_attr_setstacksize(&attributes, kStack) != 0) skip();
  const auto run = [](void* given) -> void* { return cpu::run(*static_cast<Call*>(given)), nullptr; };
  pthread_t thread{};
  assert_int_equal(pthread_create(&thread, &attributes, run, &call), 0);
  pthread_join(thread, nullptr);
}

template <class T>
void check(Routine routine, Index n, Index step, Op op, Side side) {
  const std::size_t size = n * n * step + 2;
  std::vector<T> ones(size, T(1)), b(size, T(1));
  const auto call_on = [&](std::vector<T>& a, std::vector<T>& c) {
    const auto square = [&](const std::vector<T>& x) { return Matrix::of(x.data(), n, n, n); };
    const auto line = [&](const std::vector<T>& x) {
      return Matrix::of(x.data(), 1, level(routine) == 1 ? n * n : n, step);
    };
    const bool updates = traits(routine).operands.back().is_matrix;
    return Call{.routine = routine,
                .precision = kPrecisionOf<T>,
                .op_a = level(routine) != 2 || is_among(routine, {Routine::gemv, Routine::gbmv}) ? op : Op::none,
                .side = side,
                .diag = Diag::unit,
                .below = 2,
                .above = 2,
                .alpha = Scalar(T(2)),
                .beta = Scalar(T(1)),
                .a = level(routine) == 1 || (level(routine) == 2 && updates) ? line(a) : square(a),
                .b = level(routine) == 3 ? square(b) : line(b),
                .c = is_reduction(routine) ? Matrix::of(c.data(), 1, 1, 1)
                     : updates             ? square(c)
                                           : line(c)};
  };
  std::vector<T> a(ones), c(ones), other_a(ones), other_c(ones);
  cpu::run(call_on(a, c));
  run_on_small_stack(call_on(other_a, other_c));
  assert_memory_equal(c.data(), other_c.data(), size * sizeof(T));
}

void every_routine_gives_what_it_does_on_a_large_one() {
  for_each_routine([](Routine routine, Precision precision) {
    if (is_lapack(routine)) return;
    for (const Index n : {23, 47, 420}) {
      with_type(precision, [&]<class T>(T) {
        check<T>(routine, n, 1, Op::none, Side::left);
        check<T>(routine, n, 2, Op::transpose, Side::right);
      });
    }
  });
}

}  // namespace

int run_all() {
  const CMUnitTest tests[] = {TEST(every_routine_gives_what_it_does_on_a_large_one)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}

}  // namespace stack_test
