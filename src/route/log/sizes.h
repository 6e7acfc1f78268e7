// The sizes by which the log describes a call.
#pragma once

#include <array>
#include <span>
#include <string_view>

#include "core/call.h"
#include "core/solver_call.h"

namespace gpublas::route {

struct Size {
  std::string_view name;
  Index value;
};

class Sizes {
 public:
  static constexpr std::size_t kMost = 4;

  Sizes() = default;

  explicit Sizes(const Call& call) {
    const bool is_output = level(call.routine) == 3 || call.traits_of(Role::c).is_matrix;
    const Matrix& shown = is_output ? call.c : call.a;
    if (level(call.routine) > 1) add("m", shown.rows);
    add("n", shown.cols);
    if (level(call.routine) == 3) add("k", call.depth());
  }

  explicit Sizes(const SolverCall& call) {
    for (int position = 0; const Parameter& parameter : call.parameters()) {
      if (parameter.kind == Parameter::Kind::size) add(parameter.name, call.integer(position));
      ++position;
    }
  }

  // With values of zero.
  static Sizes named_for(Routine routine) {
    return is_lapack(routine) ? Sizes(SolverCall{routine}) : Sizes(Call{.routine = routine});
  }

  [[nodiscard]] std::span<const Size> all() const { return std::span(sizes_).first(count_); }

 private:
  void add(std::string_view name, Index value) {
    if (count_ < kMost) sizes_[count_++] = {name, value};
  }

  std::array<Size, kMost> sizes_{};
  std::size_t count_ = 0;
};

}  // namespace gpublas::route
