// Eigenpairs of a graded Hermitian matrix, each as accurate as the rows in which its vector lies allow.
#pragma once

#include "solvers/eigenpairs.h"

namespace gpublas::solvers {

class Refinement {
 public:
  // Keeps a copy of A, of which `a` is a triangle in double precision. The scales are as in solvers/grading.h.
  Refinement(Workspace& gpu, const Factor& a, std::vector<double> scales);

  // From vectors that are right to a rounding error of A's norm, which it destroys.
  [[nodiscard]] Eigenpairs improve(const DeviceMatrix& z) const;

 private:
  struct Step {
    std::vector<double> values;
    std::vector<Range> clusters;  // of vectors that it could not part
    double size = 0;
  };

  [[nodiscard]] Step correct(const DeviceMatrix& z) const;
  void part_clusters(const DeviceMatrix& z, const Step& step) const;
  [[nodiscard]] Eigenpairs sorted_and_checked(const DeviceMatrix& z, std::vector<double> values) const;

  Workspace& gpu_;
  double unit_;     // a power of two, by which the scales have been divided, and A twice
  DeviceMatrix a_;  // whole
  DeviceMatrix scales_;
  std::array<DeviceMatrix, 3> spares_;
};

}  // namespace gpublas::solvers
