#include "gpu/plan/pieces.h"

#include <bit>
#include <utility>

namespace gpublas::gpu {
namespace {

using enum Routine;

Piece piece_of(const Call& call, const Block& a, const Block& b, const Region& c) {
  return {call, {{a, b, {Role::c, c}}}};
}

Region of_vector(Range range) { return {{0, 1}, range}; }

// Visits the square of `region` that is on the diagonal, if there is one, and the rectangles around it. Those beside
// the square come in the order of their columns.
template <class Visit>
void split_at_diagonal(const Region& region, Visit visit) {
  const Range diagonal = region.rows.within(region.cols);
  if (diagonal.size() == 0) return visit(region);
  for_each_around(region, {diagonal, {diagonal.begin, region.cols.end}}, visit);
  visit(Region{diagonal, diagonal});
  if (diagonal.end < region.cols.end) visit(Region{diagonal, {diagonal.end, region.cols.end}});
}

// A call in which the square matrix `a` acts on the lines of another operand: the rows or columns of a matrix, or the
// elements of a vector.
class Sided {
 public:
  Sided(const Call& call, const Region& block, Role source)
      : lines(lines_are_rows(call) ? block.rows : block.cols),
        call_(call),
        others_(lines_are_rows(call) ? block.cols : block.rows),
        source_(source) {}

  [[nodiscard]] bool on_right() const { return level(call_.routine) == 3 && call_.side == Side::right; }

  // The block of `a` that, under `op`, takes these terms to these lines.
  [[nodiscard]] Region of_a(Op op, Range to, Range terms) const {
    return on_right() ? stored(op, terms, to) : stored(op, to, terms);
  }

  [[nodiscard]] Piece rectangle(Op op, Range to, Range terms, const Scalar& alpha, const Scalar& beta) const {
    const Call call{.routine = level(call_.routine) == 2 ? gemv : gemm,
                    .precision = call_.precision,
                    .op_a = on_right() ? Op::none : op,
                    .op_b = on_right() ? op : Op::none,
                    .alpha = alpha,
                    .beta = beta};
    const Block a{Role::a, of_a(op, to, terms)};
    const Block source{source_, of_lines(terms)};
    return on_right() ? piece_of(call, source, a, of_lines(to)) : piece_of(call, a, source, of_lines(to));
  }

  [[nodiscard]] Piece square(Range diagonal, const Scalar& alpha, const Scalar& beta) const {
    Call call = call_;
    call.alpha = alpha;
    call.beta = beta;
    const Block source = source_ == Role::c ? Block() : Block{source_, of_lines(diagonal)};
    return piece_of(call, {Role::a, {diagonal, diagonal}}, source, of_lines(diagonal));
  }

  const Range lines;

 private:
  [[nodiscard]] Region of_lines(Range range) const {
    return lines_are_rows(call_) ? Region{range, others_} : Region{others_, range};
  }

  const Call& call_;
  Range others_;
  Role source_;
};

void symmetric_pieces(const Call& call, const Region& block, Range terms, const VisitPiece& visit) {
  const Sided sided(call, block, Role::b);
  const bool hermitian = call.routine != symm && is_complex(call.precision);
  const Op mirrored = make_op(true, hermitian && !conjugates(call.op_a));
  split_at_diagonal({sided.lines, terms}, [&](const Region& part) {
    const auto [lines, own_terms] = part;
    const Scalar beta = own_terms.begin == terms.begin ? call.beta : Scalar::one(call.precision);
    if (lines.overlaps(own_terms)) return visit(sided.square(lines, call.alpha, beta));
    const bool is_stored = call.band(Role::a).surrounds(sided.of_a(Op::none, lines, own_terms));
    visit(sided.rectangle(is_stored ? call.op_a : mirrored, lines, own_terms, call.alpha, beta));
  });
}

// gemm, gemmtr and the rank-k updates.
class OuterProduct {
 public:
  OuterProduct(const Call& call, Range terms, Index spill, const VisitPiece& visit)
      : call_(call), terms_(terms), spill_(spill), visit_(visit) {}

  void add(Region block) const {
    block = trim(block, call_.band(Role::c));
    if (block.area() == 0) return;
    const Range diagonal = block.rows.within(block.cols);
    if (call_.routine == gemm || diagonal.size() <= spill_) return add_rectangle(block);
    for_each_around(block, {diagonal, diagonal}, [this](const Region& part) { add(part); });
    if (call_.routine != gemmtr || spill_ == 0) return visit_(piece(call_, Role::a, Role::b, {diagonal, diagonal}));
    // cuBLAS has no gemmtr. Cuts at multiples of a power of two keep the blocks aligned.
    const Index half = static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(diagonal.size())) / 2);
    add({diagonal, {diagonal.begin, diagonal.begin + half}});
    add({diagonal, {diagonal.begin + half, diagonal.end}});
  }

 private:
  [[nodiscard]] bool is_update() const { return call_.routine != gemm && call_.routine != gemmtr; }

