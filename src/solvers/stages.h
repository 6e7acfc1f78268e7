// A factorisation in place, cut by columns into three stages that hide most of its transfers. The first runs while the
// other columns arrive, and the last while what is finished leaves. Cholesky's is not staged: its arithmetic is short,
// and the CPU spends that time saving the input.
#pragma once

#include "solvers/checks.h"

namespace gpublas::solvers {

struct Stages {
  // They end at multiples of `width`. With fewer than four of those there is no last stage.
  Stages(Workspace& gpu, const Operand& matrix, Index width)
      : a(gpu.allocate_for(matrix)),
        probes(random_probes(gpu, a.rows)),
        image(gpu.allocate(a.cols, gpu::kernels::kSketchColumns, probes.precision)) {
    const Index count = std::min(a.rows, a.cols), steps = count / width;
    first = {0, std::min(std::max<Index>(steps / 4, 1) * width, count)};
    last = {steps < 4 ? count : 3 * steps / 4 * width, count};
    middle = {first.end, last.begin};
  }

  // `queue_first` may use the columns of the first stage alone.
  void upload(Workspace& gpu, const Operand& matrix, auto queue_first) const {
    const auto sketch = [&](Range columns) {
      if (columns.size() > 0) add_sketch(gpu, Op::adjoint, {a.columns(columns)}, probes, image.rows_in(columns), false);
    };
    const Range others{first.end, a.cols};
    gpu.upload(matrix.columns(first), a.columns(first));
    gpu.upload_meanwhile(matrix.columns(others), a.columns(others));
    sketch(first);
    queue_first();
    gpu.finish_uploads();
    sketch(others);
  }

  DeviceMatrix a, probes;
  DeviceMatrix image;  // A^H probes, for the input
  Range first, middle, last;
};

}  // namespace gpublas::solvers
