// A single-precision product on the tensor cores of compute capability 9.0. Each float is the sum of three bfloat16
// pieces, and six of the nine products of pieces are large enough to matter. Two FP16 pieces would be faster, but hold
// too few bits to multiply by the identity exactly. It splits as it goes, so it needs no memory of its own and takes
// operands wherever they lie.
//
// A block of threads computes a tile of C. One group of warps splits B into shared memory; two split their rows of A in
// registers, and multiply. If any thread meets a number that cannot be split, or a sum that nears overflow, the block
// starts again in ordinary arithmetic.
//
// Tensor cores truncate toward zero, which biases the result. Summing the leading pieces apart leaves some of the bias,
// and a correction in the last bit spoils exact products. So this kernel is not the default. Only a real GPU can run
// it: the tests' stand-in computes what its arguments ask for.
#include "gpu/kernels/split/fragments.cuh"

namespace gpublas::gpu::split {
namespace {

using hopper::kGroup;
using hopper::kWarp;

// By half, piece, pair of terms, and then line; a line has the words of four lanes.
using Stage = uint4[kHalves][kPieces][2][kTile];
static_assert(kStages * sizeof(Stage) == kSharedBytes);

extern __shared__ __align__(1024) Stage stages[];
__shared__ hopper::Barrier filled[kStages], emptied[kStages];

// A lane's 2 rows by 32 columns of C.
using Sums = float[64];

struct Corner {
  int row, col;
};

// Blocks that run together cover a near-square part of C, so that they share their reads.
__device__ Corner corner_of_block(const Product& product) {
  constexpr int kBand = 12;
  const int down = (product.a.lines + kTile - 1) / kTile, across = gridDim.x / down;
  const int first = blockIdx.x / (kBand * across) * kBand, within = blockIdx.x % (kBand * across);
  const int height = min(kBand, down - first);
  return {(first + within % height) * kTile, within / height * kTile};
}

// Whether the product writes any of the rows from `top` to `bottom` in the columns from `left` to `right`.
__device__ bool writes_any(const Product& product, int top, int bottom, int left, int right) {
  const int shift = product.is_complex ? 1 : 0;
  return (product.writes_above || bottom >> shift >= left) && (product.writes_below || top >> shift <= right);
}

__device__ int chunks_of(const Product& product) { return (product.terms + kChunk - 1) / kChunk; }

// `turn` counts the chunks that have passed through the stages.
template <Storage S, class Method>
__device__ void supply(const Product& product, int col, Method& method, int& turn) {
  const int own = threadIdx.x / kWarp * 2 * kFragmentLines, lane = threadIdx.x % kWarp;
  Reader<S> readers[2]{{product.b, col + own, product.terms}, {product.b, col + own + kFragmentLines, product.terms}};
  typename Reader<S>::Fragment fragments[2];
  readers[0].read_next(fragments[0]);
  readers[1].read_next(fragments[1]);
  for (const int end = turn + chunks_of(product); turn < end; ++turn) {
    Words words[2];
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      make_words(readers[i], fragments[i], method, words[i]);
      readers[i].read_next(fragments[i]);
    }
    emptied[turn % kStages].await(turn / kStages - 1);
    Stage& stage = stages[turn % kStages];
#pragma unroll
    for (int i = 0; i < 2 * kHalves * kPieces; ++i) {
      const int which = i % 2, half = i / 2 % kHalves, piece = i / 2 / kHalves;
      hopper::store_matrices(&stage[half][piece][lane / 16][own + which * kFragmentLines + lane % 16],
                             words[which][half][piece]);
    }
    hopper::show_stores_to_tensor_cores();
    filled[turn % kStages].arrive();
  }
}

// Tensor cores round toward zero, so the small products come first and the sums are short.
__device__ void multiply_chunk(Splitter& /*method*/, const Words& a, const Stage& b, Sums& sums) {
  const unsigned long long first = hopper::describe(&b, sizeof b[0][0][0], 8 * sizeof(uint4));
  hopper::begin_products();
#pragma unroll
  for (int order = kPieces - 1; order >= 0; --order) {
#pragma unroll
    for (int i = 0; i < (order + 1) * kHalves; ++i) {
      const int half = i % kHalves, piece = i / kHalves;
      hopper::multiply(sums, a[half][order - piece], first + (half * kPieces + piece) * 2 * kTile,
                       order < kPieces - 1 || i > 0);
    }
  }
  hopper::await_products(sums);
}

__device__ float add_products(float sum, const float (&a)[4], uint4 b) {
  const unsigned words[]{b.x, b.y, b.z, b.w};
#pragma unroll
  for (int i = 0; i < 4; ++i) sum = fmaf(a[i], __uint_as_float(words[i]), sum);
  return sum;
}

__device__ void multiply_chunk(Unsplit& /*method*/, const Words& a, const Stage& b, Sums& sums) {
#pragma unroll
  for (float& sum : sums) sum = 0;
#pragma unroll 1
  for (int step = 0; step < 4 * kHalves; ++step) {
    float terms[2][4];
#pragma unroll
    for (int line = 0; line < 2; ++line) {
      unsigned own = 0;
#pragma unroll
      for (int i = 0; i < 4 * kHalves; ++i) own = i == step ? a[i / 4][i % 2][i % 4 / 2 * 2 + line] : own;
#pragma unroll
      for (int lane = 0; lane < 4; ++lane) terms[line][lane] = __uint_as_float(__shfl_sync(~0U, own, lane, 4));
    }
    const uint4* lines = b[step / 4][step % 2][step % 4 / 2] + threadIdx.x % 4 * 2;
#pragma unroll
    for (int i = 0; i < 64; ++i) sums[i] = add_products(sums[i], terms[i % 4 / 2], lines[i / 4 * 8 + i % 2]);
  }
}

template <Storage S, class Method>
__device__ void consume(const Product& product, int row, Method& method, int& turn, Sums& totals) {
  Reader<S> reader(product.a, row, product.terms);
  typename Reader<S>::Fragment fragment;
  reader.read_next(fragment);
  Sums sums{};
#pragma unroll
  for (float& total : totals) total = 0;
  for (const int end = turn + chunks_of(product); turn < end; ++turn) {
    Words words;
    make_words(reader, fragment, method, words);
    reader.read_next(fragment);
    filled[turn % kStages].await(turn / kStages);
    multiply_chunk(method, words, stages[turn % kStages], sums);
    emptied[turn % kStages].arrive();
#pragma unroll
    for (int i = 0; i < 64; ++i) totals[i] += sums[i];
  }
}

__device__ float2 times(const float (&factor)[2], float2 pair) {
  if (factor[1] == 0) return {factor[0] * pair.x, factor[0] * pair.y};
  return {factor[0] * pair.x - factor[1] * pair.y, factor[0] * pair.y + factor[1] * pair.x};
}

// A lane's two rows are neighbours, or the parts of a complex number.
__device__ void store(const Product& product, int row, int col, const Sums& totals) {
  row += first_line();
  col += first_term();
  const bool adds = product.beta[0] != 0 || product.beta[1] != 0;
  const auto writes = [&](int i, int j) {
    return i < product.a.lines && j < product.b.lines && writes_any(product, i, i, j, j);
  };
  float* const own_rows = product.c + blockIdx.y * product.batch_step + row;
  // The old values come first, so that many loads are under way at once.
#pragma unroll
  for (int part = 0; part < 2; ++part) {
    const auto col_of = [=](int i) { return col + (4 * part + i / 4) * kFragmentLines + i % 4; };
    float2 old[16];
#pragma unroll
    for (int i = 0; i < 16; ++i) {
      const float* from = own_rows + col_of(i) * product.column_step;
      old[i] = {adds && writes(row, col_of(i)) ? from[0] : 0, adds && writes(row + 1, col_of(i)) ? from[1] : 0};
    }
#pragma unroll
    for (int i = 0; i < 16; ++i) {
      const int at = 32 * part + i / 4 * 8 + i % 2 * 4 + i % 4 / 2;
      const float2 fresh = times(product.alpha, {totals[at], totals[at + 2]}), kept = times(product.beta, old[i]);
      float* to = own_rows + col_of(i) * product.column_step;
      if (writes(row, col_of(i))) to[0] = fresh.x + kept.x;
      if (writes(row + 1, col_of(i))) to[1] = product.has_real_diagonal && row == 2 * col_of(i) ? 0 : fresh.y + kept.y;
    }
  }
}

template <Storage S>
__device__ void run_supplier(const Product& product, int col) {
  int turn = 0;
  Splitter splitter;
  supply<S>(product, col, splitter, turn);
  if (!hopper::holds_for_any(splitter.has_failed())) return;
  Unsplit unsplit;
  supply<S>(product, col, unsplit, turn);
}

template <Storage S>
__device__ void run_consumer(const Product& product, int row, Sums& totals) {
  int turn = 0;
  Splitter splitter;
  consume<S>(product, row, splitter, turn, totals);
  bool has_failed = splitter.has_failed();
#pragma unroll
  for (const float total : totals) has_failed |= !(fabsf(total) < 0x1p126F);
  if (Unsplit unsplit; hopper::holds_for_any(has_failed)) consume<S>(product, row, unsplit, turn, totals);
}

}  // namespace

