// The drivers for symmetric and Hermitian eigenproblems, standard and generalised, in full and in packed storage. All
// find every eigenvalue, since most of the time goes into the reduction that a few would need too. Problems from
// several threads are not gathered for cuSOLVER's batched syevd, which gains little from many threads and loses from a
// few.
#include <utility>

#include "solvers/grading.h"
#include "solvers/refinement.h"
#include "solvers/solvers.h"
#include "solvers/stored_triangle.h"

namespace gpublas::solvers {
namespace {

// Each row of zeros has a value that is exactly zero, as the host finds. Those are the values of least magnitude.
void set_zeros(Workspace& gpu, const DeviceMatrix& w, Index count) {
  if (count == 0) return;
  const CpuMatrix values = gpu.read(w);
  Range least{0, w.rows};
  while (least.size() > count) -values.real(least.begin) > values.real(least.end - 1) ? ++least.begin : --least.end;
  gpu.fill(w.rows_in(least), 0);
}

Eigenpairs solve_hermitian(Workspace& gpu, char uplo, char jobz, const std::function<DeviceMatrix()>& load) {
  const Sketched input(gpu, load(), lapack::triangle(uplo));
  const Lines lines(input.sketch, input.a.matrix.rows);
  Eigenpairs found;
  if (const std::vector<double> scales = hermitian_scales(gpu, input.a, lines); scales.empty()) {
    found = find_eigenpairs(gpu, input, jobz == 'V', load);
  } else {
    const Refinement refinement(gpu, input.a, scales);
    found = refinement.improve(find_eigenpairs(gpu, input, true, load).z);
  }
  set_zeros(gpu, found.w, lines.count_of_zeros());
  return found;
}

Eigenpairs solve_standard(Workspace& gpu, const auto& call) {
  return solve_hermitian(gpu, call.uplo, call.jobz, [&] { return StoredTriangle(call, call.a).upload(gpu); });
}

// A generalised problem, which the Cholesky factor L of B reduces to a standard one.
class Pencil {
 public:
  Pencil(Workspace& gpu, const auto& call)
      : gpu_(gpu),
        type_(call.itype),
        a_(call, call.a),
        b_(call, call.b),
        callers_l_(factorise_definite(gpu, call.uplo, b_.upload(gpu))),
        l_(callers_l_),
        loaded_(a_.upload_hermitian(gpu)),
        spare_(gpu.allocate(call.n, call.n)),
        order_(order_that_keeps_grading()) {
    if (!order_.empty()) l_ = factorise_definite(gpu, 'L', gpu.copy_of(b_.upload_hermitian(gpu), reordering()));
  }

  [[nodiscard]] Workspace::Result factor() const { return b_.result(gpu_, callers_l_.matrix); }

  [[nodiscard]] Eigenpairs solve(char jobz) const {
    bool is_first = true;
    return solve_hermitian(
        gpu_, 'L', jobz, [&] { return reduced(std::exchange(is_first, false) ? loaded_ : a_.upload_hermitian(gpu_)); });
  }

  // From the standard problem's vectors.
  void recover(const DeviceMatrix& z) const {
    if (z.cols == 0) return;
    type_ == 3 ? multiply_triangular(gpu_, Op::none, l_, z) : solve_triangular(gpu_, Op::adjoint, l_, z);
    move_first_rows(gpu_, z, inverse_of(order_));
  }

 private:
  // The reduction adds multiples of each row to the later rows for type 1, and else to the earlier ones. Short rows
  // survive that only if the long rows of A, relative to B, are the ones added to. Returns such an order, or none if A
  // is not graded relative to B.
  [[nodiscard]] std::vector<int> order_that_keeps_grading() const {
    std::vector<double> factors = Lines(gpu_, Op::none, l_).lengths();
    for (double& each : factors) each = type_ == 1 ? 1 / each : each;
    const DeviceMatrix on_device = gpu_.upload(factors);
    gpu_.copy(loaded_, spare_, {.row_factors = on_device, .col_factors = on_device});
    const Lines lines(gpu_, Op::adjoint, {spare_});
    if (span_of(lines, lines) <= kHarmlessSpan) return {};
    std::vector<int> order = lines.longest_first();
    if (type_ == 1) std::ranges::reverse(order);
    return order;
  }

  [[nodiscard]] CopyOptions reordering() const {
    const DeviceMatrix order = gpu_.upload(order_);
    return {.row_order = order, .col_order = order};
  }

  [[nodiscard]] DeviceMatrix reduced(DeviceMatrix a) const {
    DeviceMatrix result = spare_;
    if (!order_.empty()) {
      gpu_.copy(a, result, reordering());
      std::swap(a, result);
    }
    reduce_to_standard(gpu_, type_, l_, a, result);
    return result;
  }

