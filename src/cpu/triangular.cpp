#include "cpu/triangular.h"

#include <limits>

#include "cpu/builtin.h"
#include "cpu/product.h"

namespace gpublas::cpu {
namespace {

// The call seen as x = x t, or x inverse(t): on the left side x is c transposed. The rows of x are independent.
// The triangle is halved down to blocks that the kernel takes whole, and the rectangles between are plain products.
template <class T>
class Triangular {
 public:
  explicit Triangular(const Call& call)
      : call_(call),
        left_(call.side == Side::left),
        solve_(call.routine == Routine::trsm),
        upper_(((call.uplo == Uplo::upper) != transposes(call.op_a)) != left_) {}

  void run() const {
    const Index rows = left_ ? call_.c.cols : call_.c.rows;
    const int threads = threads_for_flops(call_.flops());
    const Index unit = kernels<T>().lanes;
    // With too few rows to go round, the threads share each product instead.
    const bool by_rows = rows >= unit * threads;
    parallel_ranges(rows, unit, by_rows ? threads : 1, [&](Range own) {
      const Matrix c = of_x(own, {0, call_.a.rows});
      for (Index j = 0; j < c.cols; ++j) apply_beta(call_.alpha.as<T>(), Vector<T>{&c.at<T>(0, j), c.rows});
      apply(own, {0, call_.a.rows}, !by_rows);
    });
  }

 private:
  static constexpr Index kLargestBlock = 256 / kParts<T>;
  static_assert(2 * kLargestBlock * kLargestBlock * sizeof(T) <= Scratch::kBytes);

  [[nodiscard]] Matrix of_x(Range rows, Range cols) const {
    return call_.c.block(left_ ? Region{cols, rows} : Region{rows, cols});
  }
  // The part of a that is t[rows, cols].
  [[nodiscard]] Matrix of_t(Range rows, Range cols) const {
    return call_.a.block(left_ ? stored(call_.op_a, cols, rows) : stored(call_.op_a, rows, cols));
  }

  void apply(Range rows, Range part, bool threaded) const {
    if (part.size() <= kLargestBlock) {
      if (rows.size() == 1 || !apply_packed(rows, part)) apply_by_vectors(rows, part);
      return;
    }
    const Range first{part.begin, part.begin + round_up(part.size() / 2, kLargestBlock / 4)};
    const Range second{first.end, part.end};
    const Range read = upper_ ? first : second;
    const Range written = upper_ ? second : first;
    apply(rows, solve_ ? read : written, threaded);
    const Operand<T> x(of_x(rows, read), Op::none, transposed(call_.side));
    const Operand<T> t(of_t(read, written), call_.op_a, call_.side);
    const Product<T> product{left_ ? t : x, left_ ? x : t, read.size(), T(solve_ ? -1 : 1), T(1), of_x(rows, written)};
    threaded ? product.run() : product.run_alone();
    apply(rows, solve_ ? written : read, threaded);
  }

  // False, with nothing done, if there is no memory or the diagonal cannot be inverted accurately.
  [[nodiscard]] bool apply_packed(Range rows, Range part) const {
    const Kernels<T>& kernel = kernels<T>();
    const Scratch scratch;
    T* panel = scratch.data<T>();
    if (panel == nullptr) return false;
    const Index size = part.size();
    T* triangle = panel + kernel.a.width * size;
    if (!pack_triangle(part, triangle)) return false;
    for_each_step(rows, kernel.a.width, [&](Range own) {
      const Matrix x = of_x(own, part);
      Operand<T>(x, left_ ? Op::transpose : Op::none, Side::left).pack(kernel.a, {0, own.size()}, {0, size}, panel, 0);
      kernel.apply_triangle({own.size(), size, panel, triangle, upper_, call_.diag == Diag::unit, solve_});
      if (left_) return kernel.transpose({panel, own.size(), size, kernel.a.width, false}, &x.at<T>(0, 0), x.ld);
      for (Index j = 0; j < size; ++j) std::copy_n(panel + j * kernel.a.width, own.size(), &x.at<T>(0, j));
    });
    return true;
  }

  [[nodiscard]] bool pack_triangle(Range part, T* packed) const {
    const Packer<T>& packer = kernels<T>().b;
    const Operand<T> t(of_t(part, part), call_.op_a, call_.side);
    const Index size = part.size();
    for (Index first = 0; first < size; first += packer.width) {
      const Range cols{first, std::min(first + packer.width, size)};
      const Range beside = upper_ ? Range{0, cols.begin} : Range{cols.end, size};
      T* panel = packed + first * size;
      t.pack(packer, cols, beside, panel + beside.begin * packer.width, 0);
      for (Index row = cols.begin; row < cols.end; ++row) {
        T* entries = panel + row * packer.width - first;
        for (Index col = first; col < first + packer.width; ++col) {
          entries[col] = col < size && (upper_ ? row < col : row > col) ? t.at(col, row) : T(0);
        }
        if (call_.diag == Diag::unit) continue;
        const T diagonal = t.at(row, row);
        if (solve_ && !has_safe_reciprocal(diagonal)) return false;
        entries[row] = solve_ ? divide(T(1), diagonal) : diagonal;
      }
    }
    return true;
  }

  static bool has_safe_reciprocal(T value) {
    constexpr Real<T> kLeast = 4 * std::numeric_limits<Real<T>>::min();
    const Real<T> size = std::max(std::abs(std::real(value)), std::abs(std::imag(value)));
    return size >= kLeast && size <= 1 / kLeast;
  }

  void apply_by_vectors(Range rows, Range part) const {
    Call call = call_;
    call.routine = solve_ ? Routine::trsv : Routine::trmv;
    call.op_a = left_ ? call_.op_a : transposed(call_.op_a);
    call.a = of_t(part, part);
    for (Index row = rows.begin; row < rows.end; ++row) {
      call.c = Matrix::of(&of_x({row, row + 1}, part).template at<T>(0, 0), 1, part.size(), left_ ? 1 : call_.c.ld);
      run_level2(call);
    }
  }

  const Call& call_;
  bool left_, solve_, upper_;
};

}  // namespace

void run_triangular(const Call& call) {
  with_type(call.precision, [&]<class T>(T) { Triangular<T>(call).run(); });
}

}  // namespace gpublas::cpu