extern "C" __global__ __launch_bounds__(kThreads,
                                        1) void gpublas_split_product(const __grid_constant__ Product product) {
  const Corner corner = corner_of_block(product);
  if (!writes_any(product, corner.row, corner.row + kTile - 1, corner.col, corner.col + kTile - 1)) return;
  if (threadIdx.x < kStages) {
    filled[threadIdx.x].expect(kGroup / kWarp);
    emptied[threadIdx.x].expect((kThreads - kGroup) / kWarp);
  }
  __syncthreads();
  const int unit = product.is_complex ? 2 : 1;
  // The shuffle shows the compiler that a warp takes one branch.
  const int warp = __shfl_sync(~0U, threadIdx.x / kWarp, 0) - kGroup / kWarp;
  if (warp < 0) {
    hopper::give_up_registers<120>();
    if (product.b.term_step == unit && !product.b.is_conjugated) {
      run_supplier<Storage::along_terms>(product, corner.col);
    } else if (product.is_complex) {
      run_supplier<Storage::complex_along_lines>(product, corner.col);
    } else {
      run_supplier<Storage::along_lines>(product, corner.col);
    }
  } else {
    hopper::claim_registers<192>();
    const int row = corner.row + warp * kFragmentLines;
    Sums totals;
    if (product.is_complex) {
      run_consumer<Storage::complex_expanded>(product, row, totals);
    } else if (product.a.term_step == 1) {
      run_consumer<Storage::along_terms>(product, row, totals);
    } else {
      run_consumer<Storage::along_lines>(product, row, totals);
    }
    store(product, row, corner.col, totals);
  }
}

}  // namespace gpublas::gpu::split
