// Our own kernels. Each is a struct of its arguments whose run() is the work of one thread. No thread depends on
// another, so the same body runs in a loop on the simulated device, and sums come out the same every time.
// nvcc compiles this too, so it includes nothing.
#pragma once

#ifdef __CUDACC__
#define GPUBLAS_ANYWHERE __host__ __device__ __forceinline__
// So that several loads are under way at once.
#define GPUBLAS_UNROLLED _Pragma("unroll 4")
#else
#define GPUBLAS_ANYWHERE inline
#define GPUBLAS_UNROLLED
#endif

// A new kernel is a struct below and a name here.
// clang-format off
#define GPUBLAS_EACH_KERNEL(use) \
  use(Copy) use(RandomProbes) use(MultiplySlices) use(PivotTerms) use(AddSlices) use(StartTriangles) use(JoinTriangles)
// clang-format on

namespace gpublas::gpu::kernels {

using Count = long long;

GPUBLAS_ANYWHERE Count least(Count x, Count y) { return x < y ? x : y; }
GPUBLAS_ANYWHERE Count most(Count x, Count y) { return x > y ? x : y; }
GPUBLAS_ANYWHERE double absolute(double x) { return x < 0 ? -x : x; }

// All arithmetic is in double precision.
template <bool Complex>
struct Number {
  double re = 0, im = 0;

  [[nodiscard]] GPUBLAS_ANYWHERE double magnitude() const {
    return Complex ? absolute(re) + absolute(im) : absolute(re);
  }
  [[nodiscard]] GPUBLAS_ANYWHERE double square() const { return Complex ? re * re + im * im : re * re; }

  GPUBLAS_ANYWHERE void add_product(const Number& x, const Number& y) {
    re += x.re * y.re;
    if constexpr (Complex) {
      re -= x.im * y.im;
      im += x.re * y.im + x.im * y.re;
    }
  }
};

// A column-major matrix. A kernel's arrays are all real or all complex.
struct Array {
  void* data = nullptr;
  Count rows = 0, cols = 0, ld = 0;
  bool is_double = true;

  template <bool Complex, class Real>
  [[nodiscard]] GPUBLAS_ANYWHERE Number<Complex> load_as(Count row, Count col) const {
    const Real* parts = static_cast<const Real*>(data) + (row + col * ld) * (Complex ? 2 : 1);
    if constexpr (Complex) return {parts[0], parts[1]};
    return {parts[0]};
  }
  template <bool Complex>
  [[nodiscard]] GPUBLAS_ANYWHERE Number<Complex> load(Count row, Count col) const {
    return is_double ? load_as<Complex, double>(row, col) : load_as<Complex, float>(row, col);
  }

  template <bool Complex>
  GPUBLAS_ANYWHERE void store(Count row, Count col, Number<Complex> value) const {
    const auto store_in = [&](auto* parts) {
      parts += (row + col * ld) * (Complex ? 2 : 1);
      parts[0] = static_cast<decltype(+*parts)>(value.re);
      if constexpr (Complex) parts[1] = static_cast<decltype(+*parts)>(value.im);
    };
    is_double ? store_in(static_cast<double*>(data)) : store_in(static_cast<float*>(data));
  }
};

// The elements (i, j) that have lowest <= i - j <= highest.
struct Part {
  Count lowest, highest;
};

// to = factor from, in a part of `to`, with a change of precision if they differ in that. With no `from`, to = factor.
struct Copy {
  Array from, to;
  Part part;
  double factor;
  double negligible;  // smaller elements of `from` count as zeros
  bool adjoint;
  const int* row_order;  // if given, the row of `from` for each row of `to`
  const int* col_order;

  // Threads that run together cover a tile, so that a transposed source is read in whole cache lines too.
  [[nodiscard]] GPUBLAS_ANYWHERE Count tile_rows() const { return least(to.rows, 32); }
  [[nodiscard]] GPUBLAS_ANYWHERE Count tile_cols() const { return least(to.cols, 8); }
  [[nodiscard]] GPUBLAS_ANYWHERE Count tiles_down() const { return (to.rows + tile_rows() - 1) / tile_rows(); }
  [[nodiscard]] GPUBLAS_ANYWHERE Count threads() const {
    return tiles_down() * tile_rows() * ((to.cols + kTilesEach * tile_cols() - 1) / (kTilesEach * tile_cols())) *
           tile_cols();
  }

