// NumPy transposes LAPACK's operands by one call of `copy` for each row. On OpenBLAS's one thread that takes ten times
// as long as the GPU's work, so such calls are recognised and given to our threads.
#pragma once

#include <algorithm>
#include <utility>

#include "core/call.h"
#include "os/machine.h"

namespace gpublas::route {

// Whether each element of one side is on a page of its own, as in a row of a large matrix.
inline bool is_scattered_copy(const Call& call) {
  constexpr Index kLong = 1024;
  return call.routine == Routine::copy && call.a.cols >= kLong &&
         std::max(call.a.ld, call.c.ld) * call.a.element_size >= os::kPage;
}

// NumPy's block for the transpose also holds the other operands, and mapping its small pages takes longer than the
// copying does.
inline void prepare_for_transpose(const Call& first_row) {
  constexpr Index kLeastBytes = Index{2} * os::kHugePage, kMostBytes = Index{1} << 40, kOtherOperands = 4;
  if (first_row.c.ld != 1 || first_row.a.ld > kMostBytes / first_row.c.bytes()) return;
  const Index begin = first_row.c.extent().begin, bytes = first_row.a.ld * first_row.c.bytes();
  if (bytes >= kLeastBytes) os::prefer_huge_pages(begin, begin + bytes, kOtherOperands * bytes);
}

// Whether this thread has just copied the rows before this one. A few rows would not repay waking our threads.
inline bool continues_transpose(const Call& call) {
  constexpr int kRowsBefore = 64;
  thread_local const std::byte* next_row = nullptr;
  thread_local Index rows = 0;
  if (!is_scattered_copy(call)) return false;
  const std::byte* row = (call.a.ld > call.c.ld ? call.a : call.c).data;
  rows = std::exchange(next_row, row + call.a.element_size) == row ? rows + 1 : 0;
  if (rows == 0) prepare_for_transpose(call);
  return rows >= kRowsBefore;
}

}  // namespace gpublas::route
