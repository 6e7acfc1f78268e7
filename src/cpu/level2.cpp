// Level 2. Threads share gemv, gbmv and the rank updates. The symmetric and triangular routines get threads only in
// full storage, through gemv.
#include "cpu/builtin.h"
#include "cpu/columns.h"
#include "cpu/gemv.h"

namespace gpublas::cpu {
namespace {

// A full triangle is halved down to this size, which leaves most of the work to gemv in the rectangles.
constexpr Index kSmallTriangle = 64;

struct Halves {
  Range first, second;
  Region rectangle;

  Halves(Range whole, Uplo uplo)
      : first{whole.begin, whole.begin + round_up(whole.size() / 2, kSmallTriangle / 2)},
        second{first.end, whole.end},
        rectangle(uplo == Uplo::upper ? Region{first, second} : Region{second, first}) {}
};

bool is_halved(const Call& call, Range part) {
  return storage(call.routine) == Storage::full && part.size() > kSmallTriangle;
}

template <class T>
void band_product(const Call& call, T alpha, Vector<T> x, Vector<T> y) {
  const Columns<T> a(call, call.a);
  const bool conjugate = conjugates(call.op_a);
  const Index bytes = call.a.cols * (call.below + call.above + 1) * Index{sizeof(T)};
  parallel_ranges(y.size, 64, threads_for_bytes(bytes), [&](Range own) {
    apply_beta(call.beta.as<T>(), y[own]);
    if (transposes(call.op_a)) {
      for (Index j = own.begin; j < own.end; ++j) y[j] += scaled(alpha, dot(a[j][a.rows(j)], conjugate, x[a.rows(j)]));
      return;
    }
    const Range cols = Range{own.begin - call.below, own.end + call.above}.within({0, call.a.cols});
    for (Index j = cols.begin; j < cols.end; ++j) {
      const Range rows = a.rows(j).within(own);
      add_scaled(a[j][rows], conjugate, scaled(alpha, x[j]), y[rows]);
    }
  });
}

// y += alpha a x for the diagonal block `part` of a symmetric or Hermitian matrix.
template <class T>
void add_symmetric_product(const Call& call, Range part, T alpha, Vector<T> x, Vector<T> y) {
  const bool conjugate = conjugates(call.op_a);
  if (is_halved(call, part)) {
    const auto [first, second, rectangle] = Halves(part, call.uplo);
    add_symmetric_product(call, first, alpha, x, y);
    add_symmetric_product(call, second, alpha, x, y);
    gemv(call.a.block(rectangle), make_op(false, conjugate), alpha, x[rectangle.cols], T(1), y[rectangle.rows]);
    gemv(call.a.block(rectangle), make_op(true, !conjugate), alpha, x[rectangle.rows], T(1), y[rectangle.cols]);
    return;
  }
  const Columns<T> a(call, call.a, call.uplo);
  for (Index j = part.begin; j < part.end; ++j) {
    const Range rows = a.off_diagonal(j).within(part);
    add_scaled(a[j][rows], conjugate, scaled(alpha, x[j]), y[rows]);
    y[j] += scaled(alpha, dot(a[j][rows], !conjugate, x[rows]) + x[j] * std::real(a[j][j]));
  }
}

// x = op(a) x, or inverse(op(a)) x, for the diagonal block `part`.
template <class T>
void apply_triangle(const Call& call, Range part, bool solve, Vector<T> x) {
  // A solve uses the elements that it has finished, and a product those that it has yet to overwrite.
  const bool forwards = ((call.uplo == Uplo::lower) != transposes(call.op_a)) == solve;
  const Real<T> sign = solve ? -1 : 1;
  if (is_halved(call, part)) {
    const auto [first, second, rectangle] = Halves(part, call.uplo);
    const auto [written, read] = stored(call.op_a, rectangle.rows, rectangle.cols);
    apply_triangle(call, forwards ? first : second, solve, x);
    gemv(call.a.block(rectangle), call.op_a, T(sign), x[read], T(1), x[written]);
    apply_triangle(call, forwards ? second : first, solve, x);
    return;
  }
  const Columns<T> a(call, call.a, call.uplo);
  const bool conjugate = conjugates(call.op_a);
  for (Index step = 0; step < part.size(); ++step) {
    const Index j = forwards ? part.begin + step : part.end - 1 - step;
    const Range rows = a.off_diagonal(j).within(part);
    const auto apply_diagonal = [&] {
      if (call.diag == Diag::unit) return;
      const T diagonal = conjugate_if(conjugate, a[j][j]);
      x[j] = solve ? divide(x[j], diagonal) : multiply(diagonal, x[j]);
    };
    // Netlib passes over zeros, which lets a singular system with a zero right-hand side through.
    if (!transposes(call.op_a) && x[j] == T(0)) continue;
    if (solve != transposes(call.op_a)) apply_diagonal();
    if (transposes(call.op_a)) {
      x[j] += sign * dot(a[j][rows], conjugate, x[rows]);
    } else {
      add_scaled(a[j][rows], conjugate, sign * x[j], x[rows]);
    }
    if (solve == transposes(call.op_a)) apply_diagonal();
  }
}

template <class T>
void rank_update(const Call& call, T alpha) {
  const bool general = call.routine == Routine::ger || call.routine == Routine::gerc;
  const bool twice = call.routine == Routine::syr2 || call.routine == Routine::spr2;
  const Columns<T> c = general ? Columns<T>(call, call.c) : Columns<T>(call, call.c, call.uplo);
  const auto x = Vector<T>::of(call.a);
  const auto y = general || twice ? Vector<T>::of(call.b) : x;
  const bool conjugate_column = conjugates(call.op_a);
  const bool conjugate_row = general ? call.routine == Routine::gerc : !conjugate_column;
  const auto update = [&](Range cols) {
    Buffer<T> x_buffer;
    Buffer<T> y_buffer;
    const bool contiguous = x.step == 1 && (!twice || y.step == 1);
    for_each_step({c.rows(cols.begin).begin, c.rows(cols.end - 1).end}, contiguous ? x.size : Buffer<T>::kSize,
                  [&](Range block) {
                    const Vector<T> x_block = x_buffer.gather(x[block]);
                    const Vector<T> y_block = twice ? y_buffer.gather(y[block]) : x_block;
                    for (Index j = cols.begin; j < cols.end; ++j) {
                      const Range rows = c.rows(j).within(block);
                      const Range in_block{rows.begin - block.begin, rows.end - block.begin};
                      add_scaled(x_block[in_block], conjugate_column, scaled(alpha, conjugate_if(conjugate_row, y[j])),
                                 c[j][rows]);
                      if (!twice) continue;
                      add_scaled(y_block[in_block], conjugate_column,
                                 scaled(conjugate(alpha), conjugate_if(conjugate_row, x[j])), c[j][rows]);
                    }
                  });
    for (Index j = cols.begin; kComplex<T> && !general && j < cols.end; ++j) c[j][j] = std::real(c[j][j]);
  };
  // A triangle's columns differ in length, so it is cut finer than the threads.
  const int threads = threads_for_bytes(call.c.bytes() / (general ? 1 : 2));
  const Index width = ceil_div(call.c.cols, general || threads == 1 ? threads : 4 * threads);
  parallel_for(ceil_div(call.c.cols, width), threads, [&](Index part) {
    update({part * width, std::min((part + 1) * width, call.c.cols)});
  });
}

template <class T>
void level2(const Call& call) {
  using enum Routine;
  const T alpha = call.alpha.as<T>();
  const auto x = Vector<T>::of(call.b);
  const auto y = Vector<T>::of(call.c);
  switch (call.routine) {
    case gemv: return cpu::gemv(call.a, call.op_a, alpha, x, call.beta.as<T>(), y);
    case gbmv: return band_product(call, alpha, x, y);
    case symv:
    case sbmv:
    case spmv: apply_beta(call.beta.as<T>(), y); return add_symmetric_product(call, {0, y.size}, alpha, x, y);
    case trmv:
    case tbmv:
    case tpmv: return apply_triangle(call, {0, y.size}, false, y);
    case trsv:
    case tbsv:
    case tpsv: return apply_triangle(call, {0, y.size}, true, y);
    default: return rank_update(call, alpha);
  }
}

}  // namespace

void run_level2(const Call& call) {
  with_type(call.precision, [&]<class T>(T) { level2<T>(call); });
}

}  // namespace gpublas::cpu
