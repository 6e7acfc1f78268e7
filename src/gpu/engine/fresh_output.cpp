#include "gpu/engine/fresh_output.h"

#include "gpu/plan/layout.h"
#include "os/machine.h"

namespace gpublas::gpu {
namespace {

constexpr Index kPiece = os::kHugePage;

// Every page between its ends must hold some of the output, so that the program is left with no more than it would be.
bool is_fresh(const Task& task) {
  const Matrix& c = task.call.c;
  const bool dense = !task.call.is_triangle(Role::c) && c.ld >= c.rows && (c.ld - c.rows) * c.element_size < os::kPage;
  return task.where[Role::c].memory == Memory::pageable && task.count == 1 && !loads_output(task.call) && dense &&
         c.bytes() >= 2 * kPiece && os::is_untouched(c.address(c.rows / 2, c.cols / 2));
}

}  // namespace

FreshOutput::FreshOutput(const Task& task, WorkerPool& pool) : pool_(pool) {
  if (is_fresh(task)) waiting_ = task.call.c.extent();
  end_ = waiting_.end;
}

void FreshOutput::advance() {
  if (waiting_.size() <= 0 || pool_.has_backlog()) return;
  pool_.submit_piece(*this, waiting_.begin);
  waiting_.begin = end_of_piece(waiting_.begin);
}

// Two threads that fault on one huge page each clear a whole one.
Index FreshOutput::end_of_piece(Index first_address) const {
  return std::min(round_up(first_address + 1, kPiece), end_);
}

void FreshOutput::run(Index first_address) noexcept { os::populate(first_address, end_of_piece(first_address)); }

}  // namespace gpublas::gpu
