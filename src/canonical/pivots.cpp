#include "canonical/pivots.h"

#include <atomic>
#include <vector>

#include "canonical/doubt.h"
#include "cpu/parallel.h"

namespace gpublas::canonical {

// What was left of a column at a step is the part of R from that row down.
bool has_clear_pivots(const Matrix& factors, Precision precision) {
  return with_type(precision, [&]<class T>(T) {
    const Index steps = std::min(factors.rows, factors.cols);
    const double first = std::abs(factors.at<T>(0, 0));
    if (!std::isnormal(first)) return true;
    const Doubt doubt(precision, 1);
    std::vector<double> most_squares(steps);
    for (Index i = 0; i < steps; ++i) {
      // LAPACK updates the lengths until half of their digits are lost.
      const double most = std::abs(factors.at<T>(i, i)) / first * (1 - std::sqrt(doubt.epsilon())) - doubt.of_value();
      if (most <= 0) return false;
      most_squares[i] = most * most;
    }
    std::atomic<bool> is_clear{true};
    cpu::parallel_for(factors.cols, cpu::threads_for_bytes(factors.bytes()), [&, scale = 1 / first](Index j) {
      double squares = 0;
      for (Index i = std::min(j, steps - 1); i >= 0; --i) {
        squares += std::norm(scale * std::complex<double>(factors.at<T>(i, j)));
        if (i < j && squares > most_squares[i]) return is_clear.store(false);
      }
    });
    return is_clear.load();
  });
}

}  // namespace gpublas::canonical
