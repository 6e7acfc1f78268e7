// Peers that are BLAS libraries, each called by its Fortran names.
#include <cblas.h>
#include <gpublas.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#include "cli/bench/peer.h"
#include "cli/own_library.h"
#include "cli/problems/case.h"
#include "cli/problems/problem.h"
#include "gpu/device.h"
#include "host/fortran_call.h"
#include "os/shared_library.h"

#define OURS(name) function<decltype(name)>(#name)

namespace gpublas::bench {
namespace {

constexpr const char* kOpenBlas = "libopenblas.so.0";

os::SharedLibrary open_first(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const std::optional<os::SharedLibrary> library = os::SharedLibrary::open(name)) return *library;
  }
  throw std::runtime_error(os::SharedLibrary::last_error());
}

void require_gpu() {
  if (!has_gpu()) throw std::runtime_error("no GPU");
}

class Library : public Runner {
 public:
  explicit Library(os::SharedLibrary library) : library_(library) {}

  bool prepare(const Problem& problem) override {
    const Call& call = problem.call();
    function_ = library_.own_symbol(host::fortran_symbol(call.routine, call.precision).data());
    return function_ != nullptr;
  }
  void run(const Problem& problem) override {
    if (problem.solver() != nullptr) return host::call_fortran(function_, problem.solver()->call());
    host::call_fortran(function_, problem.call());
    for (Index i = 1; i < problem.chosen().count; ++i) host::call_fortran(function_, problem.product(i));
  }

 protected:
  template <class Function>
  Function* function(const char* name) const {
    return reinterpret_cast<Function*>(library_.symbol(name));
  }

 private:
  os::SharedLibrary library_;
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

class Gpublas : public Library {
 public:
  // Figures are for a warm process, and for operands that travel although each case repeats its call.
  Gpublas() : Library(cli::own_library()) {
    if (settings().reuse == Reuse::automatic) OURS(gpublas_set_reuse)(GPUBLAS_REUSE_OFF);
    OURS(gpublas_warm_up)();
  }

  Allocator allocator(const Case& chosen) override {
    return chosen.pinned ? Allocator{OURS(gpublas_malloc), OURS(gpublas_free)} : Allocator();
  }

  bool prepare(const Problem& problem) override {
    for (std::size_t id = 0; id < before_.size(); ++id) before_[id] = counter(id);
    const Matrix a = problem.first_operand();
    if (problem.chosen().promised)
      OURS(gpublas_promise_unchanged)(a.data, a.ld * a.cols * a.element_size * problem.chosen().count);
    return Library::prepare(problem);
  }

  void run(const Problem& problem) override {
    if (problem.chosen().count > 1) return run_batch(problem);
    if (!problem.chosen().row_major) return Library::run(problem);
    const Call& call = problem.call();
    is_double(call.precision) ? run_row_major<double>(OURS(cblas_dgemm), call)
                              : run_row_major<float>(OURS(cblas_sgemm), call);
  }
  void finish(const Problem& problem) override { OURS(gpublas_release_promise)(problem.first_operand().data); }

  std::string note() override {
    std::string places;
    for (std::size_t id = 0; id < before_.size(); ++id) {
      if (counter(id) == before_[id]) continue;
      places += (places.empty() ? "" : "+") + std::string(std::array{"gpu", "host", "builtin", "failures"}[id]);
    }
    return places;
  }

  std::string describe() override {
    return OURS(gpublas_version)() +
           (", " + std::to_string(counter(GPUBLAS_PINNED_BYTES) >> 20) + " MiB of pinned memory");
  }

 private:
  [[nodiscard]] std::uint64_t counter(std::size_t id) const {
    return OURS(gpublas_counter)(static_cast<gpublas_counter_id>(id));
  }

