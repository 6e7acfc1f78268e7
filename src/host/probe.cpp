#include "host/probe.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <memory>
#include <new>

#include "core/stopwatch.h"
#include "host/host_blas.h"
#include "os/process.h"

namespace gpublas::host {
namespace {

// It reads as 2 in 32 bits and as negative in 64, for which a Level 1 routine does nothing.
constexpr auto kTellingCount = static_cast<Index>(0xFFFFFFFF00000002);

// Two pages that lie a multiple of 2^32 elements apart. With that added to a leading dimension, a routine that reads 64
// bits finds its second column in the other page. No less would do: a bad argument may stop the program.
class DistantPages {
 public:
  explicit DistantPages(Index element_size) : first_(static_cast<std::byte*>(os::map_page(nullptr))) {
    constexpr Index kFarthest = Index{1} << 41;
    for (; first_ != nullptr && elements_ < kFarthest; elements_ *= 2) {
      for (const Index offset : {-elements_ * element_size, elements_ * element_size}) {
        const Index address = std::bit_cast<Index>(first_) + offset;
        second_ = address > 0 ? static_cast<std::byte*>(os::map_page(std::bit_cast<void*>(address))) : nullptr;
        if (second_ != nullptr) return;
      }
    }
  }
  ~DistantPages() {
    for (std::byte* page : {first_, second_}) {
      if (page != nullptr) os::unmap_page(page);
    }
  }
  DistantPages(const DistantPages&) = delete;
  DistantPages& operator=(const DistantPages&) = delete;

  // Null if there are none.
  [[nodiscard]] void* lower() const { return second_ != nullptr ? std::min(first_, second_) : nullptr; }
  [[nodiscard]] Index elements_apart() const { return elements_; }

 private:
  std::byte* first_;
  std::byte* second_ = nullptr;
  Index elements_ = Index{1} << 32;
};

// Of order 2, and on these any routine gives a small whole number. One that takes them for numbers of another size does
// not, and has room for its own.
template <class T>
struct alignas(32) Operands {
  static constexpr Real<T> kOldOutput = 16;
  using Array = std::array<T, 16>;
  Array a{3, 4, 4, 4}, b{1, 4, 4, 4}, c{kOldOutput, kOldOutput, kOldOutput, kOldOutput};

