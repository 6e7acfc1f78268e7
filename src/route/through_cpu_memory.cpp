#include "route/through_cpu_memory.h"

#include <cstdlib>
#include <optional>
#include <vector>

#include "core/message.h"
#include "gpu/device.h"

namespace gpublas::route {
namespace {

class CpuCopy {
 public:
  explicit CpuCopy(const Matrix& stored) : original_(stored), copy_(original_), bytes_(copy_.bytes()) {
    copy_.data = bytes_.data();
    copy_.ld = copy_.rows;
    gpu::copy_now(original_, copy_, original_.data);
  }

  [[nodiscard]] Matrix in_place_of(Matrix operand) const {
    operand.data = copy_.address(0, operand.ld < 0 ? copy_.cols - 1 : 0);
    operand.ld = operand.ld < 0 ? -1 : operand.ld == 0 ? 0 : copy_.ld;
    return operand;
  }

  void write_back(Band band) const {
    for_each_step({0, copy_.cols}, band.surrounds(copy_.whole()) ? copy_.cols : 1, [&](Range cols) {
      const Region part = trim({{0, copy_.rows}, cols}, band);
      gpu::copy_now(copy_.block(part), original_.block(part), original_.data);
    });
  }

 private:
  Matrix original_, copy_;
  std::vector<std::byte> bytes_;
};

void report_unreachable(const CallHead& call, const std::exception& error) {
  print_line("%s: an operand in GPU memory could not be copied (%s); the output is undefined",
             routine_name(call.routine, call.precision), error.what());
}

}  // namespace

Matrix stored_part(const Call& call, Role role) {
  Matrix part = call[role];
  const Storage kind = call.traits_of(role).storage;
  if (kind == Storage::packed) {
    const Index elements = part.cols * (part.cols + 1) / 2;
    return {part.data, elements, 1, elements, part.element_size};
  }
  if (kind == Storage::band) part.rows = call.below + (call.is_triangle(role) ? 0 : call.above) + 1;
  if (part.ld < 0) part.data = part.address(0, part.cols - 1);
  if (part.ld == 0) part.cols = 1;
  part.ld = std::abs(part.ld);
  return part;
}

void through_cpu_memory(const gpu::Task& task, gpu::Fallback compute) {
  const Call& original = task.call;
  if (!task.has(gpu::Memory::device)) return compute(original);
  try {
    Call call = original;
    gpu::PerRole<std::optional<CpuCopy>> copies;
    for (const Role role : kRoles) {
      if (task.where[role].memory != gpu::Memory::device) continue;
      const CpuCopy& copy = copies[role].emplace(stored_part(original, role));
      for (const Role same : kRoles) {
        if (same == role || (!original.has_array(same) && original[same].data == original[role].data))
          call[same] = copy.in_place_of(original[same]);
      }
    }
    compute(call);
    for (const Role role : kRoles) {
      if (const std::optional<CpuCopy>& copy = copies[role]; copy && call.writes(role))
        copy->write_back(storage(call.routine) == Storage::full ? call.band(role) : Band());
    }
  } catch (const std::exception& error) {
    report_unreachable(original.head(), error);
  }
}

void through_cpu_memory(const solvers::Task& task, void (*compute)(const SolverCall&)) {
  if (!task.has(gpu::Memory::device)) return compute(task.call);
  try {
    SolverCall call = task.call;
    std::vector<std::pair<Operand, CpuCopy>> copies;
    for (const Operand& operand : task.facts.operands) {
      if (operand.matrix.bytes() == 0 || gpu::locate(operand.matrix.data).memory != gpu::Memory::device) continue;
      const CpuCopy& copy = copies.emplace_back(operand, CpuCopy(operand.matrix)).second;
      call.relocate(operand, copy.in_place_of(operand.matrix));
    }
    compute(call);
    for (const auto& [operand, copy] : copies) {
      if (operand.is_written()) copy.write_back(operand.written);
    }
  } catch (const std::exception& error) {
    report_unreachable(task.call.head(), error);
  }
}

}  // namespace gpublas::route