  Workspace& gpu_;
  Index type_;
  StoredTriangle a_, b_;
  Factor callers_l_, l_;  // the second is of B in our order
  DeviceMatrix loaded_, spare_;
  std::vector<int> order_;
};

// Declines if a value is within rounding of a bound, since the caller may have room for only as many vectors as the
// host would find.
Range values_between(Workspace& gpu, const DeviceMatrix& w, double low, double high) {
  const CpuMatrix values = gpu.read(w);
  const double doubt = noise(gpu) * std::max(std::abs(values.real(0)), std::abs(values.real(w.rows - 1)));
  Range found;
  for (Index i = 0; i < w.rows; ++i) {
    const double value = values.real(i);
    Workspace::require(std::abs(value - low) > doubt && std::abs(value - high) > doubt);
    found.begin += value < low ? 1 : 0;
    found.end += value < high ? 1 : 0;
  }
  return found;
}

// The part of the eigenpairs that a driver with a range asks for, and where that goes.
struct Selection {
  Selection(Workspace& gpu, const auto& call, const Eigenpairs& all) {
    const Range chosen = call.range == 'A'   ? Range{0, call.n}
                         : call.range == 'I' ? Range{call.il - 1, call.iu}
                                             : values_between(gpu, all.w, call.vl, call.vu);
    count = chosen.size();
    m = {gpu.upload(std::array{static_cast<int>(count)}), call.m};
    w = {all.w.rows_in(chosen), call.w.block({{0, count}, {0, 1}})};
    z = {all.z.columns(call.jobz == 'V' ? chosen : Range()), call.z.columns({0, count})};
  }

  // For each vector, that it has converged.
  [[nodiscard]] Workspace::Result no_failures(Workspace& gpu, const Operand& ifail) const {
    const DeviceMatrix zeros = gpu.allocate_integers(std::min(count, ifail.matrix.rows));
    gpu.fill(zeros, 0);
    return {zeros, ifail.block(zeros.whole())};
  }

  Index count = 0;
  Workspace::Result m, w, z;
};

// A packed matrix has no room for them.
const Operand& vectors_of(const auto& call) {
  if constexpr (requires { call.z; }) {
    return call.z;
  } else {
    return call.a;
  }
}

void solve_for_all(Workspace& gpu, const auto& call) {
  const Eigenpairs found = solve_standard(gpu, call);
  gpu.commit({{found.z, vectors_of(call)}, {found.w, call.w}});
}

void solve_for_range(Workspace& gpu, const auto& call) {
  const Selection chosen(gpu, call, solve_standard(gpu, call));
  gpu.commit({chosen.m, chosen.w, chosen.z, chosen.no_failures(gpu, call.ifail)});
}

void solve_pencil_for_all(Workspace& gpu, const auto& call) {
  const Pencil pencil(gpu, call);
  const Eigenpairs found = pencil.solve(call.jobz);
  if (call.jobz == 'V') pencil.recover(found.z);
  gpu.commit({{found.z, vectors_of(call)}, {found.w, call.w}, pencil.factor()});
}

void solve_pencil_for_range(Workspace& gpu, const auto& call) {
  const Pencil pencil(gpu, call);
  const Selection chosen(gpu, call, pencil.solve(call.jobz));
  pencil.recover(chosen.z.matrix);
  gpu.commit({chosen.m, chosen.w, chosen.z, chosen.no_failures(gpu, call.ifail), pencil.factor()});
}

}  // namespace

void syev(Workspace& gpu, const lapack::Syev& call) { solve_for_all(gpu, call); }
void syevd(Workspace& gpu, const lapack::Syevd& call) { solve_for_all(gpu, call); }
void spev(Workspace& gpu, const lapack::Spev& call) { solve_for_all(gpu, call); }
void spevd(Workspace& gpu, const lapack::Spevd& call) { solve_for_all(gpu, call); }
void syevx(Workspace& gpu, const lapack::Syevx& call) { solve_for_range(gpu, call); }
void spevx(Workspace& gpu, const lapack::Spevx& call) { solve_for_range(gpu, call); }
void sygv(Workspace& gpu, const lapack::Sygv& call) { solve_pencil_for_all(gpu, call); }
void sygvd(Workspace& gpu, const lapack::Sygvd& call) { solve_pencil_for_all(gpu, call); }
void spgv(Workspace& gpu, const lapack::Spgv& call) { solve_pencil_for_all(gpu, call); }
void spgvd(Workspace& gpu, const lapack::Spgvd& call) { solve_pencil_for_all(gpu, call); }
void sygvx(Workspace& gpu, const lapack::Sygvx& call) { solve_pencil_for_range(gpu, call); }
void spgvx(Workspace& gpu, const lapack::Spgvx& call) { solve_pencil_for_range(gpu, call); }

void syevr(Workspace& gpu, const lapack::Syevr& call) {
  const Selection chosen(gpu, call, solve_standard(gpu, call));
  // Any row may hold a nonzero.
  std::vector<int> supports(2 * call.n, 1);
  for (Index i = 0; i < call.n; ++i) supports[2 * i + 1] = static_cast<int>(call.n);
  gpu.commit({chosen.m, chosen.w, chosen.z, {gpu.upload(supports), call.isuppz}});
}

}  // namespace gpublas::solvers
