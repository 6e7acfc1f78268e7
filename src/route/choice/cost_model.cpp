#include "route/choice/cost_model.h"

#include <algorithm>

#include "core/once.h"
#include "core/settings.h"
#include "cpu/parallel.h"
#include "gpu/planners/planner.h"
#include "route/on_cpu.h"

namespace gpublas::route {
namespace {

// First guesses, which the router corrects. They are generous, since an error the other way would slow the program.
constexpr double kFlopsPerCore = 40e9;
constexpr double kMemoryPerCore = 10e9;
constexpr double kMostMemory = 200e9;
// Sharing a call among threads.
constexpr double kCpuLatency = 15e-6;

// The first upload, a kernel and the last download.
constexpr double kGpuLatency = 50e-6;
// Threads are woken to copy more than a few vectors.
constexpr double kWakeSeconds = 150e-6;
constexpr double kBytesThatWake = 512 << 10;
// The device calls for one kernel and its two uploads, which is what limits a plan of tiny tiles.
constexpr double kStepSeconds = 40e-6;
// The share of the shorter stages that the longest does not hide.
constexpr double kUnhidden = 0.35;

// A routine's speed as a share of gemm's, and the latency that each column of a factorisation adds on the GPU.
struct Pace {
  double on_cpu = 1;
  double on_gpu = 1;
  double column_seconds = 0;
};

Pace pace_of(Routine routine) {
  using enum Routine;
  if (!is_lapack(routine)) return {};
  if (routine < getrf) return {1, 0.7, 0.3e-6};
  if (routine <= gesv) return {0.8, 0.5, 2.6e-6};
  if (routine <= posv) return {0.8, 0.8, 0.7e-6};
  if (routine == geqrf) return {0.3, 0.4, 4e-6};
  if (routine == orgqr) return {0.4, 1, 1.2e-6};
  return routine == syevd ? Pace{0.2, 0.12, 10e-6} : Pace{0.1, 0.04, 9e-6};
}

double total_flops(const gpu::Task& task) { return task.call.flops() * static_cast<double>(task.count); }

double total_bytes(const gpu::Task& task) {
  double bytes = 0;
  for (const Role role : kRoles) bytes += task.call.bytes_touched(role);
  return bytes * static_cast<double>(task.count);
}

}  // namespace

CpuRates rates_of_cores(int cores) { return {kFlopsPerCore * cores, std::min(kMemoryPerCore * cores, kMostMemory)}; }

CpuRates estimate_cpu_rates(const Call& call) {
  const host::HostBlas& blas = host::host_of(call);
  if (!(is_lapack(call.routine) ? blas.path() != nullptr : suits_host(call, blas)))
    return rates_of_cores(cpu::most_threads());
  const int cpus = once([] { return usable_cpus(); });
  const int threads = blas.threads().count();
  return rates_of_cores(threads > 0 ? std::min(threads, cpus) : cpus);
}

double cpu_seconds(const gpu::Task& task, const CpuRates& rates) {
  const double compute = total_flops(task) / (rates.double_flops * (is_double(task.call.precision) ? 1 : 2));
  return kCpuLatency + std::max(compute / pace_of(task.call.routine).on_cpu, total_bytes(task) / rates.memory);
}

double least_gpu_seconds(const gpu::Task& task) {
  const gpu::Rates typical;
  double travelling = 0;
  for (const Role role : kRoles) travelling += task.travels(role) ? task.call.bytes_touched(role) : 0;
  return std::max({total_flops(task) / typical.double_flops, total_bytes(task) / typical.memory,
                   travelling * static_cast<double>(task.count) / typical.link});
}

std::optional<double> gpu_seconds(const gpu::Task& task, const gpu::Resources& resources) {
  const std::optional<gpu::Layout> layout = gpu::planner_for(task)->layout(task, resources);
  if (!layout) return std::nullopt;
  const auto [up, down, staged] = gpu::traffic(task, *layout);
  const gpu::Rates& rates = resources.rates;
  const Pace pace = pace_of(task.call.routine);
  const double transfer = std::max({std::max(up, down) / rates.link, (up + down) / (gpu::kTwoWayGain * rates.link),
                                    staged / gpu::staging_rate(resources.threads)});
  const double compute = std::max({total_flops(task) / (pace.on_gpu * rates.flops(task.call.precision)),
                                   total_bytes(task) / rates.memory, kStepSeconds * (layout->steps - 1)});
  const double latency = kGpuLatency + (staged > kBytesThatWake ? kWakeSeconds : 0);
  if (is_lapack(task.call.routine)) {
    // Nothing overlaps, since nothing may be written before the last kernel has succeeded.
    const auto columns = static_cast<double>(std::min(task.call.a.rows, task.call.a.cols));
    return latency + std::max(transfer, (up + down) / rates.link) + compute + columns * pace.column_seconds +
           2 * kGpuLatency;
  }
  return latency + std::max(transfer, compute) + kUnhidden * std::min(transfer, compute);
}

}  // namespace gpublas::route
