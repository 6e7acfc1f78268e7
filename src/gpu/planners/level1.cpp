// Vectors stream through the device in segments.
#include <algorithm>
#include <cmath>

#include "gpu/planners/planner.h"

namespace gpublas::gpu {
namespace {

constexpr Index kSlots = 3;

Index segment_length(const Call& call, const Resources& resources) {
  const Index size = call.a.element_size;
  const auto footprint = [&](Index length) {
    return kSlots * (2 * Plan::footprint(1, length, size) + Plan::footprint(1, 1, sizeof(Index)));
  };
  Index length = std::min(call.a.cols, resources.grain.chunk_bytes / size);
  while (length > 0 && footprint(length) > resources.memory) length /= 2;
  return length;
}

// Partial results are combined in order and in a wider type, so ties go to the first and squares do not overflow.
template <class T>
void combine(const Call& call, const Matrix& partials, Index length) {
  if (call.routine == Routine::iamax) {
    const auto magnitude = [&](Index i) { return std::abs(call.a.at<T>(0, i)); };
    Index best = 0;
    for (Index i = 0; i < partials.cols; ++i) {
      // With NaN in a segment, cuBLAS's answer is unspecified, and must not lead outside the vector.
      const Index within = std::clamp<Index>(partials.at<Index>(0, i), 1, std::min(length, call.a.cols - i * length));
      const Index candidate = i * length + within - 1;
      if (magnitude(candidate) > magnitude(best)) best = candidate;
    }
    call.c.at<Index>(0, 0) = best + 1;
    return;
  }
  const bool squares = call.routine == Routine::nrm2;
  Wider<T> sum = 0;
  for (Index i = 0; i < partials.cols; ++i) {
    const Wider<T> partial = partials.at<T>(0, i);
    sum += squares ? partial * partial : partial;
  }
  call.c.at<T>(0, 0) = static_cast<T>(squares ? std::sqrt(sum) : sum);
}

}  // namespace

std::optional<Plan> plan_level1(const Call& call, const Resources& resources, std::vector<std::byte>& partials) {
  const Index length = segment_length(call, resources);
  if (length == 0) return std::nullopt;
  const Index segments = ceil_div(call.a.cols, length);
  Matrix output = call.c;
  if (call.is_reduction()) {
    partials.resize(static_cast<std::size_t>(segments * output.element_size));
    output = {partials.data(), 1, segments, 1, output.element_size};
  }

  Plan plan(output, call.precision, Scalar());
  Slots vectors(plan, 2 * kSlots, 1, length, call.a.element_size);
  Slots results(plan, kSlots, 1, 1, output.element_size);
  for (Index i = 0; i < segments; ++i) {
    const Region segment{{0, 1}, {i * length, std::min((i + 1) * length, call.a.cols)}};
    const auto send = [&](const Matrix& vector) {
      if (vector.cols == 0) return Tile();
      const Tile tile = vectors.next(1, segment.cols.size());
      plan.upload(vector.block(segment), tile);
      return tile;
    };
    const Tile a = send(call.a);
    const Tile b = send(call.b);
    const Tile c = call.is_reduction() ? results.next(1, 1) : send(call.c);
    plan.launch(Queue::compute, call, a, b, c);
    plan.download(c, call.is_reduction() ? Region{{0, 1}, {i, i + 1}} : segment);
  }
  return plan;
}

void combine_partials(const Call& call, const Plan& plan) {
  combine<float>(call, plan.output(), plan.uploads().front().host.cols);
}

}  // namespace gpublas::gpu
