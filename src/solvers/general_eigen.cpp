// The eigenvalues and eigenvectors of any square matrix.
//
// cuSOLVER finds the right vectors, and the left ones are the inverse's. Both are found and checked whatever the caller
// wants: they prove that no value is missing, and the values must not depend on which vectors are asked for. A matrix
// that is nearly defective fails that check, and its values, which rounding decides, are the host's.
#include "solvers/solvers.h"

namespace gpublas::solvers {
namespace {

// A real matrix's values come as all the real parts and then all the imaginary ones.
class Spectrum {
 public:
  Spectrum(const HostMatrix& stored, Index n) : stored_(stored), n_(n) {}

  [[nodiscard]] std::complex<double> operator[](Index i) const {
    return stored_.is_complex() ? stored_(i) : std::complex(stored_.real(i), stored_.real(n_ + i));
  }
  [[nodiscard]] Index columns_of(Index i) const { return !stored_.is_complex() && (*this)[i].imag() != 0 ? 2 : 1; }

  // Whether each of a real matrix's complex values is followed by its conjugate, which has the negative part.
  [[nodiscard]] bool has_its_pairs() const {
    for (Index i = 0; i < n_; i += columns_of(i)) {
      const bool is_paired = i + 1 < n_ && (*this)[i].imag() > 0 && (*this)[i + 1] == std::conj((*this)[i]);
      if (columns_of(i) == 2 && !is_paired) return false;
    }
    return true;
  }

 private:
  HostMatrix stored_;
  Index n_;
};

// `image` is A^H probes for the right vectors, and A probes for the left. A has a norm of about 1.
void check_vectors(Workspace& gpu, Side side, const DeviceMatrix& vectors, const Spectrum& values,
                   const DeviceMatrix& probes, const DeviceMatrix& image) {
  const Sketch of_probes(gpu, times(gpu, Op::adjoint, {vectors}, probes));
  const Sketch of_image(gpu, times(gpu, Op::adjoint, {vectors}, image));
  const auto error = [&](Index i) {
    if (values.columns_of(i) == 2 && values[i].imag() < 0) return 0.0;
    const auto product = [&](const Sketch& sketch, int probe) {
      return values.columns_of(i) == 2 ? std::complex(sketch.real(i, probe), -sketch.real(i + 1, probe))
                                       : sketch(i, probe);
    };
    const std::complex<double> value = side == Side::left ? values[i] : std::conj(values[i]);
    double squares = 0;
    for (int probe = 0; probe < kProbes; ++probe)
      squares += std::norm(product(of_image, probe) - value * product(of_probes, probe));
    return std::sqrt(squares / kProbes);
  };
  // LAPACK's tests of this driver are the stricter for small matrices.
  const double allowed = std::min(limit(gpu, vectors.rows), (6 + static_cast<double>(vectors.rows) / 2) * epsilon(gpu));
  gpu.reject_unless_passes(Check::residual, worst_share(vectors.cols, error, [=](Index /*i*/) { return allowed; }));
}

}  // namespace

void geev(Workspace& gpu, const lapack::Geev& call) {
  const Index n = call.n;
  const DeviceMatrix a = gpu.upload(call.a), probes = random_probes(gpu, n);
  const double factor = normalise(gpu, a, probes);
  const DeviceMatrix left_image = times(gpu, Op::none, {a}, probes), right_image = times(gpu, Op::adjoint, {a}, probes);

  const DeviceMatrix stored = gpu.allocate(call.complex ? n : 2 * n, 1), right = gpu.allocate(n, n);
  const DeviceMatrix w = stored.rows_in({0, n}), wi = stored.rows_in({n, stored.rows});
  gpu.run(lapack::geev('N', 'V', n, a, w, wi, right, right));
  gpu.require_success();
  check_finite(gpu, {stored});
  const Spectrum values(gpu.read(stored), n);
  gpu.reject_unless_passes(Check::order, values.has_its_pairs() ? 0 : HUGE_VAL);

  const auto give_length_one = [&](const DeviceMatrix& vectors) {
    gpu.run({gpu::kernels::NormaliseEigenvectors{vectors.array(), wi.array()}, call.complex});
  };
  give_length_one(right);
  check_vectors(gpu, Side::right, right, values, probes, right_image);
  const DeviceMatrix left = inverse_adjoint(gpu, right);
  give_length_one(left);
  check_vectors(gpu, Side::left, left, values, probes, left_image);

  gpu.copy(stored, stored, {.factor = 1 / factor});
  check_finite(gpu, {stored});
  gpu.commit({{w, call.w}, {wi, call.wi}, {left, call.vl}, {right, call.vr}});
}

}  // namespace gpublas::solvers
