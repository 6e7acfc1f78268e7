// The macros by which the generated files routines/*_entries.inc define the exported symbols.
#pragma once

#include "abi/as_called.h"
#include "abi/caller.h"
#include "os/stubs.h"

// Keeps GCC from changing a function's signature. It would pass the values behind the pointers, and then have to keep
// both in registers during a dry run.
#if __has_cpp_attribute(gnu::noipa)
#define GPUBLAS_OPAQUE gnu::noipa
#else
#define GPUBLAS_OPAQUE gnu::noinline
#endif

#define GPUBLAS_UNPACK(...) __VA_ARGS__

// GPUBLAS_DEFINE begins the definition of the symbol's body, in which GPUBLAS_BINDING is the Binding of its caller.
#if GPUBLAS_HAS_STUBS
#define GPUBLAS_BODY(symbol) body_of_##symbol
#define GPUBLAS_DECLARE(symbol) GPUBLAS_STUB(#symbol, "body_of_" #symbol)
#define GPUBLAS_DEFINE extern "C" [[gnu::used]]
#define GPUBLAS_BINDING(symbol) (*static_cast<gpublas::host::Binding*>(gpublas::os::entered_with()))
#define GPUBLAS_ALIAS(other, symbol) GPUBLAS_STUB(#other, "body_of_" #symbol)
#else
#define GPUBLAS_BODY(symbol) symbol
#define GPUBLAS_DECLARE(symbol) static constinit gpublas::host::Binding GPUBLAS_BINDING(symbol){.name = #symbol};
#define GPUBLAS_DEFINE extern "C" [[gnu::visibility("default")]]
#define GPUBLAS_BINDING(symbol) binding_of_##symbol
#define GPUBLAS_ALIAS(other, symbol) \
  extern "C" [[gnu::visibility("default"), gnu::alias(#symbol)]] decltype(symbol) other;
#endif

#define GPUBLAS_IN_FULL(symbol, Result, arguments, make_caller, call) \
  gpublas::host::Binding& binding = GPUBLAS_BINDING(symbol);          \
  auto replay = as_called<Result>(binding, GPUBLAS_UNPACK arguments); \
  const Caller caller = make_caller.for_full_run(binding, replay);    \
  return (call, replay).result();

// A body that hands a small call to the host's function, if `dry_run` finds one, and else does `in_full`. That adds
// a few nanoseconds to the call, where building a Call adds thirty.
// clang-format off
#define GPUBLAS_WITH_SHORTCUT(symbol, Result, parameters, arguments, dry_run, in_full)        \
  GPUBLAS_DECLARE(symbol)                                                                       \
  [[GPUBLAS_OPAQUE]] static Result in_full_##symbol parameters {                                \
    in_full                                                                                     \
  }                                                                                             \
  GPUBLAS_DEFINE [[gnu::flatten]] Result GPUBLAS_BODY(symbol) parameters {                      \
    gpublas::host::Binding& binding = GPUBLAS_BINDING(symbol);                                           \
    void* host_function = nullptr;                                                              \
    bool is_query = false;                                                                      \
    dry_run                                                                                   \
    if (auto* own = gpublas::route::row_for_forwarding(host_function)) [[likely]] {             \
      const gpublas::host::ActiveCall active(own);                                                    \
      if (gpublas::route::counts_as_forwarded(*own, is_query)) [[likely]]                       \
        return binding.call_host<Result>(host_function, GPUBLAS_UNPACK arguments);                 \
    }                                                                                           \
    return in_full_##symbol arguments;                                                          \
  }

// Two ways to define a BLAS routine as the expression `call`, which uses a `caller`.
#define GPUBLAS_FORWARDING(symbol, Result, parameters, arguments, make_caller, call)            \
  GPUBLAS_WITH_SHORTCUT(symbol, Result, parameters, arguments,                                  \
                        const Caller caller = make_caller.for_dry_run(binding, host_function); (void)call;, \
                        GPUBLAS_IN_FULL(symbol, Result, arguments, make_caller, call))
#define GPUBLAS_DIRECT(symbol, Result, parameters, arguments, make_caller, call)                \
  GPUBLAS_DECLARE(symbol)                                                                       \
  GPUBLAS_DEFINE Result GPUBLAS_BODY(symbol) parameters {                                       \
    GPUBLAS_IN_FULL(symbol, Result, arguments, make_caller, call)                               \
  }

// A LAPACK routine. `addresses` has a null for each argument that this precision lacks.
#define GPUBLAS_SOLVER(symbol, Result, Arguments, precision, naming, parameters, arguments, addresses) \
  GPUBLAS_WITH_SHORTCUT(symbol, Result, parameters, arguments,                                  \
      host_function = (dry_run_solver<Arguments>(binding, as_passed(precision, naming, GPUBLAS_UNPACK addresses), \
                                                  is_query));,                                  \
      return (solve<Result>(GPUBLAS_BINDING(symbol), Arguments::kRoutine, precision, naming, {GPUBLAS_UNPACK addresses}));)

// The bodies for callers that expect a float as a double, or a complex number through a first argument.
#if GPUBLAS_HAS_STUBS
#define GPUBLAS_FOREIGN_BODY(symbol, Result)                                                    \
  GPUBLAS_LAY_OUT_STUB("", #symbol "foreign", "foreign_" #symbol)                               \
  GPUBLAS_DEFINE Result foreign_##symbol
#define GPUBLAS_AS_DOUBLE(symbol, parameters, arguments)                                        \
  GPUBLAS_FOREIGN_BODY(symbol, double) parameters {                                             \
    return GPUBLAS_BODY(symbol) arguments;                                                      \
  }
#define GPUBLAS_BY_FIRST_ARGUMENT(symbol, parameters, arguments)                                \
  GPUBLAS_FOREIGN_BODY(symbol, void*)(void* result, GPUBLAS_UNPACK parameters) {                \
    const auto value = GPUBLAS_BODY(symbol) arguments;                                          \
    return std::memcpy(result, &value, sizeof value);                                           \
  }
#else
#define GPUBLAS_AS_DOUBLE(symbol, parameters, arguments)
#define GPUBLAS_BY_FIRST_ARGUMENT(symbol, parameters, arguments)
#endif
// clang-format on
