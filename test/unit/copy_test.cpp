// The copies through pinned memory, whose paths depend on length, alignment and the number of columns; and the paging
// in of a new output.
#include "gpu/engine/copy.h"

#include <sys/mman.h>
#include <unistd.h>

#include <fstream>
#include <memory>
#include <vector>

#include "gpu/engine/fresh_output.h"
#include "gpu/exceptions/non_finite.h"
#include "os/machine.h"
#include "route/on_cpu.h"
#include "unit/shapes.h"

#include "support/cmocka.h"

namespace copy_test {
namespace {

using namespace gpublas;

void any_block_is_copied_or_added_and_nothing_else() {
  support::Random random(1);
  for (int trial = 0; trial < 3000; ++trial) {
    const Index rows = random.between(1, random.one_of({5, 100, 3000})), cols = random.between(1, 11);
    const auto place = [&](std::vector<float>& values) {
      const Index first = random.between(0, 16), ld = rows + random.one_of({0, 0, 1, 21});
      values.resize(first + ld * cols + 16);
      for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>((i * 7 + first) % 1001);
      return Matrix::of(values.data() + first, rows, cols, ld);
    };
    std::vector<float> source, target;
    const Matrix from = place(source), to = place(target);
    const float keep = random.one_of({0.0F, 2.0F});
    std::vector<float> expected = target;
    float* corner = expected.data() + (&to.at<float>(0, 0) - target.data());
    for (Index col = 0; col < cols; ++col) {
      for (Index row = 0; row < rows; ++row)
        corner[row + col * to.ld] = from.at<float>(row, col) + keep * to.at<float>(row, col);
    }
    gpu::copy_block(from, to, {}, {Precision::s, Scalar(keep)});
    assert_true(target == expected);
  }
}

template <class T>
void any_special_number_is_found() {
  using Limits = std::numeric_limits<T>;
  support::Random random(2);
  for (int trial = 0; trial < 2000; ++trial) {
    std::vector<T> values(random.between(1, 700), random.one_of({T(0), Limits::max(), -Limits::max()}));
    const auto size = std::ssize(values);
    const Matrix matrix = Matrix::of(values.data(), size, 1, size);
    assert_int_equal(gpu::specials_in(matrix, {}, kPrecisionOf<T>), 0);
    const auto [special, kind] =
        random.one_of({std::pair(-Limits::infinity(), gpu::kInfinity), std::pair(Limits::quiet_NaN(), gpu::kQuietNan),
                       std::pair(Limits::signaling_NaN(), gpu::kSignallingNan)});
    values[random.between(0, static_cast<int>(size) - 1)] = special;
    assert_int_equal(gpu::specials_in(matrix, {}, kPrecisionOf<T>), kind);
    std::vector<T> target(size + 16);
    const Matrix copy = Matrix::of(&target[random.between(0, 16)], size, 1, size);
    assert_false(gpu::copy_block(matrix, copy, {}, {.precision = kPrecisionOf<T>, .tests_numbers = true}));
  }
}

// Whether all of a new output has pages once FreshOutput has done its work. Nothing else may have got any.
bool is_paged_in(const char* name, bool used_before = false) {
  gpu::Task task{unit::shape(name)};
  Matrix& c = task.call.c;
  const std::size_t bytes = c.ld * c.cols * c.element_size;
  c.point_at(mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  madvise(c.data, bytes, MADV_NOHUGEPAGE);
  c.at<float>(0, 0) = 3;
  if (used_before) c.at<float>(c.rows / 2, c.cols / 2) = 1;
  WorkerPool pool(3);
  for (gpu::FreshOutput fresh(task, pool); !fresh.has_reached(c);)
    task.call.is_triangle(Role::c) ? fresh.advance() : fresh.keep_ahead();

  std::vector<bool> holds_output(ceil_div(c.extent().size(), os::kPage));
  for (Index col = 0; col < c.cols; ++col) {
    const Range rows = trim({{0, c.rows}, {col, col + 1}}, task.call.band(Role::c)).rows;
    for (Index row = rows.begin; row < rows.end; ++row) holds_output[(c.address(row, col) - c.data) / os::kPage] = true;
  }
  bool paged_in = true;
  for (Index page = 0; page < std::ssize(holds_output); ++page) {
    const bool untouched = os::is_untouched(c.data + page * os::kPage);
    paged_in = paged_in && !(holds_output[page] && untouched);
    assert_true(holds_output[page] || untouched || getpagesize() != os::kPage);
  }
  assert_true(c.at<float>(0, 0) == 3);
  munmap(c.data, bytes);
  return paged_in;
}

void only_the_pages_of_a_new_output_are_paged_in() {
  void* page = mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  unsigned char present = 0;
  madvise(page, 1, MADV_POPULATE_WRITE);
  mincore(page, 1, &present);
  if (present == 0) skip();  // before Linux 5.14, and under emulation
  assert_true(is_paged_in("sgemm:2000") && is_paged_in("sgemm:2000:beta=1:pad=8"));
  assert_true(is_paged_in("ssyrk:3001") && is_paged_in("ssyr2k:3001:upper:pad=8"));
  assert_false(is_paged_in("sgemm:2000", true) || is_paged_in("sgemm:2000:pad=2000"));
}

// Whether the mapping that begins at this page prefers huge pages.
bool prefers_huge_pages(std::uintptr_t page) {
  std::ifstream maps("/proc/self/smaps");
  bool is_found = false;
  for (std::string line; std::getline(maps, line);) {
    is_found = is_found || std::strtoull(line.c_str(), nullptr, 16) == page;
    if (is_found && line.starts_with("VmFlags:")) return line.find(" hg") != std::string::npos;
  }
  return false;
}

// Sanitizers have a malloc of their own, and an emulator drops the advice.
void skip_unless_advice_shows(std::uintptr_t block) {
  void* other = mmap(nullptr, os::kHugePage, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(other, os::kHugePage, MADV_HUGEPAGE);
  const bool can_tell = block % os::kPage == 16 && prefers_huge_pages(reinterpret_cast<std::uintptr_t>(other));
  munmap(other, os::kHugePage);
  if (!can_tell) skip();
}

void only_a_whole_block_from_malloc_gets_huge_pages() {
  constexpr std::size_t kBytes = 80 << 20;
  static const auto kBlock = std::make_unique_for_overwrite<std::array<char, kBytes>>();
  const auto begin = reinterpret_cast<std::uintptr_t>(kBlock.get());
  skip_unless_advice_shows(begin);
  os::prefer_huge_pages(begin, begin + kBytes / 2);
  os::prefer_huge_pages(begin + os::kPage, begin + kBytes);
  assert_false(prefers_huge_pages(begin - 16) || prefers_huge_pages(begin - 16 + os::kPage));
  os::prefer_huge_pages(begin, begin + kBytes);
  assert_true(prefers_huge_pages(begin - 16));
}

void so_does_one_that_a_transposition_will_mostly_fill() {
  constexpr Index kCols = 1024, kRows = 10 << 10;
  static const auto kBlock = std::make_unique_for_overwrite<std::array<double, kRows * kCols>>();
  const auto begin = reinterpret_cast<std::uintptr_t>(kBlock.get());
  skip_unless_advice_shows(begin);
  const auto advises_at_first_of = [&](Index rows) {
    const std::vector<double> matrix(rows * kCols, static_cast<double>(rows));
    route::run_on_cpu(Call{.routine = Routine::copy,
                           .precision = Precision::d,
                           .a = Matrix::of(matrix.data(), 1, kCols, rows),
                           .c = Matrix::of(kBlock->data(), 1, kCols, 1)});
    assert_true((*kBlock)[kCols - 1] == matrix[0]);
    return prefers_huge_pages(begin - 16);
  };
  assert_false(advises_at_first_of(kRows / 10));
  assert_false(advises_at_first_of(kRows + 8));
  assert_true(advises_at_first_of(kRows / 3));
}

}  // namespace

int run_all() {
  const CMUnitTest tests[] = {
      TEST(any_block_is_copied_or_added_and_nothing_else),
      TEST(any_special_number_is_found<float>),
      TEST(any_special_number_is_found<double>),
      TEST(only_the_pages_of_a_new_output_are_paged_in),
      TEST(only_a_whole_block_from_malloc_gets_huge_pages),
      TEST(so_does_one_that_a_transposition_will_mostly_fill),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}

}  // namespace copy_test
