// cuSOLVER's geev, which has only the newer form: types as arguments, and a workspace on the host too. Here it is made
// to look like the other steps.
#pragma once

#include <cusolverDn.h>

#include <mutex>
#include <tuple>
#include <utility>
#include <vector>

#include "core/solver_arguments.h"
#include "gpu/cuda/api.h"

namespace gpublas::gpu::cuda {

#if CUSOLVER_VERSION >= 11701
#define GPUBLAS_HAS_GEEV 1

class GeneralEigen {
  [[nodiscard]] auto arguments_of(const lapack::Geev& call, Precision precision) const {
    const cudaDataType type = std::array{CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F}[ordinal(precision)];
    const auto job = [](char letter) { return letter == 'V' ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR; };
    std::call_once(has_params_, [this] { create_params_(&params_); });
    return std::tuple(params_, job(call.jobvl), job(call.jobvr), call.n, type, call.a.matrix.data, call.lda, type,
                      call.w.matrix.data, type, call.vl.matrix.data, call.ldvl, type, call.vr.matrix.data, call.ldvr,
                      type);
  }

 public:
  explicit GeneralEigen(const os::SharedLibrary& library)
      : create_params_(library, "cusolverDnCreateParams", Need::optional),
        get_stream_(library, "cusolverDnGetStream", Need::optional),
        query_(library, "cusolverDnXgeev_bufferSize", Need::optional),
        run_(library, "cusolverDnXgeev", Need::optional) {}

  [[nodiscard]] bool exists(Precision /*precision*/) const { return query_.exists() && run_.exists(); }

  // The query, for the length in elements.
  cusolverStatus_t unchecked(Precision precision, cusolverDnHandle_t handle, const lapack::Geev& call,
                             int* length) const {
    std::size_t on_device = 0, on_host = 0;
    const cusolverStatus_t status = ask(precision, handle, call, on_device, on_host);
    const Index elements = ceil_div(static_cast<Index>(on_device), size_of(precision));
    *length = std::in_range<int>(elements) ? static_cast<int>(elements) : -1;
    return status;
  }

  // A real matrix's `wi` must follow its `w` in memory.
  void operator()(Precision precision, cusolverDnHandle_t handle, const lapack::Geev& call, const Matrix& scratch,
                  int* info) const {
    std::size_t on_device = 0, on_host = 0;
    query_.check(ask(precision, handle, call, on_device, on_host));
    std::vector<std::byte> host_scratch(on_host);
    std::apply(
        [&](auto... each) { run_(handle, each..., scratch.data, on_device, host_scratch.data(), on_host, info); },
        arguments_of(call, precision));
    cudaStream_t stream = nullptr;
    get_stream_(handle, &stream);
    driver().cuStreamSynchronize(stream);
  }

 private:
  cusolverStatus_t ask(Precision precision, cusolverDnHandle_t handle, const lapack::Geev& call, std::size_t& on_device,
                       std::size_t& on_host) const {
    return std::apply([&](auto... each) { return query_.unchecked(handle, each..., &on_device, &on_host); },
                      arguments_of(call, precision));
  }

  Import<decltype(&cusolverDnCreateParams)> create_params_;
  Import<decltype(&cusolverDnGetStream)> get_stream_;
  Import<decltype(&cusolverDnXgeev_bufferSize)> query_;
  Import<decltype(&cusolverDnXgeev)> run_;
  mutable std::once_flag has_params_;
  mutable cusolverDnParams_t params_ = nullptr;
};
#endif

}  // namespace gpublas::gpu::cuda
