#include "gpu/engine/fresh_output.h"

#include "gpu/plan/layout.h"
#include "os/machine.h"

namespace gpublas::gpu {
namespace {

constexpr Index kPiece = os::kHugePage;

bool is_fresh(const Task& task) {
  const Matrix& c = task.call.c;
  const bool dense = c.ld >= c.rows && (c.ld - c.rows) * c.element_size < os::kPage;
  return task.where[Role::c].memory == Memory::pageable && task.count == 1 && !loads_output(task.call) && dense &&
         c.bytes() >= 2 * kPiece && os::is_untouched(c.address(c.rows / 2, c.cols / 2));
}

}  // namespace

FreshOutput::FreshOutput(const Task& task, WorkerPool& pool)
    : pool_(pool), output_(task.call.c), band_(task.call.band(Role::c)), is_triangle_(task.call.is_triangle(Role::c)) {
  if (!is_fresh(task)) return;
  waiting_ = output_.extent();
  if (!is_triangle_) os::prefer_huge_pages(waiting_.begin, waiting_.end);
}

void FreshOutput::keep_ahead() {
  while (waiting_.size() > 0 && pending() < pool_.workers() / 3) hand_out();
}

void FreshOutput::advance() {
  if (waiting_.size() > 0 && !pool_.has_backlog()) hand_out();
}

void FreshOutput::hand_out() {
  pool_.submit_piece(*this, waiting_.begin);
  waiting_.begin = end_of_piece(waiting_.begin);
}

// Two threads that fault on one huge page each clear a whole one.
Index FreshOutput::end_of_piece(Index first_address) const {
  return std::min(round_up(first_address + 1, kPiece), output_.extent().end);
}

// Only pages that hold some of the output are asked for, so that the program is left with no more than it would be.
void FreshOutput::run(Index first_address) noexcept {
  const Range piece{first_address, end_of_piece(first_address)};
  if (!is_triangle_) return os::populate(piece.begin, piece.end);
  const Index origin = output_.extent().begin, pitch = output_.ld * output_.element_size;
  for (Index col = (piece.begin - origin) / pitch; origin + col * pitch < piece.end; ++col) {
    const Region column = trim({{0, output_.rows}, {col, col + 1}}, band_);
    const Range written = output_.block(column).extent().within(piece);
    if (written.size() > 0) os::populate(written.begin, written.end);
  }
}

}  // namespace gpublas::gpu
