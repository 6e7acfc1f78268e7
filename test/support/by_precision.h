// Choosing a routine by the type T of the enclosing template.
#pragma once

#include <cblas.h>
#include <f77blas.h>

#include <string_view>
#include <tuple>

#include "support/numbers.h"

namespace support {

template <class T>
auto of_precision(auto s, auto d, auto c, auto z) {
  return std::get<std::string_view("sdcz").find(kLetter<T>)>(std::tuple{s, d, c, z});
}

template <class T>
const Real<T>* real_part(const T& number) {
  return reinterpret_cast<const Real<T>*>(&number);
}

}  // namespace support

#define OF_PRECISION support::of_precision<T>
#define FORTRAN(name) OF_PRECISION(s##name##_, d##name##_, c##name##_, z##name##_)
#define CBLAS(name) OF_PRECISION(cblas_s##name, cblas_d##name, cblas_c##name, cblas_z##name)
