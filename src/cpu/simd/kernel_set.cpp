// Compiled once for each instruction set, with GPUBLAS_KERNEL_SET naming the table.
#include "cpu/simd/packing.h"
#include "cpu/simd/small_product.h"
#include "cpu/simd/tile_kernels.h"
#include "cpu/simd/vector_kernels.h"

namespace gpublas::cpu {
namespace {

template <class T>
constexpr Kernels<T> kKernels{
    .add_columns = add_columns<T>,
    .dot_columns = dot_columns<T>,
    .scale = scale<T>,
    .largest_magnitude = extreme_magnitude<T, true>,
    .smallest_magnitude = extreme_magnitude<T, false>,
    .transpose = transpose<T>,
    .sum_magnitudes = sum_magnitudes<Real<T>>,
    .wide_dot = wide_dot<Real<T>>,
    .rotate = rotate<Real<T>>,
    .multiply_small = multiply_small<T>,
    .lanes = kLanes<T>,
    .most_terms = (kVectorBytes == 64 ? 3072 : 2048) / sizeof(T),
    .a = {kTileRows<T>, pack<T, kTileRows<T>, kLanes<T>>},
    .b = {kTileCols<T>, pack<T, kTileCols<T>, kTileCols<T>>},
    .multiply = multiply_packed<T>,
    .apply_triangle = apply_triangle<T>,
};

}  // namespace

constinit const KernelSet GPUBLAS_KERNEL_SET{kKernels<float>, kKernels<double>, kKernels<std::complex<float>>,
                                             kKernels<std::complex<double>>};

}  // namespace gpublas::cpu
