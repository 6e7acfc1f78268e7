// A naming is one of the sets of names under which programs call the BLAS and LAPACK.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace gpublas {

enum class Naming : std::uint8_t {
  plain,       // dgemm_ and cblas_dgemm
  ilp64,       // dgemm_64_, cblas_dgemm64_ and cblas_dgemm_64
  pypi,        // scipy_dgemm_ and scipy_cblas_dgemm, in SciPy's wheels
  pypi_ilp64,  // scipy_dgemm_64_ and scipy_cblas_dgemm64_, in NumPy's
};
inline constexpr std::array kNamings{Naming::plain, Naming::ilp64, Naming::pypi, Naming::pypi_ilp64};

// Whether integers have 64 bits.
constexpr bool is_ilp64(Naming naming) { return naming == Naming::ilp64 || naming == Naming::pypi_ilp64; }
constexpr bool is_pypi(Naming naming) { return naming == Naming::pypi || naming == Naming::pypi_ilp64; }

using Symbol = std::array<char, 48>;

// What a plain name, such as "dgemm_" or "openblas_get_config", becomes in this naming.
inline Symbol symbol_in(Naming naming, const char* name, const char* ending = "") {
  Symbol symbol{};
  std::size_t length = 0;
  for (const std::string_view part : {is_pypi(naming) ? "scipy_" : "", name, ending, is_ilp64(naming) ? "64_" : ""})
    length += part.copy(symbol.data() + length, symbol.size() - 1 - length);
  return symbol;
}

constexpr Naming naming_of(std::string_view symbol) {
  const bool ilp64 = symbol.ends_with("64_") || symbol.ends_with("_64");
  if (symbol.starts_with("scipy_")) return ilp64 ? Naming::pypi_ilp64 : Naming::pypi;
  return ilp64 ? Naming::ilp64 : Naming::plain;
}

inline Symbol plain_name(std::string_view symbol) {
  const Naming naming = naming_of(symbol);
  if (is_pypi(naming)) symbol.remove_prefix(std::string_view("scipy_").size());
  if (is_ilp64(naming)) symbol.remove_suffix(std::string_view("64_").size());
  Symbol plain{};
  symbol.copy(plain.data(), plain.size() - 1);
  return plain;
}

}  // namespace gpublas
