// The columns that have been written are the start of a blocked factorisation, which the host can continue. So no copy
// of the input is needed, which would double the memory of the program's largest matrix.
#include "gpu/planners/lapack_parts.h"

#include <algorithm>
#include <cstring>

namespace gpublas::gpu {
namespace {

class Continuation {
 public:
  Continuation(const Call& call, Index columns, Fallback run)
      : call_(call),
        run_(run),
        top_{0, std::min(columns, call.a.rows)},
        bottom_{top_.end, call.a.rows},
        left_{0, columns},
        right_{columns, call.a.cols} {}

  void lu() const {
    const Range later{top_.end, call_.b.cols};
    for (Index row = later.end - 1; row >= later.begin; --row) interchange(row, left_);
    for (Index row = 0; row < top_.end; ++row) interchange(row, right_);
    Call solve = blas(Routine::trsm, 1, block(top_, top_), block(top_, right_));
    solve.uplo = Uplo::lower;
    solve.diag = Diag::unit;
    run_(solve);
    if (bottom_.size() == 0) return;
    Call update = blas(Routine::gemm, -1, block(bottom_, top_), block(bottom_, right_));
    update.b = block(top_, right_);
    run_(update);
    factorise_the_rest();
    for (Index row = later.begin; row < later.end; ++row) {
      set_pivot(row, pivot(row) + top_.end);
      interchange(row, left_);
    }
  }

  void cholesky() const {
    const bool upper = call_.uplo == Uplo::upper, complex = is_complex(call_.precision);
    const Matrix border = upper ? block(top_, right_) : block(bottom_, left_);
    Call solve = blas(Routine::trsm, 1, block(top_, left_), border);
    Call update = blas(complex ? Routine::herk : Routine::syrk, -1, border, block(bottom_, right_));
    update.b = border;
    solve.op_a = update.op_a = make_op(upper, upper && complex);
    if (upper) run_(solve);
    run_(update);
    factorise_the_rest();
  }

  void qr() const {
    Call reflect = call_;
    reflect.routine = Routine::ormqr;
    reflect.a.cols = reflect.b.cols = top_.end;
    reflect.c = block({0, call_.a.rows}, right_);
    run_(reflect);
    if (bottom_.size() > 0) factorise_the_rest();
  }

 private:
  [[nodiscard]] Matrix block(Range rows, Range cols) const { return call_.a.block({rows, cols}); }

  [[nodiscard]] Call blas(Routine routine, double alpha, const Matrix& a, const Matrix& c) const {
    return {.routine = routine,
            .precision = call_.precision,
            .uplo = call_.uplo,
            .naming = call_.naming,
            .host = call_.host,
            .alpha = Scalar::of(call_.precision, alpha),
            .beta = Scalar::one(call_.precision),
            .a = a,
            .c = c};
  }

  void factorise_the_rest() const {
    Call rest = call_;
    rest.a = block(bottom_, right_);
    if (rest.has_array(Role::b)) rest.b = call_.b.block({{0, 1}, {top_.end, call_.b.cols}});
    run_(rest);
    if (*call_.work->info > 0) *call_.work->info += static_cast<int>(top_.end);
  }

  // Pivots of either width are small and positive, so their first four bytes will do.
  [[nodiscard]] Index pivot(Index row) const {
    int number = 0;
    std::memcpy(&number, call_.b.address(0, row), sizeof number);
    return number;
  }
  void set_pivot(Index row, Index number) const { std::memcpy(call_.b.address(0, row), &number, sizeof(int)); }

  void interchange(Index row, Range cols) const {
    const Index other = pivot(row) - 1;
    if (other != row) run_(blas(Routine::swap, 1, block({row, row + 1}, cols), block({other, other + 1}, cols)));
  }

  Call call_;
  Fallback run_;
  Range top_, bottom_, left_, right_;
};

void finish_matrix(Call call, Index columns, Fallback run) {
  const Continuation continuation(call, columns, run);
  switch (call.routine) {
    case Routine::getrf: return continuation.lu();
    case Routine::potrf: return continuation.cholesky();
    case Routine::geqrf: return continuation.qr();
    default:
      // The first columns of Q depend on the first reflectors alone.
      call.a.cols -= columns;
      call.b.cols = std::min(call.b.cols, call.a.cols);
      run(call);
  }
}

}  // namespace

Call matrix_part(Call call) {
  if (call.routine == Routine::gesv) call.routine = Routine::getrf;
  if (call.routine == Routine::posv) call.routine = Routine::potrf;
  call.c = {};
  return call;
}

Call solving_part(Call call) {
  call.routine = has_pivots(call.routine) ? Routine::getrs : Routine::potrs;
  return call;
}

Matrix spare_eigenvectors(const Call& call) {
  return {call.work->numbers.data, call.a.rows, call.a.cols, call.a.rows, call.a.element_size};
}

void resume_lapack(const Call& call, Index columns, Fallback run) {
  const Matrix& a = call.a;
  if (columns == 0 || (call.routine == Routine::syevd && columns < a.cols)) return run(call);
  if (call.routine == Routine::syevd) {
    for (Index col = 0; col < a.cols; ++col)
      std::memcpy(a.address(0, col), spare_eigenvectors(call).address(0, col), a.rows * a.element_size);
    return;
  }
  if (changes_matrix(call)) {
    if (columns < a.cols) finish_matrix(matrix_part(call), columns, run);
    columns = std::max<Index>(columns - a.cols, 0);
  }
  if (!solves(call) || *call.work->info != 0) return;
  Call rest = solving_part(call);
  rest.c = call.c.block({{0, call.c.rows}, {columns, call.c.cols}});
  run(rest);
}

}  // namespace gpublas::gpu
