// Each device operation and each allocation fails in turn, once and for good, in every family of offloaded routines.
#include <cstdlib>
#include <new>

#include "unit/rig.h"

namespace faults_test {
namespace {

using namespace unit;

// Allocations that operator new has yet to grant this thread. Once it is negative, they fail only if that is sticky.
thread_local bool starving = false;
Index allocations_left = 0;
bool starves_for_good = false;

struct Starving {
  Starving() { starving = true; }
  ~Starving() { starving = false; }
  Starving(const Starving&) = delete;
  Starving& operator=(const Starving&) = delete;
};

void* allocate(std::size_t bytes, std::size_t alignment) {
  if (starving) --allocations_left;
  const bool fails = starving && (starves_for_good ? allocations_left < 0 : allocations_left == -1);
  void* memory = nullptr;
  if (fails || posix_memalign(&memory, alignment, bytes) != 0) throw std::bad_alloc();
  return memory;
}

// Those of the simulated device count too, and stand for the driver's.
void fail_each_allocation(auto& problem, Index memory, const std::vector<int>& numbers,
                          Kind during_work = Kind::failed) {
  for (const bool sticky : {false, true}) {
    starves_for_good = sticky;
    bool met_a_job = false;
    for (Index allocation = 0;; ++allocation) {
      Machine machine({.seed = static_cast<unsigned>(allocation), .memory = memory}, numbers,
                      allocation % 8 == 0 ? 2 : 1);
      allocations_left = allocation;
      const Kind kind = problem.template run<Starving>(machine.executor);
      if (allocations_left >= 0) break;
      assert_true(kind == Kind::failed || kind == Kind::no_memory);
      met_a_job = met_a_job || kind == during_work;
      if (allocation % 4 == 0) assert_int_equal(problem.run(machine.executor), Kind::done);
    }
    assert_true(met_a_job);
  }
}

// The first device fails. Any others finish nothing that the CPU then does again.
void fail_each_device_operation(auto& problem, Index memory, const std::vector<int>& numbers, Kind worst) {
  for (const bool sticky : {false, true}) {
    bool met_the_worst = false;
    for (Index operation = 0;; ++operation) {
      Machine machine({.seed = static_cast<unsigned>(operation), .memory = memory}, numbers,
                      operation % 8 == 0 ? 2 : 1);
      machine.devices[0]->fail_after(operation, sticky);
      const Kind kind = problem.run(machine.executor);
      if (!machine.has_failed) break;
      assert_true(kind == Kind::failed || kind == worst);
      met_the_worst = met_the_worst || kind == worst;
      assert_int_equal(machine.executor.works(), !sticky || numbers.size() > 1);
      if (machine.executor.works()) assert_int_equal(problem.run(machine.executor), Kind::done);
    }
    assert_true(met_the_worst);
  }
}

void fail_each_operation(const std::string& name, Index memory, const std::vector<int>& numbers = {0},
                         gpu::PerRole<gpu::Memory> kinds = {}, Kind worst = Kind::failed) {
  Problem problem(name, kinds);
  fail_each_device_operation(problem, memory, numbers, worst);
  // The CPU cannot reach device memory without allocating.
  if (std::ranges::count(kinds.values, gpu::Memory::device) == 0) fail_each_allocation(problem, memory, numbers);
}

void faults_in_products() {
  for (const char* name :
       {"sgemm:30x26x22:beta=2:pad=3", "sgemm:150x2x2:beta=2", "cherk:22:beta=2", "ssyr2k:1x40x3:t:upper:beta=2",
        "sgemmtr:22:beta=2", "chemm:18:right:beta=2", "sgemv:30:t:beta=2", "chemv:30:beta=2", "sger:30"}) {
    fail_each_operation(name, kPlenty);
  }
  fail_each_operation("sgemm:22x18x14:tn:beta=2", 2500);
  fail_each_operation("ssyrk:1x26x10:beta=2", 2500);
}

void faults_in_a_crowd() {
  for (const char* name : {"sgemm:30x26x22:beta=2", "strsm:36x20x1", "sdot:900"}) {
    Problem problem(name);
    problem.is_in_crowd = true;
    fail_each_device_operation(problem, kPlenty, {0}, Kind::failed);
  }
}

void faults_in_routines_that_work_in_place() {
  for (const std::string routine : {"strmm", "strsm"}) {
    for (const char* rest : {":36x20x1", ":36x9x1:upper", ":20x36x1:right", ":9x36x1:right:upper", ":90x2x1:t"}) {
      fail_each_operation(routine + rest, kPlenty);
    }
    fail_each_operation(routine + ":20x12x1", 2500);
  }
  fail_each_operation("strsv:40:upper:pad=1", kPlenty);
}

void faults_in_level1_and_batches() {
  for (const char* name : {"saxpy:900:pad=1", "sswap:900", "sdot:900:pad=1", "isamax:900", "sgemm:5x4x3:batch=30"}) {
    fail_each_operation(name, kPlenty);
  }
}

// These work in place, so the host must find the input whole however much of the result has come down.
void faults_in_lapack() {
  for (const char* name : {"dgetrf:13x9x1", "cgetrf:7x14x1:pad=1", "zgesv:7x7x4", "sgetrs:9x9x9:t", "dposv:9x9x5",
                           "cposv:9x9x3:upper", "spotrf:14:upper", "zpotrf:8", "cgeqrf:11x7x1", "dgeqrf:6x12x1",
                           "dorgqr:12x9x6", "cheevd:7:upper:pad=2", "ssyevd:9:values"}) {
    LapackProblem problem(name);
    fail_each_device_operation(problem, kPlenty, {0}, Kind::failed);
    fail_each_allocation(problem, kPlenty, {0}, Kind::no_memory);
  }
}

void faults_on_one_device_of_two() {
  for (const char* name : {"sgemm:70x66x12:beta=2", "strsm:20x70x1", "sswap:2000"})
    fail_each_operation(name, 6000, {0, 1});
}

void faults_with_operands_in_the_programs_memory() {
  using enum gpu::Memory;
  fail_each_operation("sgemm:30", kPlenty, {0}, {{pinned, pinned, pinned}});
  fail_each_operation("strsm:30", kPlenty, {0}, {{pinned, pinned, pinned}});
  fail_each_operation("ssymm:20:beta=2", kPlenty, {0}, {{device, managed, pageable}});
  fail_each_operation("ssyrk:20", kPlenty, {0}, {{pageable, pageable, device}});
  fail_each_operation("strmm:20", kPlenty, {0}, {{pageable, pageable, device}}, Kind::lost);
}

}  // namespace

int run_all() {
  const CMUnitTest tests[] = {
      TEST(faults_in_products),
      TEST(faults_in_a_crowd),
      TEST(faults_in_routines_that_work_in_place),
      TEST(faults_in_level1_and_batches),
      TEST(faults_in_lapack),
      TEST(faults_on_one_device_of_two),
      TEST(faults_with_operands_in_the_programs_memory),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}

}  // namespace faults_test

void* operator new(std::size_t bytes) { return faults_test::allocate(bytes, __STDCPP_DEFAULT_NEW_ALIGNMENT__); }
void* operator new(std::size_t bytes, std::align_val_t alignment) {
  return faults_test::allocate(bytes, static_cast<std::size_t>(alignment));
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*bytes*/, std::align_val_t /*alignment*/) noexcept {
  std::free(memory);
}
