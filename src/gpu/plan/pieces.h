// Any block of a Level 2 or 3 call's output, as smaller calls on blocks of its operands. Most are plain products; only
// the squares on a diagonal need the routine itself. The GPU runs these, and so does the CPU when it takes over.
#pragma once

#include <functional>

#include "gpu/task.h"

namespace gpublas::gpu {

// Empty for an operand that the piece lacks.
struct Block {
  Role role{};
  Region region;
};

struct Piece {
  Call call;  // the blocks take the place of its matrices
  PerRole<Block> blocks;
};

using VisitPiece = std::function<void(const Piece&)>;

// For gemm, gemmtr, symm, hemm, the rank-k updates, gemv, symv and ger: block = alpha (these terms) + beta block.
// Where the block is triangular, it may be computed in full if its diagonal is no longer than `spill`. With any spill,
// no piece is a gemmtr.
void for_each_product_piece(const Call& call, const Region& block, Range terms, Index spill, const VisitPiece& visit);

// For trmm, trsm and trsv, whose output has lines that must be finished in order.
bool lines_are_rows(const Call& call);
bool runs_forwards(const Call& call);
// The lines before the block must be finished, and those after it untouched. No piece sums more than `most_terms`.
void for_each_triangular_piece(const Call& call, const Region& block, Index most_terms, const VisitPiece& visit);

// cuBLAS adds a product's terms one after another, so its error grows with their number where a host's, which adds them
// in blocks, hardly does. This visits a call with a long sum as calls that each add one run of the terms.
void for_each_run(const Call& call, Index run_terms, const std::function<void(const Call&)>& visit);
Index run_length(Index terms, Index run_terms);

// The piece on the operands of `whole`, where they lie.
Call in_place(const Call& whole, const Piece& piece);

}  // namespace gpublas::gpu