  // The transpose of the product, which is the same bytes.
  template <class T>
  static void run_row_major(auto gemm, const Call& call) {
    const auto option = [](Op op) { return transposes(op) ? CblasTrans : CblasNoTrans; };
    const auto narrow = [](Index size) { return static_cast<int>(size); };
    gemm(CblasRowMajor, option(call.op_b), option(call.op_a), narrow(call.c.cols), narrow(call.c.rows),
         narrow(call.depth()), call.alpha.as<T>(), &call.b.at<T>(0, 0), narrow(call.b.ld), &call.a.at<T>(0, 0),
         narrow(call.a.ld), call.beta.as<T>(), &call.c.at<T>(0, 0), narrow(call.c.ld));
  }

  // Every precision's Fortran routine takes the same pointers.
  void run_batch(const Problem& problem) const {
    const Call& call = problem.call();
    const auto name = routine_name(call.routine, call.precision) + std::string("_batch_strided_");
    const auto invoke = [&](auto... arguments) { function<void(decltype(arguments)...)>(name.c_str())(arguments...); };
    const auto number = [](Index value) { return std::array{static_cast<int>(value)}; };
    invoke(&"NTC"[ordinal(call.op_a)], &"NTC"[ordinal(call.op_b)], number(call.c.rows).data(),
           number(call.c.cols).data(), number(call.depth()).data(), call.alpha.data(), call.a.data,
           number(call.a.ld).data(), number(problem.stride(Role::a)).data(), call.b.data, number(call.b.ld).data(),
           number(problem.stride(Role::b)).data(), call.beta.data(), call.c.data, number(call.c.ld).data(),
           number(problem.stride(Role::c)).data(), number(problem.chosen().count).data());
  }

  std::array<std::uint64_t, GPUBLAS_GPU_FAILURES + 1> before_{};
};

class Tf32 final : public Gpublas {
 public:
  using Gpublas::Gpublas;

  // Only gemm's check allows for it.
  bool prepare(const Problem& problem) override {
    return problem.call().routine == Routine::gemm && Gpublas::prepare(problem);
  }
  double input_rounding() override { return 0x1p-10; }
};

template <class Kind = Gpublas>
Variant with_setting(const char* peer, const char* variable, const char* value) {
  return {peer, "", [=]() -> std::unique_ptr<Runner> {
            require_gpu();
            setenv(variable, value, 1);
            return std::make_unique<Kind>();
          }};
}

std::unique_ptr<Runner> start_builtin() {
  setenv("GPUBLAS_MODE", "cpu", 1);
  setenv("GPUBLAS_CPU_BLAS", "builtin", 1);
  return std::make_unique<Gpublas>();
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
  const Problem first(parse_case("sgemm:8"));
  if (nvblas->prepare(first)) nvblas->run(first);
  return nvblas;
}

}  // namespace

bool has_gpu() {
  try {
    return gpu::count_devices() > 0;
  } catch (const gpu::DeviceError&) {
    return false;
  }
}

std::vector<Variant> library_variants() {
  std::vector<Variant> variants{
      {"gpublas", "", [] { return std::make_unique<Gpublas>(); }},
      with_setting("forced-gpu", "GPUBLAS_MODE", "gpu"),
      with_setting("capped", "GPUBLAS_GPU_MEMORY", "2G"),
      with_setting("4-threads", "GPUBLAS_THREADS", "4"),
      with_setting("twice", "GPUBLAS_DEVICES", "0,0"),
      with_setting("exact", "GPUBLAS_PRECISION", "exact"),
      with_setting("emulated", "GPUBLAS_PRECISION", "emulated"),
      with_setting<Tf32>("tf32", "GPUBLAS_PRECISION", "tf32"),
      {"builtin", "", start_builtin},
      {"openblas", "", [] { return std::make_unique<OpenBlas>(); }},
  };
  for (const int tile : {1024, 2048, 4096, 8192}) {
    variants.push_back({"nvblas", "tile " + std::to_string(tile), [tile] { return start_nvblas(tile); }});
  }
  return variants;
}

}  // namespace gpublas::bench
