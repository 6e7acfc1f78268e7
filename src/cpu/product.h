// The packed, cache-blocked matrix product on which all of Level 3 stands.
#pragma once

#include "core/once.h"
#include "cpu/operand.h"
#include "cpu/parallel.h"
#include "cpu/partition.h"
#include "cpu/scratch.h"
#include "cpu/vector.h"
#include "os/machine.h"

namespace gpublas::cpu {

// c = alpha a b + beta c, within a band of c.
template <class T>
struct Product {
  Operand<T> a, b;
  Index terms;
  T alpha, beta;
  Matrix c;
  Band band{};

  // Threads take regions of c and share nothing, so the result is the same on any number of them.
  void run() const {
    const int threads = threads_for_flops(2.0 * kParts<T> * kParts<T> * static_cast<double>(c.rows * c.cols) *
                                          static_cast<double>(terms));
    if (threads == 1) return run_alone();
    const Kernels<T>& kernel = kernels<T>();
    parallel_for(threads, threads,
                 [&](Index part) { run_alone(share(c.whole(), band, part, threads, kernel.lanes, kernel.b.width)); });
  }

  void run_alone() const { run_alone(c.whole()); }

 private:
  // A block of A stays in the second-level cache, and a block of B in the third.
  struct Blocking {
    Index rows, cols, terms;
  };

  static constexpr Index kMostBytesOfA = Scratch::kBytes / 4;

  static Index bytes_of_a() {
    return once([] { return std::clamp<Index>(os::cache_bytes() / 2, 256 << 10, Index{kMostBytesOfA}); });
  }

  void run_alone(const Region& region) const {
    if (region.area() == 0) return;
    const Scratch scratch;
    if (scratch.data<T>() == nullptr) return run_on_stack(region);
    const Kernels<T>& kernel = kernels<T>();
    const Index depth = even_part(terms, kernel.most_terms);
    const auto fitting = [&](Index lines, Index bytes, Index width) {
      const Index panel_bytes = width * depth * Index{sizeof(T)};
      return even_part(ceil_div(lines, width), bytes / panel_bytes) * width;
    };
    run_blocked(region,
                {fitting(region.rows.size(), bytes_of_a(), kernel.a.width),
                 fitting(region.cols.size(), Scratch::kBytes - kMostBytesOfA, kernel.b.width), depth},
                scratch.data<T>());
  }

  [[gnu::noinline]] void run_on_stack(const Region& region) const {
    using Stack = Buffer<T, 8 << 10>;
    Stack stack;
    const Kernels<T>& kernel = kernels<T>();
    run_blocked(region, {kernel.a.width, kernel.b.width, Stack::kSize / (kernel.a.width + kernel.b.width)},
                stack.data());
  }

  void run_blocked(const Region& region, Blocking blocking, T* packed_a) const {
    const Kernels<T>& kernel = kernels<T>();
    T* packed_b = packed_a + blocking.rows * blocking.terms;
    for_each_step(region.cols, blocking.cols, [&](Range cols) {
      for_each_step({0, terms}, blocking.terms, [&](Range slice) {
        b.pack(kernel.b, cols, slice, packed_b, slice.size() * kernel.b.width);
        for_each_step(trim({region.rows, cols}, band).rows, blocking.rows, [&](Range rows) {
          a.pack(kernel.a, rows, slice, packed_a, slice.size() * kernel.a.width);
          kernel.multiply({.rows = rows.size(),
                           .cols = cols.size(),
                           .terms = slice.size(),
                           .a = packed_a,
                           .b = packed_b,
                           .alpha = alpha,
                           .beta = slice.begin == 0 ? beta : T(1),
                           .c = &c.at<T>(rows.begin, cols.begin),
                           .ldc = c.ld,
                           .band = band.from({rows, cols})});
        });
      });
    });
  }
};

}  // namespace gpublas::cpu
