// The eigensolvers, through cuSOLVER's 64-bit interface: types are arguments, and there is a workspace in CPU memory
// too. Only this interface has geev, and syevd's workspace outgrows 32 bits near order 26000.
#pragma once

#include <cusolverDn.h>

#include <array>
#include <tuple>
#include <vector>

#include "core/solver_arguments.h"
#include "gpu/cuda/api.h"

namespace gpublas::gpu::cuda {

inline cublasFillMode_t fill_mode(char uplo) { return uplo == 'U' ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER; }
inline cusolverEigMode_t job(char letter) {
  return letter == 'V' ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
}
inline cudaDataType type_of(Precision precision) {
  return std::array{CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F}[ordinal(precision)];
}

// Those between the parameters and the workspaces.
inline auto arguments_of(const lapack::Syevd& call, Precision precision) {
  const cudaDataType type = type_of(precision);
  return std::tuple(job(call.jobz), fill_mode(call.uplo), call.n, type, call.a.matrix.data, call.lda,
                    type_of(real_of(precision)), call.w.matrix.data, type);
}

// A real matrix's `wi` must follow its `w` in memory.
inline auto arguments_of(const lapack::Geev& call, Precision precision) {
  const cudaDataType type = type_of(precision);
  return std::tuple(job(call.jobvl), job(call.jobvr), call.n, type, call.a.matrix.data, call.lda, type,
                    call.w.matrix.data, type, call.vl.matrix.data, call.ldvl, type, call.vr.matrix.data, call.ldvr,
                    type);
}

// What a step runs with.
struct Session {
  cusolverDnHandle_t handle;
  cusolverDnParams_t params;
  cudaStream_t stream;
};

// One routine and the query of its workspaces.
template <class Query, class Run>
struct Eigensolver {
  struct Bytes {
    std::size_t on_device = 0, on_cpu = 0;
  };

  [[nodiscard]] bool exists() const { return query.exists() && run.exists(); }

  cusolverStatus_t ask(const Session& session, const auto& arguments, Bytes& bytes) const {
    const auto call = [&](auto... each) {
      return query.unchecked(session.handle, session.params, each..., &bytes.on_device, &bytes.on_cpu);
    };
    return std::apply(call, arguments);
  }

  void launch(const Session& session, const auto& arguments, void* scratch, int* info) const {
    Bytes bytes;
    query.check(ask(session, arguments, bytes));
    std::vector<std::byte> on_cpu(bytes.on_cpu);
    const auto call = [&](auto... each) {
      run(session.handle, session.params, each..., scratch, bytes.on_device, on_cpu.data(), on_cpu.size(), info);
    };
    std::apply(call, arguments);
    // Queued work may still use the workspace in CPU memory.
    if (!on_cpu.empty()) driver().cuStreamSynchronize(session.stream);
  }

  Import<Query> query;
  Import<Run> run;
};

}  // namespace gpublas::gpu::cuda
