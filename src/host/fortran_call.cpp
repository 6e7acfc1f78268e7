#include "host/fortran_call.h"

#include <bit>
#include <tuple>

namespace gpublas::host {
namespace {

// A library with 32-bit integers reads the first half of an Index.
static_assert(std::endian::native == std::endian::little);

// Fortran takes everything by address. The temporaries that lower() makes last until the call returns.
struct Letter {
  char value;
};

const void* lower(const Index& number) { return &number; }
Letter lower(Op op) { return {"NTCR"[ordinal(op)]}; }
Letter lower(Uplo uplo) { return {"UL"[ordinal(uplo)]}; }
Letter lower(Side side) { return {"LR"[ordinal(side)]}; }
Letter lower(Diag diag) { return {"NU"[ordinal(diag)]}; }
Letter lower(Letter letter) { return letter; }
const void* lower(const Scalar& scalar) { return scalar.data(); }
const void* lower(const std::byte* array) { return array; }

const void* address(const Letter& letter) { return &letter.value; }
const void* address(const void* given) { return given; }

// Each option letter has a hidden length, after the other arguments.
template <class Result = void, class... Arguments>
Result invoke(void* function, const Arguments&... arguments) {
  constexpr std::size_t kLetters = (std::is_same_v<decltype(lower(arguments)), Letter> + ...);
  return [&]<std::size_t... I>(std::index_sequence<I...>) {
    using Function = Result(decltype(address(lower(arguments)))..., decltype(I)...);
    return reinterpret_cast<Function*>(function)(address(lower(arguments))..., (I * 0 + 1)...);
  }
  (std::make_index_sequence<kLetters>());
}

constexpr Letter kColumnMajor{'C'};

// The ways in which a routine gives its result. A reduction's goes to `c`.
struct HostFunction {
  void* function;
  const Call& call;
  bool is_ilp64;
  Returns returns;

  void run(const auto&... arguments) const { invoke(function, arguments...); }

  void for_number(const auto&... arguments) const {
    with_type(call.precision, [&]<class T>(T) { store<T>(arguments...); });
  }
  void for_real(const auto&... arguments) const {
    is_double(call.precision) ? store<double>(arguments...) : store<float>(arguments...);
  }
  void for_double(const auto&... arguments) const { store<double>(arguments...); }
  void for_position(const auto&... arguments) const {
    call.c.at<Index>(0, 0) = is_ilp64 ? invoke<Index>(function, arguments...) : invoke<int>(function, arguments...);
  }

 private:
  template <class Result>
  void store(const auto&... arguments) const {
    call.c.at<Result>(0, 0) = call_returning<Result>(function, returns, lower(arguments)...);
  }
};

}  // namespace

// A real alpha or beta is the first part of the complex one, so it has the same address.
[[gnu::flatten]] void call_fortran(void* f, const Call& call, bool ilp64, Returns returns) {
  const HostFunction host{f, call, ilp64, returns};
  switch (call.routine) {
#include "routines/host_calls.inc"
    default: break;
  }
}

// Every argument is a word, and the caller clears them away. So one signature, the longest, serves all routines.
void call_fortran(void* f, const SolverCall& call, Returns returns) {
  std::array<std::uintptr_t, kMostArguments + kMostLetters> words{};
  words.fill(1);  // the hidden lengths
  std::size_t count = 0;
  for (std::size_t position = 0; const Parameter& parameter : call.parameters()) {
    const Argument& argument = call.arguments[position++];
    const void* passed = parameter.is_value() ? &argument.value : static_cast<const void*>(argument.address);
    if (parameter.is_in(call.precision)) words[count++] = reinterpret_cast<std::uintptr_t>(passed);
  }
  const auto call_for = [&]<class Result>(Result* result) {
    const auto run = [&] {
      return std::apply([&](auto... each) { return call_returning<Result>(f, returns, each...); }, words);
    };
    if constexpr (std::is_void_v<Result>) {
      run();
    } else {
      *result = run();
    }
  };
  void* last = call.arguments[call.parameters().size() - 1].address;
  if (call.parameters().back().precisions != Parameter::In::result) return call_for(last);
  is_double(call.precision) ? call_for(static_cast<double*>(last)) : call_for(static_cast<float*>(last));
}

}  // namespace gpublas::host
