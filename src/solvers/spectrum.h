// The eigenvalues of any square matrix, and what its right eigenvectors lead to.
#pragma once

#include "solvers/workspace.h"

namespace gpublas::solvers {

class Spectrum {
 public:
  // A real matrix's values are stored as all the real parts and then all the imaginary ones.
  Spectrum(const CpuMatrix& stored, Index n) : stored_(stored), n_(n) {}

  [[nodiscard]] std::complex<double> operator[](Index i) const {
    return stored_.is_complex() ? stored_(i) : std::complex(stored_.real(i), stored_.real(n_ + i));
  }
  [[nodiscard]] Index columns_of(Index i) const { return !stored_.is_complex() && (*this)[i].imag() != 0 ? 2 : 1; }
  [[nodiscard]] bool starts_pair(Index i) const { return columns_of(i) == 2 && (*this)[i].imag() > 0; }

  // Whether each of a real matrix's complex values is followed by its conjugate, which has the negative part.
  [[nodiscard]] bool has_its_pairs() const;

 private:
  CpuMatrix stored_;
  Index n_;
};

struct RightEigenpairs {
  // Of a matrix with a norm of about 1. The vectors are not checked.
  RightEigenpairs(Workspace& gpu, const DeviceMatrix& a);

  [[nodiscard]] DeviceMatrix w() const { return stored.rows_in({0, vectors.rows}); }
  [[nodiscard]] DeviceMatrix wi() const { return stored.rows_in({vectors.rows, stored.rows}); }
  // Gives these or other eigenvectors length 1, and a real largest element.
  void normalise(Workspace& gpu, const DeviceMatrix& any) const;
  // Of the same matrix. They are not checked. Declines right vectors that are dependent.
  [[nodiscard]] DeviceMatrix left_vectors(Workspace& gpu, const DeviceMatrix& a) const;

  DeviceMatrix stored, vectors;
  Spectrum values;
};

// LAPACK takes an eigenvalue from the diagonal, exactly, if the rest of its row or column is zero. Declines that.
void decline_isolated_values(Workspace& gpu, const DeviceMatrix& a);

// The vectors of a matrix with an empty corner, such as a band or a triangle of blocks, are often nearly dependent,
// unless it is normal. Rounding then decides its values, and neither left vectors nor Schur's form can be made from
// the right ones. Declines that.
void decline_dependent_vectors(Workspace& gpu, const DeviceMatrix& a);

struct Schur {
  DeviceMatrix t, q;
};

// A = Q T Q^H, with LAPACK's form of a real T's blocks. Rejects the result for a matrix that is nearly defective.
Schur schur_form(Workspace& gpu, const DeviceMatrix& a, const RightEigenpairs& pairs);

}  // namespace gpublas::solvers