  static bool is_telling(std::complex<double> result) {
    const double value = std::abs(result.real());
    return result.imag() == 0 && value == std::floor(value) && value > 0 && value < 200 && value != kOldOutput;
  }
};

// How a complex function returns. To one that has no first argument for its result, that place reads as a count of 0.
template <class T>
Returns how_it_returns(void* dot) {
  const Operands<T> operands;
  const Index two = 2;
  constexpr std::array<Index, 4> kBefore{0, 1, 1, 1};
  alignas(sizeof kBefore) std::array<Index, 4> result = kBefore;
  call_returning<void>(dot, Returns::plainly, result.data(), &two, operands.a.data(), &two, operands.b.data(), &two);
  if (result == kBefore) return Returns::plainly;
  const bool is_too_long = result[is_double(kPrecisionOf<T>) ? 2 : 1] != 1;
  return is_too_long ? Returns::unknown : Returns::by_first_argument;
}

struct Sizes {
  Index columns = 2, ld = 2;
};

// The ways to run a routine give its result, or the last element of its output.
template <class T>
std::complex<double> run_blas(void* function, Routine routine, Returns returns, Operands<T>& operands, Sizes sizes) {
  const auto shaped = [&](Role role, const auto& array) {
    return Matrix::of(array.data(), traits(routine).operands[ordinal(role)].is_matrix ? 2 : 1, sizes.columns, sizes.ld);
  };
  const Call call{.routine = routine,
                  .precision = kPrecisionOf<T>,
                  .alpha = Scalar(T(2)),
                  .beta = Scalar(T(1)),
                  .a = shaped(Role::a, operands.a),
                  .b = shaped(Role::b, operands.b),
                  .c = shaped(Role::c, operands.c)};
  if (is_reduction(routine)) operands.c = {};
  call_fortran(function, call, false, returns);
  if (is_among(routine, {Routine::iamax, Routine::iamin})) return static_cast<double>(call.c.at<Index>(0, 0));
  if (routine == Routine::dsdot) return call.c.at<double>(0, 0);
  const bool is_square = call.c.rows == 2 && call.traits_of(Role::c).storage == Storage::full;
  return std::complex<double>(operands.c[is_reduction(routine) ? 0 : is_square ? 3 : 2]);
}

// A valid call of a LAPACK routine, with all its arrays in one place.
SolverCall problem_of_order(Index order, Routine routine, Precision precision, void* arrays) {
  using enum Parameter::Kind;
  const std::array<std::pair<std::string_view, Index>, 7> others{{{"uplo", 'L'},
                                                                  {"side", 'L'},
                                                                  {"range", 'A'},
                                                                  {"norm", has_info(routine) ? 'I' : 'M'},
                                                                  {"itype", 1},
                                                                  {"nb", 1},
                                                                  {"isgn", 1}}};
  SolverCall call{routine, precision};
  for (std::size_t position = 0; const Parameter& parameter : call.parameters()) {
    const Index usual = parameter.kind == letter ? 'N' : parameter.kind == size ? order : 1;
    const auto* other = std::ranges::find(others, parameter.name, &std::pair<std::string_view, Index>::first);
    call.arguments[position++] = {arrays, other != others.end() ? other->second : usual};
  }
  return call;
}

template <class T>
std::complex<double> run_norm(void* function, Routine routine, Returns returns, Operands<T>& operands, Sizes sizes) {
  operands.a[3] = 5;
  Real<T> value = 0;
  SolverCall call = problem_of_order(2, routine, kPrecisionOf<T>, operands.a.data());
  call.arguments[call.position_of("lda")].value = sizes.ld;
  call.arguments[call.parameters().size() - 1].address = &value;
  call_fortran(function, call, returns);
  return value;
}

// For the BLAS, and LAPACK's norms.
template <class T>
Findings probe_arithmetic(void* function, Routine routine, bool seeks_width) {
  using enum Returns;
  const auto run = [&](Returns returns, void* memory, Sizes sizes = {}) {
    Operands<T>& operands = *new (memory) Operands<T>;
    return (is_lapack(routine) ? run_norm<T> : run_blas<T>)(function, routine, returns, operands, sizes);
  };
  const bool gives_complex = kComplex<T> && is_among(routine, {Routine::dot, Routine::dotc});
  const bool gives_float = !is_double(kPrecisionOf<T>) && !gives_complex &&
                           (is_lapack(routine) || is_among(routine, {Routine::dot, Routine::nrm2, Routine::asum}));
  Operands<T> own;
  Returns returns = gives_complex ? how_it_returns<T>(function) : plainly;
  if (returns == unknown) return {};
  std::complex<double> result = run(returns, &own);
  if (gives_float && !Operands<T>::is_telling(result)) result = run(returns = as_double, &own);
  if (!Operands<T>::is_telling(result)) return {};
  if (!seeks_width) return {returns, {}};
  if (level(routine) == 1) return {returns, run(returns, &own, {.columns = kTellingCount}) != result};
  const DistantPages pages(sizeof(T));
  if (pages.lower() == nullptr) return {returns, {}};
  return {returns, run(returns, pages.lower(), {.ld = 2 + pages.elements_apart()}) != result};
}

// No empty problem shows the size of a LAPACK's numbers. Its routines ask ?lamch, and so do we. A library that lacks
// that is no LAPACK of which we could know.
template <class R>
bool has_standard_reals(const HostBlas& blas) {
  if (blas.is_vendors()) return true;
  void* lamch = blas.lamch(kPrecisionOf<R>);
  constexpr std::size_t kLetters = 1;
  return lamch != nullptr &&
         std::ranges::any_of(std::array{Returns::plainly, Returns::as_double}, [&](Returns returns) {
           return call_returning<R>(lamch, returns, "N", kLetters) == std::numeric_limits<R>::digits;
         });
}

// These say it themselves, and not all their kernels bear a stride of 2^32.
std::optional<bool> stated_width(const HostBlas& blas) {
  if (blas.is_openblas()) {
    const std::string_view configuration = reinterpret_cast<const char* (*)()>(blas.function("openblas_get_config"))();
    return configuration.find("USE64BITINT") != configuration.npos ? std::optional(true) : std::nullopt;
  }
  void* ilaver = blas.is_vendors() && blas.function("lbt_forward") == nullptr ? blas.function("ilaver_") : nullptr;
  if (ilaver == nullptr) return std::nullopt;
  Index major = -1, minor = 0, patch = 0;
  call_returning<void>(ilaver, Returns::plainly, &major, &minor, &patch);
  return major >= 0;
}

// With its Cooperlake kernels, OpenBLAS 0.3.21 adds the wrong elements after the last whole block of eight.
bool has_wrong_tail(void* scasum, Returns returns) {
  const std::array<std::complex<float>, 9> x{1, 0, 0, 0, 0, 0, 0, 0, 2};
  const Index count = std::ssize(x), one = 1;
  return call_returning<float>(scasum, returns, &count, x.data(), &one) != 3;
}

// Small enough that a threaded BLAS does not wake its threads.
constexpr Index kTimedSize = 48;
using Square = std::array<double, kTimedSize * kTimedSize>;

[[gnu::noinline]] void add_product(const Call& call) {
  for (Index j = 0; j < call.c.cols; ++j) {
    for (Index l = 0; l < call.a.cols; ++l) {
      const double factor = call.b.at<double>(l, j);
      for (Index i = 0; i < call.c.rows; ++i) call.c.at<double>(i, j) += call.a.at<double>(i, l) * factor;
    }
  }
}

template <class Run>
double seconds_of(Run run) {
  const Stopwatch watch;
  run();
  return watch.seconds();
}

}  // namespace

Findings probe(const HostBlas& blas, void* function, Routine routine, Precision precision) {
  // R has no other integers or numbers.
  if (is_linpack(routine)) return {Returns::plainly, false};
  const bool seeks_width = !blas.has_ilp64_integers();
  if (is_lapack(routine) && has_info(routine)) {
    if (!(is_double(precision) ? has_standard_reals<double>(blas) : has_standard_reals<float>(blas))) return {};
    return {Returns::plainly, seeks_width ? has_ilp64_info(function, routine, precision) : std::nullopt};
  }
  const std::optional<bool> stated = seeks_width && level(routine) > 1 ? stated_width(blas) : std::nullopt;
  Findings found =
      with_type(precision, [&]<class T>(T) { return probe_arithmetic<T>(function, routine, seeks_width && !stated); });
  if (stated) found.has_ilp64_integers = stated;
  if (routine == Routine::asum && precision == Precision::c && found.returns != Returns::unknown)
    found.is_faulty = has_wrong_tail(function, found.returns);
#ifdef __aarch64__
  // OpenBLAS's kernels there give a later one of equal extremes, and lose norms of very large or small doubles.
  found.is_faulty |= blas.is_openblas() && is_among(routine, {Routine::iamax, Routine::iamin, Routine::nrm2});
#endif
  return found;
}

std::optional<bool> has_ilp64_cblas(const HostBlas& blas) {
  void* dot = blas.function("cblas_ddot");
  if (dot == nullptr) return std::nullopt;
  const std::array<double, 2> x{1, 2};
  const auto sum = call_returning<double>(dot, Returns::plainly, kTellingCount, x.data(), Index{1}, x.data(), Index{1});
  return sum == 5 ? std::optional(false) : sum == 0 ? std::optional(true) : std::nullopt;
}

bool has_info(Routine routine) { return SolverCall{routine}.position_of("info") >= 0; }

// Either width can read our arguments. It is a query if the routine has workspaces to ask about.
std::optional<bool> has_ilp64_info(void* function, Routine routine, Precision precision) {
  constexpr std::size_t kWords = 16;
  std::array<Index, kWords> zeros{};
  std::array<int, 2> halves{-1, -1};
  SolverCall call = problem_of_order(0, routine, precision, zeros.data()).as_query();
  call.arguments[call.position_of("info")].address = halves.data();
  call_fortran(function, call);
  return halves[0] == 0 ? std::optional(halves[1] == 0) : std::nullopt;
}

bool is_optimised(const HostBlas& blas) {
  if (blas.is_openblas()) return true;
  const std::unique_ptr<std::array<Square, 2>> squares(new (std::nothrow) std::array<Square, 2>());
  if (!squares || blas.function(Routine::gemm, Precision::d) == nullptr) return true;
  auto& [ones, sums] = *squares;
  ones.fill(1);
  const Matrix input = Matrix::of(ones.data(), kTimedSize, kTimedSize, kTimedSize);
  const Call call{.routine = Routine::gemm,
                  .precision = Precision::d,
                  .alpha = Scalar(1.0),
                  .beta = Scalar(1.0),
                  .a = input,
                  .b = input,
                  .c = Matrix::of(sums.data(), kTimedSize, kTimedSize, kTimedSize)};
  const auto plainly = [&] { add_product(call); };
  const double plain = std::min(seconds_of(plainly), seconds_of(plainly));
  // The first calls are cold, and any may be interrupted.
  for (int attempt = 0; attempt < 8; ++attempt) {
    if (2 * seconds_of([&] { blas.run(call); }) <= plain) return true;
  }
  return false;
}

}  // namespace gpublas::host
