// The shortest `work` that Netlib's drivers accept, where that depends on the route they take. It is often less than
// their documentation asks for, and so is what a query answers.
#pragma once

#include <algorithm>
#include <cmath>

namespace gpublas::lapack {

// Whether a driver begins with a QR or LQ factorisation.
inline bool is_oblong(double m, double n) { return std::max(m, n) >= std::floor(1.6 * std::min(m, n)); }

inline double gesdd_work(bool complex, char jobz, double m, double n) {
  const double k = std::min(m, n), longer = std::max(m, n), copy = jobz == 'O' ? k * k : 0;
  if (complex && longer < std::floor(k * 17 / 9)) return 2 * k + longer + copy;
  const double core = complex ? 0 : jobz == 'N' ? 7 * k : 3 * k * k + 4 * k;
  if (!complex && longer < std::floor(k * 11 / 6)) return 3 * k + std::max(longer, core + copy);
  if (jobz == 'N') return complex ? 3 * k : core + k;
  return k * k + copy + std::max(3 * k + core, jobz == 'A' ? k + longer : 0);
}

inline double gesvd_work(bool complex, char jobu, char jobvt, double m, double n) {
  const double k = std::min(m, n), longer = std::max(m, n);
  const bool drops_longer = is_oblong(m, n) && (m >= n ? jobu : jobvt) == 'N';
  if (complex) return 2 * k + (drops_longer ? k : longer);
  return std::max(5 * k, drops_longer ? 0 : 3 * k + longer);
}

// The longer side of what a least-squares driver makes bidiagonal.
inline double reduced_side(double m, double n) { return m >= n && is_oblong(m, n) ? n : std::max(m, n); }

inline double gelss_work(bool complex, double m, double n, double nrhs) {
  const double k = std::min(m, n);
  if (complex) return 2 * k + std::max({m, n, nrhs});
  return 3 * k + std::max({reduced_side(m, n), nrhs, 2 * k});
}

// Of gelsd's divide and conquer, whose leaves have 25 rows.
inline double gelsd_levels(double m, double n) {
  return std::max(std::trunc(std::log2(std::max(std::min(m, n), 1.0) / 26)) + 1, 0.0);
}

inline double gelsd_work(bool complex, double m, double n, double nrhs) {
  const double k = std::min(m, n);
  if (complex) return 2 * k + std::max(reduced_side(m, n), k * nrhs);
  return 3 * k + std::max({m >= n ? reduced_side(m, n) : m, nrhs, k * (59 + 8 * gelsd_levels(m, n) + nrhs) + 26 * 26});
}

}  // namespace gpublas::lapack
