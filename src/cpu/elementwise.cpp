// The Level 1 routines that write vectors.
#include <algorithm>
#include <cstring>

#include "cpu/builtin.h"
#include "cpu/parallel.h"
#include "cpu/vector.h"
#include "os/machine.h"

namespace gpublas::cpu {
namespace {

// Shares out a vector among threads, in parts that start on a cache line: wide accesses across two take twice as long.
template <class T, class Body>
void share_aligned(Vector<T> y, Index bytes_moved, Body body) {
  constexpr Index kLine = os::kCacheLine;
  constexpr Index kWorthAligning = 2048;
  const Index head = y.step == 1 && y.bytes() >= kWorthAligning
                         ? (-reinterpret_cast<Index>(y.data) & (kLine - 1)) / Index{sizeof(T)}
                         : 0;
  if (head > 0) body(Range{0, head});
  parallel_ranges(y.size - head, kLine, threads_for_bytes(bytes_moved), [&](Range part) {
    body(Range{head + part.begin, head + part.end});
  });
}

template <class T>
bool overlap(Vector<T> x, Vector<T> y) {
  const auto extent = [](Vector<T> v) {
    const auto first = reinterpret_cast<Index>(&v[0]);
    const auto last = reinterpret_cast<Index>(&v[v.size - 1]);
    return Range{std::min(first, last), std::max(first, last) + Index{sizeof(T)}};
  };
  return extent(x).overlaps(extent(y));
}

// Applies an operation to each pair of elements. Programs do shift a vector along itself, or sum into one element with
// an increment of zero, and then the order matters: so `in_bulk` gets only contiguous, independent parts.
template <class T, class Each, class Bulk>
void for_each_pair(Vector<T> x, Vector<T> y, Each each, Bulk in_bulk) {
  const auto in_order = [&](Vector<T> x_part, Vector<T> y_part) {
    for (Index i = 0; i < x_part.size; ++i) each(x_part[i], y_part[i]);
  };
  if (x.step == 0 || y.step == 0 || overlap(x, y)) return in_order(x, y);
  // Two vectors are read, and at least one is written. An element on a page of its own costs as much as several lines.
  constexpr Index kScatteredBytes = 512;
  const bool scattered = std::max(std::abs(x.step), std::abs(y.step)) * Index{sizeof(T)} >= os::kPage;
  share_aligned(y, scattered ? y.size * kScatteredBytes : 3 * y.bytes(), [&](Range part) {
    if (x.step == 1 && y.step == 1) return in_bulk(x[part], y[part]);
    in_order(x[part], y[part]);
  });
}

template <class T>
void axpy(T alpha, Vector<T> x, Vector<T> y) {
  for_each_pair(
      x, y, [alpha](T from, T& to) { to += multiply(alpha, from); },
      [alpha](Vector<T> from, Vector<T> to) { add_scaled(from, false, alpha, to); });
}

template <class T>
void axpby(T alpha, Vector<T> x, T beta, Vector<T> y) {
  const auto each = [=](T from, T& to) { to = multiply(alpha, from) + (beta == T(0) ? T(0) : scaled(beta, to)); };
  for_each_pair(x, y, each, [=](Vector<T> from, Vector<T> to) {
    for_each_step({0, to.size}, 2 * Buffer<T>::kSize, [&](Range cached) {
      apply_beta(beta, to[cached]);
      add_scaled(from[cached], false, alpha, to[cached]);
    });
  });
}

// x, y = h[0] x + h[2] y, h[1] x + h[3] y
template <class T>
void rotate(const std::array<Real<T>, 4>& h, Vector<T> x, Vector<T> y) {
  const auto each = [&](T& first, T& second) {
    const T new_first = first * h[0] + second * h[2];
    second = first * h[1] + second * h[3];
    first = new_first;
  };
  for_each_pair(x, y, each, [&](Vector<T> first, Vector<T> second) {
    kernels<T>().rotate(first.size * kParts<T>, h.data(), first.reals(), second.reals());
  });
}

// The first parameter says which entries are implied.
template <class R>
std::array<R, 4> modified_rotation(const R* p) {
  if (p[0] < 0) return {p[1], p[2], p[3], p[4]};
  if (p[0] == 0) return {1, p[2], p[3], 1};
  return {p[1], -1, 1, p[4]};
}

template <class T>
[[gnu::flatten, gnu::noinline]] void elementwise(const Call& call) {
  const auto x = Vector<T>::of(call.a);
  const auto y = Vector<T>::of(call.c);
  const T alpha = call.alpha.as<T>();
  const T beta = call.beta.as<T>();
  switch (call.routine) {
    case Routine::axpy: return axpy(alpha, x, y);
    case Routine::axpby: return axpby(alpha, x, beta, y);
    case Routine::copy:
      return for_each_pair(
          x, y, [](const T& from, T& to) { to = from; },
          [](Vector<T> from, Vector<T> to) { std::memcpy(to.data, from.data, from.bytes()); });
    case Routine::swap:
      return for_each_pair(
          x, y, [](T& first, T& second) { std::swap(first, second); },
          [](Vector<T> first, Vector<T> second) {
            std::swap_ranges(first.reals(), first.reals() + first.size * kParts<T>, second.reals());
          });
    case Routine::rot: return rotate({std::real(alpha), -std::real(beta), std::real(beta), std::real(alpha)}, x, y);
    case Routine::rotm: return rotate(modified_rotation(Vector<T>::of(call.b).reals()), x, y);
    default: share_aligned(y, y.bytes(), [&](Range part) { multiply_by(alpha, y[part]); });
  }
}

}  // namespace

void run_elementwise(const Call& call) {
  with_type(call.precision, [&]<class T>(T) { elementwise<T>(call); });
}

}  // namespace gpublas::cpu
