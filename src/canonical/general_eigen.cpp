#include "canonical/general_eigen.h"

#include <atomic>
#include <numeric>

#include "canonical/doubt.h"
#include "canonical/vectors.h"
#include "cpu/parallel.h"

namespace gpublas::canonical {
namespace {

// A value, or the first of a real matrix's conjugate pair, and its columns among the vectors.
struct Eigenvalue {
  Number value;
  Range cols;
  std::array<double, 3> keys{std::abs(value), value.real(), value.imag()};
};

std::vector<Eigenvalue> eigenvalues_of(const SolverCall& call) {
  const std::vector<Number> w = numbers_in(operand_named(call, "w").matrix, call.precision);
  const std::vector<Number> wi = numbers_in(operand_named(call, "wi").matrix, call.precision);
  std::vector<Eigenvalue> values;
  for (Index i = 0; i < std::ssize(w); i = values.back().cols.end) {
    const bool is_pair = i + 1 < std::ssize(wi) && wi[i] != 0.0;
    values.push_back({is_pair ? Number(w[i].real(), wi[i].real()) : w[i], {i, i + (is_pair ? 2 : 1)}});
  }
  return values;
}

// Keys that differ only by rounding, as on the unit circle, must leave the order to the next key. False if the other
// side might draw that line elsewhere, between values that can be told apart.
bool sort_by_key(std::span<Eigenvalue> values, std::size_t key, const Doubt& doubt) {  // NOLINT(misc-no-recursion)
  if (values.size() < 2 || key == values.front().keys.size()) return true;
  std::ranges::sort(values, {}, [=](const Eigenvalue& each) { return std::pair(-each.keys[key], each.cols.begin); });
  const double tied_share = std::pow(doubt.epsilon(), 2.0 / 3);
  bool is_fixed = true;
  std::size_t first = 0;
  for (std::size_t i = 1; i < values.size(); ++i) {
    const Eigenvalue &before = values[i - 1], &own = values[i];
    const double lead = before.keys[key] - own.keys[key] - tied_share * before.keys.front();
    is_fixed &= std::abs(lead) > doubt.of_value() || std::abs(before.value - own.value) <= doubt.of_value();
    if (lead <= 0) continue;
    is_fixed &= sort_by_key(values.subspan(first, i - first), key + 1, doubt);
    first = i;
  }
  return sort_by_key(values.subspan(first), key + 1, doubt) && is_fixed;
}

// For each column in turn, the one with which it changes places.
std::vector<Index> interchanges_for(std::span<const Eigenvalue> values, Index order) {
  std::vector<Index> interchanges;
  interchanges.reserve(order);
  for (const Eigenvalue& each : values) {
    for (Index col = each.cols.begin; col < each.cols.end; ++col) {
      Index now = col;
      while (now < std::ssize(interchanges)) now = interchanges[now];
      interchanges.push_back(now);
    }
  }
  return interchanges;
}

void interchange_columns(const Matrix& matrix, std::span<const Index> interchanges) {
  constexpr Index kRowsAtOnce = 64;
  if (matrix.bytes() == 0) return;
  cpu::parallel_ranges(matrix.rows, kRowsAtOnce, cpu::threads_for_bytes(matrix.bytes()), [&](Range rows) {
    for (Index j = 0; j < matrix.cols; ++j) {
      if (interchanges[j] != j)
        std::swap_ranges(matrix.address(rows.begin, j), matrix.address(rows.end, j),
                         matrix.address(rows.begin, interchanges[j]));
    }
  });
}

// To the nearest other value, its own conjugate among them. No square of a difference overflows beside the largest.
double gap_of(const Eigenvalue& own, std::span<const Eigenvalue> values) {
  const double scale = 1 / std::max(values.front().keys.front(), std::numeric_limits<double>::min());
  double least = own.cols.size() == 2 ? std::norm(2 * own.value.imag() * scale) : HUGE_VAL;
  for (const Eigenvalue& other : values) {
    if (&other != &own) least = std::min(least, std::norm((other.value - own.value) * scale));
  }
  return std::sqrt(least) / scale;
}

// Returns the least change that could reverse the vector, or make another element the largest and so the real one.
template <class T>
double orient(const Matrix& vectors, Range cols, std::span<const double> weights) {
  double product = 0, largest = 0, second = 0;
  for (Index i = 0; i < vectors.rows; ++i) {
    const Number element = vectors.at<T>(i, cols.begin);
    const double square = std::norm(element) + (cols.size() == 2 ? std::norm(vectors.at<T>(i, cols.begin + 1)) : 0);
    product += weights[i] * element.real();
    second = std::max(second, std::min(largest, square));
    largest = std::max(largest, square);
  }
  for (Index j = cols.begin; product < 0 && j < cols.end; ++j) {
    for (Index i = 0; i < vectors.rows; ++i) vectors.at<T>(i, j) = -vectors.at<T>(i, j);
  }
  const bool is_real = !kComplex<T> && cols.size() == 1;
  return std::min(std::abs(product), is_real ? HUGE_VAL : std::sqrt(largest) - std::sqrt(second));
}

}  // namespace

bool order_and_orient(const SolverCall& call) {
  std::vector<Eigenvalue> values = eigenvalues_of(call);
  const auto modulus = [](const Eigenvalue& each) { return each.keys.front(); };
  if (!std::ranges::all_of(values, is_finite, modulus)) return true;
  const Doubt doubt(call.precision, modulus(std::ranges::max(values, {}, modulus)));
  std::atomic<bool> is_fixed = sort_by_key(values, 0, doubt);
  const Index order = operand_named(call, "a").matrix.rows;
  const std::vector<Index> interchanges = interchanges_for(values, order);
  const std::vector<double> weights = fixed_vector(order);

  for (const char* name : {"vl", "vr"}) {
    const Matrix vectors = operand_named(call, name).matrix;
    if (vectors.rows == 0) continue;
    cpu::parallel_for(std::ssize(values), cpu::threads_for_bytes(vectors.bytes()), [&](Index i) {
      const double margin =
          with_type(call.precision, [&]<class T>(T) { return orient<T>(vectors, values[i].cols, weights); });
      if (is_fixed && !(margin > doubt.of_vector(gap_of(values[i], values)))) is_fixed = false;
    });
    interchange_columns(vectors, interchanges);
  }
  for (const char* name : {"w", "wi", "rconde", "rcondv"}) {
    const Matrix column = operand_named(call, name).matrix;
    interchange_columns({column.data, 1, column.rows, 1, column.element_size}, interchanges);
  }
  return is_fixed;
}

}  // namespace gpublas::canonical
