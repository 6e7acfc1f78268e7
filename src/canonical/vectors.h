// A vector has its canonical sign or phase if its product with one fixed pseudo-random vector is real and positive.
// Unlike its first or its largest element, that product is not zero or tied in problems that have a symmetry.
#pragma once

#include <complex>
#include <span>
#include <vector>

#include "core/matrix.h"

namespace gpublas::canonical {

using Number = std::complex<double>;

inline bool is_finite(Number x) { return std::isfinite(x.real()) && std::isfinite(x.imag()); }

// Its elements do not depend on its length.
std::vector<double> fixed_vector(Index length);

struct Phase {
  Number factor = 1;  // of modulus 1
  double margin = 0;  // the least change of the vector, as a share of its length, that could reverse it
};

// Multiply each vector by its factor. Rows get its conjugate, since they hold adjoints. These allocate nothing.
void scale_columns(const Matrix& vectors, Precision precision, std::span<const Phase> phases);
void scale_rows(const Matrix& adjoints, Precision precision, std::span<const Phase> phases);

// Give each vector its canonical sign or phase, and say how.
std::vector<Phase> orient_columns(const Matrix& vectors, Precision precision);
std::vector<Phase> orient_rows(const Matrix& adjoints, Precision precision);

// Of a real or a complex column.
std::vector<Number> numbers_in(const Matrix& column, Precision precision);

}  // namespace gpublas::canonical
