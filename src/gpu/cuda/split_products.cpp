#include "gpu/cuda/split_products.h"

#include <climits>
#include <cstring>

#include "gpu/kernels/split/product.h"

namespace gpublas::gpu::cuda {

// From gpu/kernels/embed.py.
#if GPUBLAS_HAS_SPLIT_CODE
extern const unsigned char kSplitCode[];
#else
constexpr const unsigned char* kSplitCode = nullptr;
#endif

namespace {

Index floats_in(const Call& call) { return is_complex(call.precision) ? 2 : 1; }
Index tiles_of(const Call& call) {
  return ceil_div(call.c.rows * floats_in(call), split::kTile) * ceil_div(call.c.cols, split::kTile);
}

split::Factor factor_of(const Matrix& matrix, bool lines_are_columns, bool is_conjugated, Index lines, Index stride) {
  const Index unit = matrix.element_size / Index{sizeof(float)};
  return {.data = reinterpret_cast<const float*>(matrix.data),
          .line_step = unit * (lines_are_columns ? matrix.ld : 1),
          .term_step = unit * (lines_are_columns ? 1 : matrix.ld),
          .batch_step = unit * stride,
          .lines = static_cast<int>(lines),
          .is_conjugated = is_conjugated && unit == 2};
}

// op_a(A) op_b(B), on the part of C that the call writes.
split::Product product_of(const Call& call, const Repeat& repeat, Role a, Role b, Op op_b) {
  const Index unit = floats_in(call);
  const bool is_triangle = call.is_triangle(Role::c);
  split::Product product{
      .a = factor_of(call[a], transposes(call.op_a), conjugates(call.op_a), unit * call.c.rows, repeat.strides[a]),
      .b = factor_of(call[b], !transposes(op_b), conjugates(op_b), call.c.cols, repeat.strides[b]),
      .c = reinterpret_cast<float*>(call.c.data),
      .column_step = unit * call.c.ld,
      .batch_step = unit * repeat.strides[Role::c],
      .terms = static_cast<int>(unit * call.depth()),
      .writes_above = !is_triangle || call.uplo == Uplo::upper,
      .writes_below = !is_triangle || call.uplo == Uplo::lower,
      .is_complex = unit == 2,
      .has_real_diagonal = unit == 2 && has_real_diagonal(call.routine)};
  std::memcpy(product.alpha, call.alpha.data(), to_size(call.c.element_size));
  std::memcpy(product.beta, call.beta.data(), to_size(call.c.element_size));
  return product;
}

}  // namespace

void SplitProducts::load(CUdevice device) {
  const Driver& api = driver();
  CUmodule module = nullptr;
  if (!GPUBLAS_HAS_SPLIT_CODE || generation_of(device) != 90) return;
  // A driver that is older than the build's toolkit refuses the code.
  if (load_module(&module, kSplitCode) != CUDA_SUCCESS) return;
  api.cuModuleGetFunction(&function_, module, "gpublas_split_product");
  api.cuFuncSetAttribute(function_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, split::kSharedBytes);
}

bool SplitProducts::can_run(const Call& call, const Repeat& repeat) const {
  constexpr Index kMostRepeats = 65535;
  return is_loaded() && !is_double(call.precision) && repeat.count <= kMostRepeats &&
         std::max({call.c.rows, call.c.cols, call.depth(), tiles_of(call)}) < INT_MAX / 4;
}

void SplitProducts::launch(CUstream stream, const Call& call, const Repeat& repeat) const {
  const auto run = [&](split::Product product) {
    void* argument = &product;
    driver().cuLaunchKernel(function_, static_cast<unsigned>(tiles_of(call)), static_cast<unsigned>(repeat.count), 1U,
                            unsigned{split::kThreads}, 1U, 1U, unsigned{split::kSharedBytes}, stream, &argument,
                            nullptr);
  };
  if (call.routine == Routine::gemm) return run(product_of(call, repeat, Role::a, Role::b, call.op_b));
  const bool is_hermitian = has_real_diagonal(call.routine);
  const Op mirrored = make_op(!transposes(call.op_a), is_hermitian && !transposes(call.op_a));
  if (call.routine == Routine::syrk || call.routine == Routine::herk)
    return run(product_of(call, repeat, Role::a, Role::a, mirrored));
  run(product_of(call, repeat, Role::a, Role::b, mirrored));
  Call added = call;
  added.beta = Scalar::one(call.precision);
  split::Product second = product_of(added, repeat, Role::b, Role::a, mirrored);
  if (is_hermitian) second.alpha[1] = -second.alpha[1];
  run(second);
}

}  // namespace gpublas::gpu::cuda
