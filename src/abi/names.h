// The files that define routines are compiled once for each naming, which the build gives as GPUBLAS_FAMILY.
#pragma once

#include <cstdint>
#include <type_traits>

#include "core/naming.h"

// NOLINTBEGIN(readability-identifier-naming): these end in the enumerators of Naming
#define GPUBLAS_FORTRAN_plain(name) name##_
#define GPUBLAS_FORTRAN_wide(name) name##_64_
#define GPUBLAS_FORTRAN_pypi(name) scipy_##name##_
#define GPUBLAS_FORTRAN_pypi_wide(name) scipy_##name##_64_

#define GPUBLAS_CBLAS_plain(name) cblas_##name
#define GPUBLAS_CBLAS_wide(name) cblas_##name##_64
#define GPUBLAS_CBLAS_pypi(name) scipy_cblas_##name
#define GPUBLAS_CBLAS_pypi_wide(name) scipy_cblas_##name##64_

// OpenBLAS spells the wide CBLAS names without Netlib's first underscore.
#define GPUBLAS_ALIAS_plain(define, name)
#define GPUBLAS_ALIAS_wide(define, name) define(cblas_##name##64_, cblas_##name##_64)
#define GPUBLAS_ALIAS_pypi(define, name)
#define GPUBLAS_ALIAS_pypi_wide(define, name)

// A wheel keeps the routines that we cannot speed up to itself.
#define GPUBLAS_WHOLE_plain 1
#define GPUBLAS_WHOLE_wide 1
#define GPUBLAS_WHOLE_pypi 0
#define GPUBLAS_WHOLE_pypi_wide 0
// NOLINTEND(readability-identifier-naming)

#define GPUBLAS_JOIN(first, second) first##second
#define GPUBLAS_FOR(macro, naming) GPUBLAS_JOIN(macro, naming)

#define GPUBLAS_FORTRAN_NAME(name) GPUBLAS_FOR(GPUBLAS_FORTRAN_, GPUBLAS_FAMILY)(name)
#define GPUBLAS_CBLAS_NAME(name) GPUBLAS_FOR(GPUBLAS_CBLAS_, GPUBLAS_FAMILY)(name)
#define GPUBLAS_CBLAS_ALIAS(name) GPUBLAS_FOR(GPUBLAS_ALIAS_, GPUBLAS_FAMILY)(GPUBLAS_ALIAS, name)
#define GPUBLAS_WHOLE_BLAS GPUBLAS_FOR(GPUBLAS_WHOLE_, GPUBLAS_FAMILY)

#define GPUBLAS_PLAIN_ALIAS(other, symbol) \
  extern "C" [[gnu::visibility("default"), gnu::alias(#symbol)]] decltype(symbol) other;

// Whatever depends on the naming is in a namespace of its name, since all four end up in one library.
namespace gpublas::abi {
inline namespace GPUBLAS_FAMILY {

inline constexpr Naming kNaming = Naming::GPUBLAS_FAMILY;
using Integer = std::conditional_t<is_wide(kNaming), std::int64_t, int>;

// A type of the public headers, as it is in this naming.
template <class T>
using InFamily = std::conditional_t<std::is_same_v<T, int>, Integer,
                                    std::conditional_t<std::is_same_v<T, const int*>, const Integer*,
                                                       std::conditional_t<std::is_same_v<T, int*>, Integer*, T>>>;

}  // namespace GPUBLAS_FAMILY
}  // namespace gpublas::abi