  [[nodiscard]] Piece piece(const Call& call, Role left, Role right, const Region& block) const {
    const Region of_right =
        is_update() ? stored(call_.op_a, block.cols, terms_) : stored(call_.op_b, terms_, block.cols);
    return piece_of(call, {left, stored(call_.op_a, block.rows, terms_)},
                    call_.has_array(right) ? Block{right, of_right} : Block(), block);
  }

  void add_rectangle(const Region& block) const {
    const bool hermitian = has_real_diagonal(call_.routine);
    Call call = call_;
    call.routine = gemm;
    if (is_update()) call.op_b = make_op(!transposes(call.op_a), hermitian && !transposes(call.op_a));
    visit_(piece(call, Role::a, call_.has_array(Role::b) ? Role::b : Role::a, block));
    if (call_.routine != syr2k && call_.routine != her2k) return;
    call.alpha =
        with_type(call.precision, [&]<class T>(T) { return Scalar(conjugate_if(hermitian, call.alpha.as<T>())); });
    call.beta = Scalar::one(call.precision);
    visit_(piece(call, Role::b, Role::a, block));
  }

  const Call& call_;
  Range terms_;
  Index spill_;
  const VisitPiece& visit_;
};

// Whether each line depends on those with lower numbers.
bool depends_on_lower(const Call& call) {
  const bool lower = (call.uplo == Uplo::lower) != transposes(call.op_a);
  return lower == (call.side == Side::left);
}

}  // namespace

void for_each_product_piece(const Call& call, const Region& block, Range terms, Index spill, const VisitPiece& visit) {
  switch (call.routine) {
    case gemv: return visit(Sided(call, block, Role::b).rectangle(call.op_a, block.cols, terms, call.alpha, call.beta));
    case ger:
    case gerc: return visit(piece_of(call, {Role::a, of_vector(block.rows)}, {Role::b, of_vector(block.cols)}, block));
    case symv:
    case symm:
    case hemm: return symmetric_pieces(call, block, terms, visit);
    default: OuterProduct(call, terms, spill, visit).add(block);
  }
}

bool lines_are_rows(const Call& call) { return level(call.routine) == 3 && call.side == Side::left; }

// A solve uses the lines that it has finished, and a product those that it has yet to overwrite.
bool runs_forwards(const Call& call) { return depends_on_lower(call) == (call.routine != trmm); }

void for_each_triangular_piece(const Call& call, const Region& block, Index most_terms, const VisitPiece& visit) {
  const Sided sided(call, block, Role::c);
  const Range lines = sided.lines;
  const Range terms = depends_on_lower(call) ? Range{0, lines.begin} : Range{lines.end, call.a.rows};
  const Scalar one = Scalar::one(call.precision);
  const bool solve = call.routine != trmm;
  if (!solve) visit(sided.square(lines, call.alpha, {}));
  // A solve scales its right-hand side in whichever piece touches it first.
  Scalar scale = solve ? call.alpha : one;
  for_each_step(terms, most_terms, [&](Range slice) {
    const Scalar alpha = solve ? Scalar::of(call.precision, -1) : call.alpha;
    visit(sided.rectangle(call.op_a, lines, slice, alpha, std::exchange(scale, one)));
  });
  if (solve) visit(sided.square(lines, scale, {}));
}

Index run_length(Index terms, Index run_terms) {
  // Adding up more runs than this would lose as much as it gains.
  constexpr Index kMostRuns = 256;
  constexpr Index kMultiple = 32;
  return round_up(even_part(terms, std::max(run_terms, terms / kMostRuns)), std::min(kMultiple, run_terms));
}

void for_each_run(const Call& call, Index run_terms, const std::function<void(const Call&)>& visit) {
  const Index terms = call.depth();
  if (level(call.routine) != 3 || terms <= run_terms) return visit(call);
  const Index run = run_length(terms, run_terms);
  const VisitPiece visit_piece = [&](const Piece& piece) { visit(in_place(call, piece)); };
  if (traits(call.routine).planner == PlannerKind::triangular) {
    const Index runs = ceil_div(terms, run);
    for (Index step = 0; step < runs; ++step) {
      const Index first = (runs_forwards(call) ? step : runs - 1 - step) * run;
      const Range lines{first, std::min(first + run, terms)};
      const Region block = lines_are_rows(call) ? Region{lines, {0, call.c.cols}} : Region{{0, call.c.rows}, lines};
      for_each_triangular_piece(call, block, run, visit_piece);
    }
    return;
  }
  Call part = call;
  for_each_step({0, terms}, run, [&](Range own) {
    for_each_product_piece(part, call.c.whole(), own, 0, visit_piece);
    part.beta = Scalar::one(call.precision);
  });
}

Call in_place(const Call& whole, const Piece& piece) {
  Call call = piece.call;
  call.naming = whole.naming;
  call.host = whole.host;
  for (const Role role : kRoles) {
    const auto& [of, region] = piece.blocks[role];
    if (region.area() > 0) call[role] = whole[of].block(region);
  }
  return call;
}

}  // namespace gpublas::gpu