  template <bool Complex>
  GPUBLAS_ANYWHERE void run(Count thread) const {
    const Count tile = thread / (tile_rows() * tile_cols());
    const Count row = tile % tiles_down() * tile_rows() + thread % tile_rows();
    const Count first_col = tile / tiles_down() * kTilesEach * tile_cols() + thread / tile_rows() % tile_cols();
    if (row >= to.rows) return;
    const Count end = least(to.cols, first_col + kTilesEach * tile_cols());
    for (Count col = first_col; col < end; col += tile_cols()) {
      if (row - col < part.lowest || row - col > part.highest) continue;
      const Count i = row_order != nullptr ? row_order[row] : row;
      const Count j = col_order != nullptr ? col_order[col] : col;
      Number<Complex> value{1};
      if (from.data != nullptr) value = from.load<Complex>(adjoint ? j : i, adjoint ? i : j);
      if (value.magnitude() < negligible) value = {};
      to.store<Complex>(row, col, {factor * value.re, (adjoint ? -factor : factor) * value.im});
    }
  }

  // Side by side, for each thread: finding its place takes longer than copying an element.
  static constexpr Count kTilesEach = 8;
};

// A sketch of a matrix has a row for each of its lines: the line's products with the probes, the sum of its magnitudes
// and the sum of its squares.
inline constexpr int kProbes = 4;
inline constexpr int kSumColumn = kProbes;
inline constexpr int kSquaresColumn = kProbes + 1;
inline constexpr int kSketchColumns = kProbes + 2;

// Real numbers of either sign, from 0.5 to 1.5, that a float can hold. They are the same every time.
struct RandomProbes {
  Array to;

  [[nodiscard]] GPUBLAS_ANYWHERE Count threads() const { return to.rows * to.cols; }

  template <bool Complex>
  GPUBLAS_ANYWHERE void run(Count thread) const {
    auto bits = static_cast<unsigned long long>(thread + 1);
    for (int round = 0; round < 3; ++round) bits = (bits ^ (bits >> 29)) * 0x9E3779B97F4A7C15ULL;
    const double size = 0.5 + static_cast<double>(static_cast<int>(bits >> 44)) / (1 << 20);
    to.store<Complex>(thread % to.rows, thread / to.rows, {(bits >> 43 & 1) != 0 ? -size : size});
  }
};

enum class Diagonal : unsigned char { stored, real, one, zero };

// The sketch of a part of `a`, or of its transpose, in slices: slice s has every term whose number is s modulo the
// count of slices. Their sketches lie side by side in `slices`. The probes and the slices are in double precision.
struct MultiplySlices {
  Array a, probes, slices;
  Part part;
  Diagonal diagonal;
  bool transposed, conjugated;

  [[nodiscard]] GPUBLAS_ANYWHERE Count threads() const { return slices.rows * (slices.cols / kSketchColumns); }

  template <bool Complex>
  GPUBLAS_ANYWHERE void run(Count thread) const {
    a.is_double ? run_on<Complex, double>(thread) : run_on<Complex, float>(thread);
  }

  template <bool Complex>
  [[nodiscard]] GPUBLAS_ANYWHERE Number<Complex> as_used(Number<Complex> stored, bool is_on_diagonal) const {
    if (!is_on_diagonal || diagonal == Diagonal::stored) return {stored.re, conjugated ? -stored.im : stored.im};
    if (diagonal == Diagonal::real) return {stored.re};
    return {diagonal == Diagonal::one ? 1.0 : 0.0};
  }

  template <bool Complex, class Real>
  GPUBLAS_ANYWHERE void run_on(Count thread) const {
    constexpr int kAtOnce = Complex ? 2 : 4;
    // Neighbouring threads read down a column.
    const Count step = slices.cols / kSketchColumns;
    const Count line = transposed ? thread / step : thread % slices.rows;
    const Count slice = transposed ? thread % step : thread / slices.rows;
    const Count first = most(0, transposed ? line + part.lowest : line - part.highest);
    const Count end = transposed ? least(a.rows, line + part.highest + 1) : least(a.cols, line - part.lowest + 1);

    Number<Complex> sums[kSketchColumns];
    for (Count next = first + (slice - first % step + step) % step; next < end; next += kAtOnce * step) {
      // With no branch between them, the loads are under way together. Terms past the end count as zeros.
      Count terms[kAtOnce];
      Number<Complex> elements[kAtOnce];
      for (int i = 0; i < kAtOnce; ++i) {
        terms[i] = least(next + i * step, end - 1);
        elements[i] = a.load_as<Complex, Real>(transposed ? terms[i] : line, transposed ? line : terms[i]);
      }
      for (int i = 0; i < kAtOnce; ++i) {
        const Number<Complex> element =
            next + i * step < end ? as_used(elements[i], terms[i] == line) : Number<Complex>();
        for (int probe = 0; probe < kProbes; ++probe)
          sums[probe].add_product(element, probes.load_as<Complex, double>(terms[i], probe));
        sums[kSumColumn].re += element.magnitude();
        sums[kSquaresColumn].re += element.square();
      }
    }
    for (int col = 0; col < kSketchColumns; ++col) slices.store<Complex>(line, slice * kSketchColumns + col, sums[col]);
  }
};

// For each pivot of an LU factorisation, in slices: the sum of the magnitudes of what was subtracted to leave it.
struct PivotTerms {
  Array factors, slices;

