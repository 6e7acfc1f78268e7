// Peers that are BLAS libraries, each called by its Fortran names.
#include <gpublas.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#include "bench/case.h"
#include "bench/peer.h"
#include "bench/problem.h"
#include "core/shared_library.h"
#include "host/fortran_call.h"
#include "support/real_gpu.h"

namespace gpublas::bench {
namespace {

constexpr const char* kOpenBlas = "libopenblas.so.0";

SharedLibrary open_first(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const std::optional<SharedLibrary> library = SharedLibrary::open(name)) return *library;
  }
  throw std::runtime_error(SharedLibrary::last_error());
}

void require_gpu() {
  if (!support::has_real_gpu()) throw std::runtime_error("no GPU");
}

class Library : public Runner {
 public:
  explicit Library(SharedLibrary library) : library_(library) {}

  bool prepare(const Call& call) override {
    function_ = library_.own_symbol(host::fortran_symbol(call.routine, call.precision).data());
    return function_ != nullptr;
  }
  void run(const Call& call) override { host::call_fortran(function_, call); }

 protected:
  template <class Function>
  Function* function(const char* name) const {
    return reinterpret_cast<Function*>(library_.symbol(name));
  }

 private:
  SharedLibrary library_;
  void* function_ = nullptr;
};

class OpenBlas final : public Library {
 public:
  OpenBlas() : Library(open_first({kOpenBlas})) {}

  std::string describe() override {
    return function<const char*()>("openblas_get_config")() +
           (", " + std::to_string(function<int()>("openblas_get_num_threads")()) + " threads");
  }
};

class Gpublas final : public Library {
 public:
  explicit Gpublas(bool may_use_gpu) : Library(open_first({GPUBLAS_LIBRARY})) {
    if (!may_use_gpu || !support::has_real_gpu()) return;
    // Figures are for a warm process, and the library starts the GPU only once there has been work to repay that.
    const Problem warm_up(parse_case("sgemm:4096").call);
    Library::prepare(warm_up.call());
    for (int i = 0; i < 100 && counter(GPUBLAS_PINNED_BYTES) == 0; ++i) Library::run(warm_up.call());
  }

  bool prepare(const Call& call) override {
    for (std::size_t id = 0; id < before_.size(); ++id) before_[id] = counter(id);
    return Library::prepare(call);
  }

  std::string note() override {
    std::string places;
    for (std::size_t id = 0; id < before_.size(); ++id) {
      if (counter(id) == before_[id]) continue;
      places += (places.empty() ? "" : "+") + std::string(std::array{"gpu", "host", "builtin", "failures"}[id]);
    }
    return places;
  }

  std::string describe() override {
    return function<decltype(gpublas_version)>("gpublas_version")() +
           (", " + std::to_string(counter(GPUBLAS_PINNED_BYTES) >> 20) + " MiB of pinned memory");
  }

 private:
  [[nodiscard]] std::uint64_t counter(std::size_t id) const {
    return function<decltype(gpublas_counter)>("gpublas_counter")(static_cast<gpublas_counter_id>(id));
  }

  std::array<std::uint64_t, GPUBLAS_GPU_FAILURES + 1> before_{};
};

std::unique_ptr<Runner> start_forced_gpu() {
  require_gpu();
  setenv("GPUBLAS_MODE", "gpu", 1);
  return std::make_unique<Gpublas>(true);
}

std::unique_ptr<Runner> start_builtin() {
  setenv("GPUBLAS_MODE", "cpu", 1);
  setenv("GPUBLAS_CPU_BLAS", "builtin", 1);
  return std::make_unique<Gpublas>(false);
}

// NVBLAS reads its settings from a file, once, as it loads.
std::unique_ptr<Runner> start_nvblas(int tile) {
  require_gpu();
  const int file = memfd_create("nvblas.conf", 0);
  dprintf(file,
          "NVBLAS_LOGFILE /dev/null\nNVBLAS_CPU_BLAS_LIB %s\nNVBLAS_GPU_LIST 0\nNVBLAS_TILE_DIM %d\n"
          "NVBLAS_AUTOPIN_MEM_ENABLED\n",
          open_first({kOpenBlas}).path(), tile);
  setenv("NVBLAS_CONFIG_FILE", ("/proc/self/fd/" + std::to_string(file)).c_str(), 1);
  auto nvblas = std::make_unique<Library>(open_first({"libnvblas.so.13", "libnvblas.so.12"}));
  // Its first call prints a line, which would break into the progress display.
  const Problem first(parse_case("sgemm:8").call);
  if (nvblas->prepare(first.call())) nvblas->run(first.call());
  return nvblas;
}

}  // namespace

std::vector<Variant> library_variants() {
  std::vector<Variant> variants{
      {"gpublas", "", [] { return std::make_unique<Gpublas>(true); }},
      {"forced-gpu", "", start_forced_gpu},
      {"builtin", "", start_builtin},
      {"openblas", "", [] { return std::make_unique<OpenBlas>(); }},
  };
  for (const int tile : {1024, 2048, 4096, 8192}) {
    variants.push_back({"nvblas", "tile " + std::to_string(tile), [tile] { return start_nvblas(tile); }});
  }
  return variants;
}

}  // namespace gpublas::bench
