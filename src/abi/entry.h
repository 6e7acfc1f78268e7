// Defining exported symbols, a line for each routine. The parameters' types come from the public headers, so a wrong
// count, or a header that does not suit the implementation, does not compile.
#pragma once

#include <tuple>

#include "abi/as_called.h"
#include "abi/caller.h"
#include "abi/names.h"
#include "os/stubs.h"

namespace gpublas::abi {
inline namespace GPUBLAS_FAMILY {

template <class Function>
struct Signature;

template <class R, class... Parameters>
struct Signature<R(Parameters...)> {
  using Result = InFamily<R>;
  template <std::size_t I>
  using Parameter = std::tuple_element_t<I, std::tuple<InFamily<Parameters>...>>;
  using Last = Parameter<sizeof...(Parameters) - 1>;
};

}  // namespace GPUBLAS_FAMILY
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

// Otherwise GCC passes such a function the values behind its pointers, and has to hold both during a rehearsal.
#if __has_cpp_attribute(gnu::noipa)
#define GPUBLAS_OPAQUE gnu::noipa
#else
#define GPUBLAS_OPAQUE gnu::noinline
#endif

#define GPUBLAS_TEXT_OF(symbol) GPUBLAS_QUOTE(symbol)
#define GPUBLAS_QUOTE(symbol) #symbol
#define GPUBLAS_UNPACK(...) __VA_ARGS__

// GPUBLAS_DEFINE begins the definition of the symbol's body, in which GPUBLAS_LINK is the Link of its caller.
#if GPUBLAS_HAS_STUBS
#define GPUBLAS_BODY(symbol) GPUBLAS_FOR(body_of_, symbol)
#define GPUBLAS_DECLARE(symbol) GPUBLAS_STUB(GPUBLAS_TEXT_OF(symbol), GPUBLAS_TEXT_OF(GPUBLAS_BODY(symbol)))
#define GPUBLAS_DEFINE extern "C" [[gnu::used]]
#define GPUBLAS_LINK(symbol) (*static_cast<gpublas::host::Link*>(gpublas::os::entered_with()))
#define GPUBLAS_ALIAS(alias, symbol) GPUBLAS_STUB(#alias, GPUBLAS_TEXT_OF(GPUBLAS_BODY(symbol)))
#else
#define GPUBLAS_BODY(symbol) symbol
#define GPUBLAS_DECLARE(symbol) \
  static constinit gpublas::host::Link GPUBLAS_LINK(symbol){.name = GPUBLAS_TEXT_OF(symbol)};
#define GPUBLAS_DEFINE extern "C" [[gnu::visibility("default")]]
#define GPUBLAS_LINK(symbol) GPUBLAS_FOR(link_of_, symbol)
#define GPUBLAS_ALIAS GPUBLAS_PLAIN_ALIAS
#endif

#define GPUBLAS_IN_FULL(symbol, Result, arguments, make_caller, call) \
  gpublas::host::Link& link = GPUBLAS_LINK(symbol);                   \
  auto replay = as_called<Result>(link, GPUBLAS_UNPACK arguments);    \
  const Caller caller = make_caller.in_earnest(link, replay);         \
  return (call, replay).result();

// Two ways to define `symbol` as the expression `call`, which uses a `caller`. The first rehearses the call, and hands
// it to the host's function if it can: that adds a few nanoseconds to a small call, where building a Call adds thirty.
#define GPUBLAS_FORWARDING(symbol, Result, parameters, arguments, make_caller, call)                                   \
  GPUBLAS_DECLARE(symbol)                                                                                              \
  [[GPUBLAS_OPAQUE]] static Result GPUBLAS_FOR(in_full_, symbol)                                                       \
      parameters{GPUBLAS_IN_FULL(symbol, Result, arguments, make_caller, call)} GPUBLAS_DEFINE [[gnu::flatten]] Result \
      GPUBLAS_BODY(symbol) parameters {                                                                                \
    gpublas::host::Link& link = GPUBLAS_LINK(symbol);                                                                  \
    void* host_function = nullptr;                                                                                     \
    const Caller caller = make_caller.rehearsing(link, host_function);                                                 \
    call;                                                                                                              \
    return gpublas::route::forward_or(                                                                                 \
        host_function, [&] { return link.call_host<Result>(host_function, GPUBLAS_UNPACK arguments); },                \
        [&] { return GPUBLAS_FOR(in_full_, symbol) arguments; });                                                      \
  }
#define GPUBLAS_DIRECT(symbol, Result, parameters, arguments, make_caller, call) \
  GPUBLAS_DECLARE(symbol)                                                        \
  GPUBLAS_DEFINE Result GPUBLAS_BODY(symbol) parameters {                        \
    GPUBLAS_IN_FULL(symbol, Result, arguments, make_caller, call)                \
  }

// The CBLAS and Fortran names of a Level 2 or 3 routine that has `count` arguments in Fortran.
#define GPUBLAS_CBLAS_ROUTINE(define, name, implementation, count, decoded)                                           \
  define(GPUBLAS_CBLAS_NAME(name), void, (CBLAS_LAYOUT layout, GPUBLAS_PARAMETERS_AFTER_LAYOUT(cblas_##name, count)), \
         (layout, GPUBLAS_UNDECODED(count)), Caller::cblas(kNaming, #name, layout),                                   \
         implementation(caller, decoded(count))) GPUBLAS_CBLAS_ALIAS(name)
#define GPUBLAS_ROUTINE_WITH(define, name, implementation, count, decoded)                                   \
  GPUBLAS_CBLAS_ROUTINE(define, name, implementation, count, decoded)                                        \
  define(GPUBLAS_FORTRAN_NAME(name), void, (GPUBLAS_PARAMETERS(name##_, count)), (GPUBLAS_UNDECODED(count)), \
         Caller::fortran(kNaming, #name), implementation(caller, decoded(count)))
#define GPUBLAS_ROUTINE(name, implementation, count) \
  GPUBLAS_ROUTINE_WITH(GPUBLAS_FORWARDING, name, implementation, count, GPUBLAS_DECODED)
