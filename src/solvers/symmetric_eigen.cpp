// The drivers for symmetric and Hermitian eigenproblems, plain and generalised. All find every eigenvalue, since most
// of the time goes into the reduction that a few would need too.
#include <utility>

#include "solvers/grading.h"
#include "solvers/refinement.h"
#include "solvers/solvers.h"

namespace gpublas::solvers {
namespace {

// Each row of zeros has a value that is exactly zero, as the host finds. Those are the values of least magnitude.
void set_zeros(Workspace& gpu, const DeviceMatrix& w, Index count) {
  if (count == 0) return;
  const HostMatrix values = gpu.read(w);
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

Eigenpairs solve_plain(Workspace& gpu, const Operand& a, char uplo, char jobz) {
  return solve_hermitian(gpu, uplo, jobz, [&] { return gpu.upload(a); });
}

// With B = L L^H, a generalised problem is a plain one in inverse(L) A inverse(L)^H, for type 1, or else in L^H A L.
class Pencil {
 public:
  Pencil(Workspace& gpu, const auto& call)
      : gpu_(gpu),
        type_(call.itype),
        a_(call.a),
        callers_l_(factorise_definite(gpu, call.uplo, gpu.upload(call.b))),
        l_(callers_l_),
        loaded_(whole(a_)),
        spare_(gpu.allocate(call.n, call.n)),
        order_(order_that_keeps_grading()) {
    if (!order_.empty()) l_ = factorise_definite(gpu, 'L', gpu.copy_of(whole(call.b), reordering()));
  }

  [[nodiscard]] const DeviceMatrix& factor() const { return callers_l_.matrix; }

  [[nodiscard]] Eigenpairs solve(char jobz) const {
    bool is_first = true;
    return solve_hermitian(gpu_, 'L', jobz,
                           [&] { return reduced(std::exchange(is_first, false) ? loaded_ : whole(a_)); });
  }

  // From the plain problem's vectors.
  void recover(const DeviceMatrix& z) const {
    if (z.cols == 0) return;
    if (type_ == 3) {
      multiply(gpu_, Op::none, l_, z);
      check_finite(gpu_, {z});
    } else {
      solve_triangular(gpu_, Op::adjoint, l_, z);
    }
    move_first_rows(gpu_, z, inverse_of(order_));
  }

 private:
  [[nodiscard]] DeviceMatrix whole(const Operand& triangle) const {
    const DeviceMatrix matrix = gpu_.upload(triangle);
    mirror(gpu_, Op::adjoint, {matrix, triangle.read});
    return matrix;
  }

  // The reduction adds each row to the later ones for type 1, and else to the earlier ones. So the rows of A that are
  // long beside B's must stand at that end. Empty if A is not graded beside B.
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
    reduce_rows(a);
    gpu_.copy(a, result, {.op = Op::adjoint});
    reduce_rows(result);
    return result;
  }

  void reduce_rows(const DeviceMatrix& a) const {
    type_ == 1 ? solve_triangular(gpu_, Op::none, l_, a) : multiply(gpu_, Op::adjoint, l_, a);
  }

  Workspace& gpu_;
  Index type_;
  Operand a_;
  Factor callers_l_, l_;  // the second is of B in our order
  DeviceMatrix loaded_, spare_;
  std::vector<int> order_;
};

// The caller may have room for only as many vectors as the host would find, so a value at a bound is the host's to
// place.
Range values_between(Workspace& gpu, const DeviceMatrix& w, double low, double high) {
  const HostMatrix values = gpu.read(w);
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

void solve_for_all(Workspace& gpu, const auto& call) {
  const Eigenpairs found = solve_plain(gpu, call.a, call.uplo, call.jobz);
  gpu.commit({{found.z, call.a}, {found.w, call.w}});
}

void solve_pencil_for_all(Workspace& gpu, const auto& call) {
  const Pencil pencil(gpu, call);
  const Eigenpairs found = pencil.solve(call.jobz);
  if (call.jobz == 'V') pencil.recover(found.z);
  gpu.commit({{found.z, call.a}, {found.w, call.w}, {pencil.factor(), call.b}});
}

}  // namespace

void syevd(Workspace& gpu, const lapack::Syevd& call) { solve_for_all(gpu, call); }
void syev(Workspace& gpu, const lapack::Syev& call) { solve_for_all(gpu, call); }
void sygvd(Workspace& gpu, const lapack::Sygvd& call) { solve_pencil_for_all(gpu, call); }
void sygv(Workspace& gpu, const lapack::Sygv& call) { solve_pencil_for_all(gpu, call); }

void syevx(Workspace& gpu, const lapack::Syevx& call) {
  const Selection chosen(gpu, call, solve_plain(gpu, call.a, call.uplo, call.jobz));
  gpu.commit({chosen.m, chosen.w, chosen.z, chosen.no_failures(gpu, call.ifail)});
}

void syevr(Workspace& gpu, const lapack::Syevr& call) {
  const Selection chosen(gpu, call, solve_plain(gpu, call.a, call.uplo, call.jobz));
  // Any row may hold a nonzero.
  std::vector<int> supports(2 * call.n, 1);
  for (Index i = 0; i < call.n; ++i) supports[2 * i + 1] = static_cast<int>(call.n);
  gpu.commit({chosen.m, chosen.w, chosen.z, {gpu.upload(supports), call.isuppz}});
}

void sygvx(Workspace& gpu, const lapack::Sygvx& call) {
  const Pencil pencil(gpu, call);
  const Selection chosen(gpu, call, pencil.solve(call.jobz));
  pencil.recover(chosen.z.matrix);
  gpu.commit({chosen.m, chosen.w, chosen.z, chosen.no_failures(gpu, call.ifail), {pencil.factor(), call.b}});
}

}  // namespace gpublas::solvers
