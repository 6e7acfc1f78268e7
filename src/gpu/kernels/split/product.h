// The arguments of the kernel in product.cu. It multiplies real matrices; a complex product is a real one with
// twice the rows and twice the terms.
#pragma once

namespace gpublas::gpu::split {

inline constexpr int kTile = 128;  // rows and columns of C for one block of threads
inline constexpr int kChunk = 32;  // terms that the tensor cores sum before ordinary arithmetic takes over
inline constexpr int kPieces = 3;
inline constexpr int kStages = 4;
inline constexpr int kThreads = 384;
inline constexpr int kSharedBytes = kStages * kPieces * kTile * kChunk * 2;

// A line is a row of op(A) or a column of op(B). Steps count floats.
struct Factor {
  const float* data;
  long long line_step, term_step, batch_step;
  int lines;
  bool is_conjugated;
};

struct Product {
  Factor a, b;
  float* c;
  long long column_step, batch_step;
  int terms;
  bool writes_above, writes_below;  // C's diagonal
  bool is_complex, has_real_diagonal;
  float alpha[2]{}, beta[2]{};
};

}  // namespace gpublas::gpu::split
