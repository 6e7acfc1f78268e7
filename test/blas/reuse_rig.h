// Arrays for the tests of reuse, and calls that show whether they travel.
#pragma once

#include <cblas.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "blas/suite.h"

#include "support/cmocka.h"

namespace reuse {

inline constexpr int kEnoughCalls = 30;
inline constexpr int kReadWrite = PROT_READ | PROT_WRITE, kAnonymous = MAP_PRIVATE | MAP_ANONYMOUS;
inline const std::size_t kPage = getpagesize();

// On a real GPU it spans several huge pages.
inline int order() { return suite::many_tiles() > 1000 ? 1600 : 90; }
inline std::size_t elements() { return static_cast<std::size_t>(order()) * order(); }
inline std::size_t bytes() { return elements() * sizeof(float); }

// Squares of small whole numbers, side by side, that begin and end inside a page. Each has addresses that none has had
// before, and so no history.
struct Square {
  explicit Square(int flags = kAnonymous, int file = -1, int count = 1)
      : length((count * bytes() / kPage + 2) * kPage) {
    static auto* next =
        static_cast<char*>(mmap(nullptr, 8000 * (bytes() + 2 * kPage), PROT_NONE, kAnonymous | MAP_NORESERVE, -1, 0));
    mapping = std::exchange(next, next + length + kPage);
    map(flags, file);
    fill(1);
  }
  ~Square() {
    if (mmap(mapping, length, PROT_NONE, kAnonymous | MAP_NORESERVE | MAP_FIXED, -1, 0) == MAP_FAILED) std::abort();
  }
  Square(const Square&) = delete;
  Square& operator=(const Square&) = delete;

  void map(int flags, int file = -1) const {
    assert_ptr_equal(mmap(mapping, length, kReadWrite, flags | MAP_FIXED, file, 0), mapping);
  }
  void fill(float value) const { std::fill_n(data(), elements(), value); }
  [[nodiscard]] float* data() const { return reinterpret_cast<float*>(mapping + 16); }

  std::size_t length;
  char* mapping;
};

// Of a block's columns. Any thread may ask.
inline bool has_right_sums(const float* block, int rows, int cols) {
  const std::vector<float> ones(rows, 1);
  std::vector<float> sums(cols, NAN);
  cblas_sgemv(CblasColMajor, CblasTrans, rows, cols, 1, block, order(), ones.data(), 1, 0, sums.data(), 1);
  for (int col = 0; col < cols; ++col) {
    const float* column = block + static_cast<std::size_t>(col) * order();
    if (sums[col] != std::reduce(column, column + rows)) return false;
  }
  return true;
}

// Checks those, and says whether the block had to travel.
inline bool travels(const float* block, int rows = order(), int cols = order()) {
  const auto before = gpublas_counter(GPUBLAS_BYTES_UPLOADED);
  if (!has_right_sums(block, rows, cols)) fail_msg("a sum is stale");
  return gpublas_counter(GPUBLAS_BYTES_UPLOADED) - before >= sizeof(float) * rows * cols;
}

inline bool comes_to_stay(const float* a) {
  for (int call = 0; call < kEnoughCalls; ++call) {
    if (!travels(a)) return true;
  }
  return false;
}

inline char* page_of(float* element) {
  return reinterpret_cast<char*>(element) - reinterpret_cast<std::uintptr_t>(element) % kPage;
}

// They need GPUBLAS_REUSE=auto, and no CUDA in the process. Returns the number that failed.
int run_tests_of_auto();

}  // namespace reuse
