// The sets of names under which programs call the BLAS.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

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

using Symbol = std::array<char, 48>;

// What a plain name, such as "dgemm_" or "openblas_get_config", becomes in this family.
inline Symbol symbol_in(Family family, const char* name, const char* ending = "") {
  Symbol symbol{};
  std::size_t length = 0;
  for (const std::string_view part : {is_pypi(family) ? "scipy_" : "", name, ending, is_wide(family) ? "64_" : ""})
    length += part.copy(symbol.data() + length, symbol.size() - 1 - length);
  return symbol;
}

constexpr Family family_of(std::string_view symbol) {
  const bool wide = symbol.ends_with("64_") || symbol.ends_with("_64");
  if (symbol.starts_with("scipy_")) return wide ? Family::pypi_wide : Family::pypi;
  return wide ? Family::wide : Family::plain;
}

inline Symbol plain_name(std::string_view symbol) {
  const Family family = family_of(symbol);
  if (is_pypi(family)) symbol.remove_prefix(std::string_view("scipy_").size());
  if (is_wide(family)) symbol.remove_suffix(std::string_view("64_").size());
  Symbol plain{};
  symbol.copy(plain.data(), plain.size() - 1);
  return plain;
}

}  // namespace gpublas
