// Middle-sized calls as applications make them. Link it to OpenBLAS, and run it with gpublas and without.
//
// usage: crowds CASE...        such as crowd:16:dgemm:690x690x690, team:16:sgemm:1024x4096x384, crowd:4:dsyevd:600
//
// In a crowd, all the threads call at once, on a host that is limited to one thread. In a team, one thread calls
// between the loops of an OpenMP team. Inputs change before each call, unless the case ends in ":same". Each line of
// output has the case and its microseconds for each call, all threads counted together.
#include <cblas.h>
#include <dlfcn.h>

#include <array>
#include <chrono>
#include <cmath>
#include <complex>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <random>
#include <string>
#include <vector>

extern "C" {
void dgesv_(const int* n, const int* nrhs, double* a, const int* lda, int* pivots, double* b, const int* ldb,
            int* info);
void dpotrf_(const char* uplo, const int* n, double* a, const int* lda, int* info, std::size_t);
void dsyevd_(const char* jobz, const char* uplo, const int* n, double* a, const int* lda, double* w, double* work,
             const int* lwork, int* iwork, const int* liwork, int* info, std::size_t, std::size_t);
}

namespace {

struct Shape {
  int m = 0, n = 0, k = 0;
  bool is_same = false;
};

// It makes one call, checks some of the result, and returns the bytes of the output.
using Caller = std::function<std::pair<const void*, std::size_t>()>;

void require(bool condition, const char* what) {
  if (condition) return;
  std::fprintf(stderr, "crowds: %s\n", what);
  std::_Exit(1);
}

template <class T>
std::vector<T> noise(int rows, int cols) {
  std::minstd_rand random(rows);
  std::vector<T> numbers(static_cast<std::size_t>(rows) * cols);
  for (T& each : numbers) each = static_cast<T>(std::uniform_real_distribution<float>(0, 1)(random));
  return numbers;
}

// One number in each page.
template <class T>
void change(std::vector<T>& input, const Shape& shape) {
  for (std::size_t at = 0; at < input.size() && !shape.is_same; at += 4096 / sizeof(T)) input[at] = T(1) - input[at];
}

// Symmetric, and definite by its diagonal.
std::vector<double> definite(int n) {
  std::vector<double> a = noise<double>(n, n);
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < j; ++i) a[j + i * n] = a[i + j * n];
    a[j + j * n] += n;
  }
  return a;
}

void expect(auto found, auto wanted) { require(std::abs(found - wanted) <= 1e-4 * std::abs(wanted), "a wrong result"); }

template <class T>
void expect_dot(T found, const T* x, const T* y, int terms) {
  T sum = 0;
  for (int i = 0; i < terms; ++i) sum += x[i] * y[i];
  expect(found, sum);
}

template <class T>
Caller gemm(Shape shape) {
  const auto [m, n, k, is_same] = shape;
  return [=, a = noise<T>(k, m), b = noise<T>(k, n), c = noise<T>(m, n)]() mutable {
    change(a, shape), change(b, shape);
    const auto call = [&](auto routine, auto one, auto zero) {
      routine(CblasColMajor, CblasTrans, CblasNoTrans, m, n, k, one, a.data(), k, b.data(), k, zero, c.data(), m);
    };
    const T one = 1, zero = 0;
    if constexpr (sizeof(T) == sizeof(float)) call(cblas_sgemm, one, zero);
    if constexpr (sizeof(T) == sizeof(double)) call(cblas_dgemm, one, zero);
    if constexpr (sizeof(T) > sizeof(double)) call(cblas_zgemm, &one, &zero);
    expect_dot(c.back(), &a[a.size() - k], &b[b.size() - k], k);
    return std::pair(c.data(), c.size() * sizeof(T));
  };
}

Caller dsyrk(Shape shape) {
  const int n = shape.m, k = shape.k;
  return [=, a = noise<double>(k, n), c = noise<double>(n, n)]() mutable {
    change(a, shape);
    cblas_dsyrk(CblasColMajor, CblasLower, CblasTrans, n, k, 1, a.data(), k, 0, c.data(), n);
    expect_dot(c[n - 1], &a[a.size() - k], a.data(), k);
    return std::pair(c.data(), c.size() * sizeof(double));
  };
}

Caller dtrsm(Shape shape) {
  const int m = shape.m, n = shape.n;
  return [=, a = definite(m), b = noise<double>(m, n), x = std::vector<double>()]() mutable {
    x = b;
    cblas_dtrsm(CblasColMajor, CblasLeft, CblasUpper, CblasTrans, CblasNonUnit, m, n, 1, a.data(), m, x.data(), m);
    expect_dot(b.back(), &a[a.size() - m], &x[x.size() - m], m);
    return std::pair(x.data(), x.size() * sizeof(double));
  };
}

