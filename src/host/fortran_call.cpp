#include "host/fortran_call.h"

#include <bit>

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

template <class Result, class... Arguments>
void store(void* function, Returns returns, const Call& call, const Arguments&... arguments) {
  call.c.at<Result>(0, 0) = call_returning<Result>(function, returns, lower(arguments)...);
}

[[gnu::noinline]] void call_lapack(void* f, const Call& call) {
  using enum Routine;
  const Matrix &a = call.a, &b = call.b, &c = call.c;
  const Matrix &numbers = call.work->numbers, &reals = call.work->reals, &integers = call.work->integers;
  Index info = 0;
  const auto run = [&](const auto&... arguments) {
    invoke(f, arguments..., info);
    *call.work->info = static_cast<int>(info);
  };
  const auto eigen = [&](const auto&... for_complex) {
    run(Letter{call.routine == syevd ? 'V' : 'N'}, call.uplo, a.cols, a.data, a.ld, b.data, numbers.data, numbers.cols,
        for_complex..., integers.data, integers.cols);
  };
  switch (call.routine) {
    case getrs: return run(call.op_a, a.cols, c.cols, a.data, a.ld, b.data, c.data, c.ld);
    case getrf: return run(a.rows, a.cols, a.data, a.ld, b.data);
    case gesv: return run(a.cols, c.cols, a.data, a.ld, b.data, c.data, c.ld);
    case potrf: return run(call.uplo, a.cols, a.data, a.ld);
    case potrs:
    case posv: return run(call.uplo, a.cols, c.cols, a.data, a.ld, c.data, c.ld);
    case geqrf: return run(a.rows, a.cols, a.data, a.ld, b.data, numbers.data, numbers.cols);
    case orgqr: return run(a.rows, a.cols, b.cols, a.data, a.ld, b.data, numbers.data, numbers.cols);
    case ormqr:
      return run(Side::left, make_op(true, is_complex(call.precision)), c.rows, c.cols, b.cols, a.data, a.ld, b.data,
                 c.data, c.ld, numbers.data, numbers.cols);
    default: return is_complex(call.precision) ? eigen(reals.data, reals.cols) : eigen();
  }
}

}  // namespace

// A real alpha or beta is the first part of the complex one, so it has the same address.
[[gnu::flatten]] void call_fortran(void* f, const Call& call, bool wide, Returns returns) {
  using enum Routine;
  const auto& [routine, precision, op_a, op_b, uplo, side, diag, naming, blas, below, above, work, alpha, beta, a, b,
               c] = call;
  switch (routine) {
    case axpy: return invoke(f, c.cols, alpha, a.data, a.ld, c.data, c.ld);
    case axpby: return invoke(f, c.cols, alpha, a.data, a.ld, beta, c.data, c.ld);
    case scal:
    case rscal: return invoke(f, c.cols, alpha, c.data, c.ld);
    case copy:
    case swap: return invoke(f, c.cols, a.data, a.ld, c.data, c.ld);
    case rot: return invoke(f, c.cols, a.data, a.ld, c.data, c.ld, alpha, beta);
    case rotm: return invoke(f, c.cols, a.data, a.ld, c.data, c.ld, b.data);
    case dot:
    case dotc:
      return with_type(precision, [&]<class T>(T) {
        store<T>(f, returns, call, call.a.cols, call.a.data, call.a.ld, call.b.data, call.b.ld);
      });
    case nrm2:
    case asum:
      return is_double(precision) ? store<double>(f, returns, call, a.cols, a.data, a.ld)
                                  : store<float>(f, returns, call, a.cols, a.data, a.ld);
    case iamax:
    case iamin:
      c.at<Index>(0, 0) = wide ? invoke<Index>(f, a.cols, a.data, a.ld) : invoke<int>(f, a.cols, a.data, a.ld);
      return;
    case dsdot: return;

    case gemv: return invoke(f, op_a, a.rows, a.cols, alpha, a.data, a.ld, b.data, b.ld, beta, c.data, c.ld);
    case gbmv:
      return invoke(f, op_a, a.rows, a.cols, below, above, alpha, a.data, a.ld, b.data, b.ld, beta, c.data, c.ld);
    case symv: return invoke(f, uplo, a.cols, alpha, a.data, a.ld, b.data, b.ld, beta, c.data, c.ld);
    case sbmv: return invoke(f, uplo, a.cols, below, alpha, a.data, a.ld, b.data, b.ld, beta, c.data, c.ld);
    case spmv: return invoke(f, uplo, a.cols, alpha, a.data, b.data, b.ld, beta, c.data, c.ld);
    case trmv:
    case trsv: return invoke(f, uplo, op_a, diag, a.cols, a.data, a.ld, c.data, c.ld);
    case tbmv:
    case tbsv: return invoke(f, uplo, op_a, diag, a.cols, below, a.data, a.ld, c.data, c.ld);
    case tpmv:
    case tpsv: return invoke(f, uplo, op_a, diag, a.cols, a.data, c.data, c.ld);
    case ger:
    case gerc: return invoke(f, c.rows, c.cols, alpha, a.data, a.ld, b.data, b.ld, c.data, c.ld);
    case syr: return invoke(f, uplo, c.cols, alpha, a.data, a.ld, c.data, c.ld);
    case spr: return invoke(f, uplo, c.cols, alpha, a.data, a.ld, c.data);
    case syr2: return invoke(f, uplo, c.cols, alpha, a.data, a.ld, b.data, b.ld, c.data, c.ld);
    case spr2: return invoke(f, uplo, c.cols, alpha, a.data, a.ld, b.data, b.ld, c.data);

    case gemm:
      return invoke(f, op_a, op_b, c.rows, c.cols, call.depth(), alpha, a.data, a.ld, b.data, b.ld, beta, c.data, c.ld);
    case gemmtr:
      return invoke(f, uplo, op_a, op_b, c.cols, call.depth(), alpha, a.data, a.ld, b.data, b.ld, beta, c.data, c.ld);
    case symm:
    case hemm: return invoke(f, side, uplo, c.rows, c.cols, alpha, a.data, a.ld, b.data, b.ld, beta, c.data, c.ld);
    case syrk:
    case herk: return invoke(f, uplo, op_a, c.cols, call.depth(), alpha, a.data, a.ld, beta, c.data, c.ld);
    case syr2k:
    case her2k:
      return invoke(f, uplo, op_a, c.cols, call.depth(), alpha, a.data, a.ld, b.data, b.ld, beta, c.data, c.ld);
    case trmm:
    case trsm: return invoke(f, side, uplo, op_a, diag, c.rows, c.cols, alpha, a.data, a.ld, c.data, c.ld);
    case omatcopy: return invoke(f, Letter{'C'}, op_a, a.rows, a.cols, alpha, a.data, a.ld, c.data, c.ld);
    default: return call_lapack(f, call);
  }
}

}  // namespace gpublas::host
