// The sets of names under which programs call the BLAS.
#pragma once

#include <array>
#include <cstdint>
#include <cstdio>

namespace gpublas {

enum class Family : std::uint8_t {
  plain,      // dgemm_ and cblas_dgemm
  wide,       // dgemm_64_, cblas_dgemm64_ and cblas_dgemm_64
  pypi,       // scipy_dgemm_ and scipy_cblas_dgemm, in SciPy's wheels
  pypi_wide,  // scipy_dgemm_64_ and scipy_cblas_dgemm64_, in NumPy's
};
inline constexpr std::array kFamilies{Family::plain, Family::wide, Family::pypi, Family::pypi_wide};

// Whether integers have 64 bits.
constexpr bool is_wide(Family family) { return family == Family::wide || family == Family::pypi_wide; }
constexpr bool is_pypi(Family family) { return family == Family::pypi || family == Family::pypi_wide; }

// What a plain name, such as "dgemm_" or "openblas_get_config", becomes in this family.
inline std::array<char, 48> symbol_in(Family family, const char* name, const char* ending = "") {
  std::array<char, 48> symbol{};
  std::snprintf(symbol.data(), symbol.size(), "%s%s%s%s", is_pypi(family) ? "scipy_" : "", name, ending,
                is_wide(family) ? "64_" : "");
  return symbol;
}

}  // namespace gpublas