Caller dpotrf(Shape shape) {
  return [n = shape.m, a = definite(shape.m), u = std::vector<double>()]() mutable {
    int info = 0;
    u = a;
    dpotrf_("U", &n, u.data(), &n, &info, 1);
    expect_dot(a.back(), &u[u.size() - n], &u[u.size() - n], n);
    return std::pair(u.data(), u.size() * sizeof(double));
  };
}

Caller dgesv(Shape shape) {
  return [n = shape.m, a = definite(shape.m), b = noise<double>(shape.m, 1), lu = std::vector<double>()]() mutable {
    std::vector<double> x = b;
    std::vector<int> pivots(n);
    int info = 0;
    const int one = 1;
    lu = a;
    dgesv_(&n, &one, lu.data(), &n, pivots.data(), x.data(), &n, &info);
    expect_dot(b.back(), &a[a.size() - n], x.data(), n);
    return std::pair(lu.data(), lu.size() * sizeof(double));
  };
}

Caller dsyevd(Shape shape) {
  const int n = shape.m, length = 2 * n * n + 70 * n, integers = 5 * n + 3;
  return [=, a = definite(n), z = std::vector<double>(), work = std::vector<double>(length)]() mutable {
    std::vector<double> values(n);
    std::vector<int> iwork(integers);
    int info = 0;
    z = a;
    dsyevd_("V", "L", &n, z.data(), &n, values.data(), work.data(), &length, iwork.data(), &integers, &info, 1, 1);
    expect_dot(values.back() * z.back(), &a[a.size() - n], &z[z.size() - n], n);
    return std::pair(z.data(), z.size() * sizeof(double));
  };
}

// Each case runs so long to warm up, and as long again on the clock.
constexpr double kSeconds = 0.4;

double now() { return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count(); }

double in_a_crowd(int threads, const Caller& model) {
  openblas_set_num_threads(1);
  long calls = 0;
  double began = 0;
#pragma omp parallel num_threads(threads) reduction(+ : calls)
  {
    const Caller own = model;
    for (int pass = 0; pass < 2; ++pass) {
#pragma omp barrier
#pragma omp single
      began = now();
      for (calls = 0; calls == 0 || now() < began + kSeconds; ++calls) own();
    }
  }
  return (now() - began) / static_cast<double>(calls);
}

// The loop is on the clock too, since gpublas must not slow it.
double in_a_team(int threads, const Caller& caller) {
  openblas_set_num_threads(threads);
  long calls = 0, sum = 0;
  double began = 0;
  for (int pass = 0; pass < 2; ++pass) {
    for (calls = 0, began = now(); calls == 0 || now() < began + kSeconds; ++calls) {
      const auto [output, bytes] = caller();
      const auto* first = static_cast<const unsigned char*>(output);
      const std::size_t count = bytes;
#pragma omp parallel for num_threads(threads) reduction(+ : sum)
      for (std::size_t at = 0; at < count; at += 64) sum += first[at];
    }
  }
  require(sum >= 0, "an overflow");
  return (now() - began) / static_cast<double>(calls);
}

}  // namespace

int main(int count, char** arguments) {  // NOLINT(bugprone-exception-escape)
  const std::map<std::string, Caller (*)(Shape)> routines{
      {"sgemm", gemm<float>}, {"dgemm", gemm<double>}, {"zgemm", gemm<std::complex<double>>},
      {"dsyrk", dsyrk},       {"dtrsm", dtrsm},        {"dpotrf", dpotrf},
      {"dgesv", dgesv},       {"dsyevd", dsyevd}};
  require(count > 1, "usage: crowds crowd|team:THREADS:ROUTINE:MxNxK[:same]...");
  if (auto* warm_up = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "gpublas_warm_up"))) warm_up();
  std::puts("case,microseconds");
  for (const std::string name : std::vector(arguments + 1, arguments + count)) {
    std::array<char, 8> style{}, routine{};
    int threads = 0;
    Shape shape{.is_same = name.ends_with(":same")};
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion)
    const int fields = std::sscanf(name.c_str(), "%7[a-z]:%d:%7[a-z]:%dx%dx%d", style.data(), &threads, routine.data(),
                                   &shape.m, &shape.n, &shape.k);
    if (fields == 4) shape.n = shape.k = shape.m;
    const bool is_crowd = name.starts_with("crowd:");
    require((is_crowd || name.starts_with("team:")) && routines.contains(routine.data()) &&
                std::min({threads, shape.m, shape.n, shape.k}) > 0,
            ("an unknown case: " + name).c_str());
    const Caller caller = routines.at(routine.data())(shape);
    std::printf("%s,%.1f\n", name.c_str(), 1e6 * (is_crowd ? in_a_crowd : in_a_team)(threads, caller));
    std::fflush(stdout);
  }
}