  [[nodiscard]] GPUBLAS_ANYWHERE Count threads() const { return slices.rows * slices.cols; }

  template <bool Complex>
  GPUBLAS_ANYWHERE void run(Count thread) const {
    const Count pivot = thread / slices.cols, slice = thread % slices.cols;
    double sum = 0;
    GPUBLAS_UNROLLED
    for (Count term = slice; term < pivot; term += slices.cols)
      sum += factors.load<Complex>(pivot, term).magnitude() * factors.load<Complex>(term, pivot).magnitude();
    slices.store<Complex>(pivot, slice, {sum});
  }
};

// total = the sum of the matrices of its shape that lie side by side in `slices`.
struct AddSlices {
  Array slices, total;
  bool keeps_total;  // they are added to it

  [[nodiscard]] GPUBLAS_ANYWHERE Count threads() const { return total.rows * total.cols; }

  template <bool Complex>
  GPUBLAS_ANYWHERE void run(Count thread) const {
    const Count row = thread % total.rows, col = thread / total.rows;
    Number<Complex> sum = keeps_total ? total.load<Complex>(row, col) : Number<Complex>();
    GPUBLAS_UNROLLED
    for (Count each = col; each < slices.cols; each += total.cols) {
      const Number<Complex> term = slices.load<Complex>(row, each);
      sum.re += term.re;
      sum.im += term.im;
    }
    total.store<Complex>(row, col, sum);
  }
};

// `triangles` is a row of squares, of which the last may be cut short. This gives each its part of `diagonal`, and
// zeros.
struct StartTriangles {
  Array diagonal, triangles;

  [[nodiscard]] GPUBLAS_ANYWHERE Count threads() const { return triangles.rows * triangles.cols; }

  template <bool Complex>
  GPUBLAS_ANYWHERE void run(Count thread) const {
    const Count row = thread % triangles.rows, col = thread / triangles.rows;
    const bool is_diagonal = row == col % triangles.rows;
    triangles.store<Complex>(row, col, is_diagonal ? diagonal.load<Complex>(col, 0) : Number<Complex>());
  }
};

// On such rows of squares. Each square has pairs of groups of `half` lines along its diagonal; X11, X12 and X22 are the
// blocks of a pair. This sets product12 = left12 right22 or, if it `finishes`, product12 = -left11 right12. The factor
// on the diagonal is upper triangular.
struct JoinTriangles {
  Array left, right, product;
  Count half;
  bool finishes;

  [[nodiscard]] GPUBLAS_ANYWHERE Count threads() const { return half * product.cols; }

  template <bool Complex>
  GPUBLAS_ANYWHERE void run(Count thread) const {
    const Count col = thread / half, within = col % product.rows;
    const Count square = col - within, pair = within / (2 * half) * (2 * half);
    if (within < pair + half) return;
    const Count row = pair + thread % half;
    const Count end = finishes ? pair + half : within + 1;
    Number<Complex> sum;
    GPUBLAS_UNROLLED
    for (Count term = finishes ? pair : pair + half; term < end; ++term)
      sum.add_product(left.load<Complex>(row, square + term), right.load<Complex>(term, col));
    product.store<Complex>(row, col, finishes ? Number<Complex>{-sum.re, -sum.im} : sum);
  }
};

template <class Kernel>
GPUBLAS_ANYWHERE void run_thread(const Kernel& kernel, bool is_complex, Count thread) {
  is_complex ? kernel.template run<true>(thread) : kernel.template run<false>(thread);
}

}  // namespace gpublas::gpu::kernels
