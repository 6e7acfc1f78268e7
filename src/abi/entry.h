// Defining exported symbols, a line for each routine. The parameters' types come from the public headers, so a wrong
// count, or a header that does not suit the implementation, does not compile.
#pragma once

#include <tuple>

#include "abi/decode.h"

namespace gpublas::abi {

template <class Function>
struct Signature;

template <class R, class... Parameters>
struct Signature<R(Parameters...)> {
  using Result = R;
  template <std::size_t I>
  using Parameter = std::tuple_element_t<I, std::tuple<Parameters...>>;
  using Last = Parameter<sizeof...(Parameters) - 1>;
};

}  // namespace gpublas::abi

// m(f, 0), m(f, 1), ...
#define GPUBLAS_EACH_1(m, f) m(f, 0)
#define GPUBLAS_EACH_2(m, f) GPUBLAS_EACH_1(m, f), m(f, 1)
#define GPUBLAS_EACH_3(m, f) GPUBLAS_EACH_2(m, f), m(f, 2)
#define GPUBLAS_EACH_4(m, f) GPUBLAS_EACH_3(m, f), m(f, 3)
#define GPUBLAS_EACH_5(m, f) GPUBLAS_EACH_4(m, f), m(f, 4)
#define GPUBLAS_EACH_6(m, f) GPUBLAS_EACH_5(m, f), m(f, 5)
#define GPUBLAS_EACH_7(m, f) GPUBLAS_EACH_6(m, f), m(f, 6)
#define GPUBLAS_EACH_8(m, f) GPUBLAS_EACH_7(m, f), m(f, 7)
#define GPUBLAS_EACH_9(m, f) GPUBLAS_EACH_8(m, f), m(f, 8)
#define GPUBLAS_EACH_10(m, f) GPUBLAS_EACH_9(m, f), m(f, 9)
#define GPUBLAS_EACH_11(m, f) GPUBLAS_EACH_10(m, f), m(f, 10)
#define GPUBLAS_EACH_12(m, f) GPUBLAS_EACH_11(m, f), m(f, 11)
#define GPUBLAS_EACH_13(m, f) GPUBLAS_EACH_12(m, f), m(f, 12)
#define GPUBLAS_EACH_14(m, f) GPUBLAS_EACH_13(m, f), m(f, 13)
#define GPUBLAS_EACH_15(m, f) GPUBLAS_EACH_14(m, f), m(f, 14)
#define GPUBLAS_EACH_16(m, f) GPUBLAS_EACH_15(m, f), m(f, 15)
#define GPUBLAS_EACH_17(m, f) GPUBLAS_EACH_16(m, f), m(f, 16)

#define GPUBLAS_SIGNATURE(symbol) gpublas::abi::Signature<decltype(symbol)>
#define GPUBLAS_PARAMETER(symbol, i) GPUBLAS_SIGNATURE(symbol)::Parameter<i> p##i
#define GPUBLAS_PARAMETER_AFTER_LAYOUT(symbol, i) GPUBLAS_SIGNATURE(symbol)::Parameter<i + 1> p##i
#define GPUBLAS_ARGUMENT(convert, i) convert(p##i)

#define GPUBLAS_PARAMETERS(symbol, count) GPUBLAS_EACH_##count(GPUBLAS_PARAMETER, symbol)
#define GPUBLAS_PARAMETERS_AFTER_LAYOUT(symbol, count) GPUBLAS_EACH_##count(GPUBLAS_PARAMETER_AFTER_LAYOUT, symbol)
#define GPUBLAS_DECODED(count) GPUBLAS_EACH_##count(GPUBLAS_ARGUMENT, gpublas::abi::decode)
#define GPUBLAS_UNDECODED(count) GPUBLAS_EACH_##count(GPUBLAS_ARGUMENT, )

// The CBLAS and Fortran names of a Level 2 or 3 routine that has `count` arguments in Fortran.
#define GPUBLAS_CBLAS_ROUTINE(name, implementation, count, arguments)                            \
  void cblas_##name(CBLAS_LAYOUT layout, GPUBLAS_PARAMETERS_AFTER_LAYOUT(cblas_##name, count)) { \
    implementation(Caller::cblas(#name, layout), arguments(count));                              \
  }
#define GPUBLAS_ROUTINE_WITH(name, implementation, count, arguments) \
  GPUBLAS_CBLAS_ROUTINE(name, implementation, count, arguments)      \
  void name##_(GPUBLAS_PARAMETERS(name##_, count)) { implementation(Caller::fortran(#name), arguments(count)); }
#define GPUBLAS_ROUTINE(name, implementation, count) GPUBLAS_ROUTINE_WITH(name, implementation, count, GPUBLAS_DECODED)
