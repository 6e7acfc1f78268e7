#include "canonical/reflector_signs.h"

#include "canonical/doubt.h"

namespace gpublas::canonical {

// `qraux` is 1 and the leading element's share of what remained of the column.
bool has_clear_signs(const SolverCall& call) {
  const Matrix r = operand_named(call, "a").matrix, qraux = operand_named(call, "qraux").matrix;
  const Index reflectors = std::min<Index>(operand_named(call, "k").matrix.at<int>(0, 0), r.rows - 1);
  for (Index col = 0; col < reflectors; ++col) {
    double largest = 0;
    for (Index row = 0; row <= col; ++row) largest = std::max(largest, std::abs(r.at<double>(row, col)));
    const double leading = (qraux.at<double>(col, 0) - 1) * std::abs(r.at<double>(col, col));
    if (leading < Doubt(call.precision, largest).of_value()) return false;
  }
  return true;
}

}  // namespace gpublas::canonical
