// Level 3, all on the one product of product.h. symm and hemm mirror their triangle while packing it, and gemmtr and
// the rank-k updates limit the product to a triangle of C.
#include <optional>

#include "cpu/builtin.h"
#include "cpu/gemv.h"
#include "cpu/product.h"
#include "cpu/triangular.h"

namespace gpublas::cpu {
namespace {

template <class T>
void clear_imaginary_diagonal(const Call& call) {
  for (Index i = 0; has_real_diagonal(call.routine) && i < call.c.rows; ++i)
    call.c.at<T>(i, i) = std::real(call.c.at<T>(i, i));
}

// Packing would cost as much as the product when an operand is one vector.
template <class T>
bool run_as_gemv(const Call& call) {
  const auto only_line = [&](const Matrix& matrix) {
    return Vector<T>{&matrix.at<T>(0, 0), matrix.rows * matrix.cols, matrix.cols == 1 ? 1 : matrix.ld};
  };
  const bool column = call.c.cols == 1 && !conjugates(call.op_b);
  if (!column && (call.c.rows != 1 || conjugates(call.op_a))) return false;
  gemv(column ? call.a : call.b, column ? call.op_a : transposed(call.op_b), call.alpha.as<T>(),
       only_line(column ? call.b : call.a), call.beta.as<T>(), only_line(call.c));
  return true;
}

template <class T>
[[gnu::noinline]] bool run_as_small(const Call& call) {
  constexpr Index kLargest = 48;
  const Matrix& c = call.c;
  if (call.routine != Routine::gemm || std::max({c.rows, c.cols, call.depth()}) > kLargest / kParts<T>) return false;
  Block<T> a{&call.a.at<T>(0, 0), call.a.rows, call.a.cols, call.a.ld, conjugates(call.op_a)};
  Buffer<T> on_stack;
  std::optional<Scratch> scratch;
  if (transposes(call.op_a)) {
    T* turned = a.rows * a.cols <= Buffer<T>::kSize ? on_stack.data() : scratch.emplace().data<T>();
    if (turned == nullptr) return false;
    kernels<T>().transpose(a, turned, c.rows);
    a = {turned, c.rows, a.rows, c.rows, false};
  }
  Lines<T> b{&call.b.at<T>(0, 0), call.b.ld, 1, conjugates(call.op_b)};
  if (transposes(call.op_b)) std::swap(b.line_stride, b.term_stride);
  kernels<T>().multiply_small(a, b, c.cols, call.alpha.as<T>(), call.beta.as<T>(), &c.at<T>(0, 0), c.ld);
  return true;
}

template <class T>
void omatcopy(const Call& call) {
  // Whole cache lines on both sides, and few enough pages for the TLB.
  constexpr Index kEdge = 512 / sizeof(T);
  const Matrix& c = call.c;
  const bool conjugate = conjugates(call.op_a);
  parallel_ranges(c.cols, kEdge, threads_for_bytes(c.bytes()), [&](Range own) {
    for_each_step(own, kEdge, [&](Range cols) {
      for_each_step({0, c.rows}, transposes(call.op_a) ? kEdge : c.rows, [&](Range rows) {
        const Matrix a = call.a.block(stored(call.op_a, rows, cols));
        if (transposes(call.op_a)) {
          kernels<T>().transpose({&a.at<T>(0, 0), a.rows, a.cols, a.ld, conjugate}, &c.at<T>(rows.begin, cols.begin),
                                 c.ld);
        }
        for (Index j = 0; j < cols.size(); ++j) {
          const Vector<T> column{&c.at<T>(rows.begin, cols.begin + j), rows.size()};
          for (Index i = 0; !transposes(call.op_a) && i < column.size; ++i)
            column[i] = conjugate_if(conjugate, a.at<T>(i, j));
          apply_beta(call.alpha.as<T>(), column);
        }
      });
    });
  });
}

template <class T>
void level3(const Call& call) {
  using enum Routine;
  const T alpha = call.alpha.as<T>();
  const T beta = call.beta.as<T>();
  const auto product = [&](const Operand<T>& a, const Operand<T>& b, T by, T keep) {
    Product<T>{a, b, call.depth(), by, keep, call.c, call.band(Role::c)}.run();
  };
  const bool hermitian = has_real_diagonal(call.routine);
  const auto outer_product = [&](const Matrix& x, const Matrix& y, T by, T keep) {
    const Op mirrored = make_op(!transposes(call.op_a), hermitian && !transposes(call.op_a));
    product({x, call.op_a, Side::left}, {y, mirrored, Side::right}, by, keep);
  };
  switch (call.routine) {
    case gemm:
    case gemmtr:
      if (!run_as_small<T>(call) && !run_as_gemv<T>(call))
        product({call.a, call.op_a, Side::left}, {call.b, call.op_b, Side::right}, alpha, beta);
      break;
    case symm:
    case hemm: {
      const Operand<T> a(call.a, call.uplo, call.routine == hemm, call.side);
      const Operand<T> b(call.b, Op::none, transposed(call.side));
      product(call.side == Side::left ? a : b, call.side == Side::left ? b : a, alpha, beta);
      break;
    }
    case syrk:
    case herk: outer_product(call.a, call.a, alpha, beta); break;
    case syr2k:
    case her2k:
      outer_product(call.a, call.b, alpha, beta);
      outer_product(call.b, call.a, conjugate_if(hermitian, alpha), T(1));
      break;
    case Routine::omatcopy: cpu::omatcopy<T>(call); break;
    default: run_triangular(call);
  }
  clear_imaginary_diagonal<T>(call);
}

}  // namespace

void run_level3(const Call& call) {
  with_type(call.precision, [&]<class T>(T) { level3<T>(call); });
}

void scale_output(const Call& call) {
  with_type(call.precision, [&]<class T>(T) {
    const T beta = call.beta.as<T>();
    if (beta == T(1)) return;
    if (level(call.routine) < 3) return apply_beta(beta, Vector<T>::of(call.c));
    parallel_ranges(call.c.cols, 1, threads_for_bytes(call.c.bytes() / 2), [&](Range cols) {
      for (Index j = cols.begin; j < cols.end; ++j) {
        const Range rows = trim({{0, call.c.rows}, {j, j + 1}}, call.band(Role::c)).rows;
        apply_beta(beta, Vector<T>{&call.c.at<T>(rows.begin, j), rows.size()});
      }
    });
    clear_imaginary_diagonal<T>(call);
  });
}

}  // namespace gpublas::cpu
