// With reuse, a matrix that keeps coming back travels once, and no way of changing it gives a stale result.
#include <cblas.h>
#include <f77lapack.h>
#include <fcntl.h>
#include <linux/io_uring.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <csignal>
#include <numeric>
#include <span>
#include <thread>
#include <utility>
#include <vector>

#include "blas/placed.h"
#include "support/numbers.h"

#include "blas/reuse_rig.h"

namespace {

using namespace reuse;

int open_userfaultfd() {
  const auto file = static_cast<int>(syscall(SYS_userfaultfd, O_CLOEXEC | UFFD_USER_MODE_ONLY));
  constexpr std::uint64_t kAsynchronous = 1 << 13 | 1 << 15;
  uffdio_api api{.api = UFFD_API, .features = kAsynchronous, .ioctls = 0};
  if (ioctl(file, UFFDIO_API, &api) == 0) return file;
  close(file);
  return -1;
}

bool protect_as_the_program(int faults, const Square& a) {
  const uffdio_range all{reinterpret_cast<std::uintptr_t>(a.mapping), a.length};
  uffdio_register registration{.range = all, .mode = UFFDIO_REGISTER_MODE_WP, .ioctls = 0};
  uffdio_writeprotect protection{.range = all, .mode = UFFDIO_WRITEPROTECT_MODE_WP};
  return ioctl(faults, UFFDIO_REGISTER, &registration) == 0 && ioctl(faults, UFFDIO_WRITEPROTECT, &protection) == 0;
}

void move_pages(char* from, char* to, std::size_t length) {
  assert_ptr_equal(mremap(from, length, length, MREMAP_MAYMOVE | MREMAP_FIXED, to), to);
  // Or another thread's stack could take the hole, which a Square maps over as it goes.
  assert_ptr_equal(mmap(from, length, PROT_NONE, kAnonymous | MAP_NORESERVE | MAP_FIXED, -1, 0), from);
}

bool is_protected(const float* element) {
  constexpr int kProtectedBit = 57;
  std::uint64_t entry = 0;
  const int file = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
  const auto place = static_cast<off_t>(reinterpret_cast<std::uintptr_t>(element) / kPage * sizeof entry);
  assert_int_equal(pread(file, &entry, sizeof entry, place), sizeof entry);
  close(file);
  return (entry >> kProtectedBit & 1) != 0;
}

// One element differs from those of `a`.
struct Twin : Square {
  Twin(const Square& a, const float* element) {
    std::copy_n(a.data(), elements(), data());
    ++data()[element - a.data()];
  }
};

// Most touch one element or page, so that the quick look at a sample does not notice. Some change nothing.
using Change = void (*)(const Square& a, float* element);
constexpr std::array<Change, 28> kChanges{
    [](const Square&, float* element) { ++*element; },
    [](const Square& a, float*) { ++a.data()[1]; },
    [](const Square& a, float*) { ++a.data()[elements() - 1]; },
    [](const Square& a, float*) { a.fill(a.data()[0] + 1); },
    [](const Square&, float* element) { std::thread([=] { ++*element; }).join(); },
    [](const Square& a, float* element) {
      cblas_sgemv(CblasColMajor, CblasNoTrans, 1, 1, 1, a.data(), 1, a.data() + 1, 1, 1, element, 1);
    },
    [](const Square&, float* element) {
      const int zeros = open("/dev/zero", O_RDONLY | O_CLOEXEC);
      assert_int_equal(read(zeros, element, sizeof *element), sizeof *element);
      close(zeros);
    },
    [](const Square&, float* element) {
      const int memory = open("/proc/self/mem", O_WRONLY | O_CLOEXEC);
      const float value = *element + 1;
      assert_int_equal(pwrite(memory, &value, sizeof value, reinterpret_cast<off_t>(element)), sizeof value);
      close(memory);
    },
    [](const Square&, float* element) {
      float value = *element + 1;
      const iovec from{&value, sizeof value}, to{element, sizeof value};
      assert_int_equal(process_vm_writev(getpid(), &from, 1, &to, 1, 0), sizeof value);
    },
    [](const Square&, float* element) {
      // Where the file system allows, a device writes the page.
      std::FILE* stream = std::tmpfile();
      const int file = fileno(stream);
      const std::vector<float> sevens(kPage / sizeof(float), 7);
      assert_int_equal(write(file, sevens.data(), kPage), kPage);
      fcntl(file, F_SETFL, O_DIRECT);
      assert_int_equal(pread(file, page_of(element), kPage, 0), kPage);
      std::fclose(stream);
    },
    [](const Square&, float* element) { madvise(page_of(element), kPage, MADV_DONTNEED); },
    [](const Square&, float* element) {
      constexpr int kInstallGuard = 102, kRemoveGuard = 103;
      madvise(page_of(element), kPage, kInstallGuard);
      madvise(page_of(element), kPage, kRemoveGuard);
    },
    [](const Square& a, float* element) {
      constexpr int kCollapse = 25;
      ++*element;
      madvise(a.mapping, a.length, kCollapse);
    },
    [](const Square& a, float*) {
      // Two pages that are both protected change places.
      const Square aside;
      char *first = a.mapping + kPage, *second = a.mapping + 3 * kPage;
      ++*reinterpret_cast<float*>(first);
      for (int call = 0; call < 2 * kEnoughCalls && travels(a.data()); ++call) continue;
      move_pages(first, aside.mapping, kPage);
      move_pages(second, first, kPage);
      move_pages(aside.mapping, second, kPage);
    },
    [](const Square&, float* element) {
      madvise(page_of(element), kPage, MADV_FREE);
      madvise(page_of(element), kPage, MADV_PAGEOUT);
      // Or the page could go at any later time.
      *static_cast<volatile float*>(element) = *element;
    },
    [](const Square& a, float* element) {
      madvise(a.mapping, a.length, MADV_PAGEOUT);
      ++*element;
      madvise(a.mapping, a.length, MADV_PAGEOUT);
    },
    [](const Square&, float* element) {
      assert_ptr_not_equal(mmap(page_of(element), kPage, kReadWrite, kAnonymous | MAP_FIXED, -1, 0), MAP_FAILED);
    },
    [](const Square& a, float* element) {
      const Twin twin(a, element);
      a.map(kAnonymous);
      std::copy_n(twin.data(), elements(), a.data());
    },
    [](const Square& a, float* element) {
      const Twin twin(a, element);
      assert_true(comes_to_stay(twin.data()));
      move_pages(twin.mapping, a.mapping, a.length);
      // A new watch on the same mapping must not make the moved pages look like the old ones.
      for (int call = 0; call < kEnoughCalls; ++call) travels(a.data() + 1, order(), order() - 1);
    },
    [](const Square& a, float* element) {
      const Twin twin(a, element);
      move_pages(twin.mapping, a.mapping, a.length);
      const int faults = open_userfaultfd();
      assert_true(protect_as_the_program(faults, a));
      travels(a.data());
      close(faults);
    },
    [](const Square& a, float* element) {
      mprotect(a.mapping, a.length, PROT_READ);
      travels(a.data());
      mprotect(a.mapping, a.length, kReadWrite);
      ++*element;
    },
    [](const Square&, float* element) {
      if (fork() == 0) _exit(++*element > 0 ? 0 : 1);
      wait(nullptr);
    },
    [](const Square&, float* element) {
      if (fork() == 0) _exit(0);
      ++*element;
      wait(nullptr);
    },
    [](const Square& a, float* element) {
      gpublas_promise_unchanged(a.data(), bytes());
      travels(a.data());
      gpublas_release_promise(a.data());
      ++*element;
    },
    [](const Square&, float* element) {
      gpublas_release_gpu_memory();
      ++*element;
    },
    [](const Square&, float* element) {
      // As another rank of an MPI job would. Where Yama forbids that, nothing changes.
      float value = *element + 1;
      const iovec from{&value, sizeof value}, to{element, sizeof value};
      if (fork() == 0) _exit(process_vm_writev(getppid(), &from, 1, &to, 1, 0) > 0 ? 0 : 1);
      wait(nullptr);
    },
    [](const Square&, float* element) {
      std::array<int, 2> ends{};
      assert_int_equal(pipe2(ends.data(), O_CLOEXEC), 0);
      const float value = *element + 1;
      assert_int_equal(write(ends[1], &value, sizeof value), sizeof value);
      const iovec to{element, sizeof value};
      assert_int_equal(vmsplice(ends[0], &to, 1, 0), sizeof value);
      for (const int end : ends) close(end);
    },
    [](const Square& a, float* element) {
      madvise(a.mapping, a.length, MADV_MERGEABLE);
      travels(a.data());
      madvise(a.mapping, a.length, MADV_UNMERGEABLE);
      ++*element;
    },
};

void no_change_gives_a_stale_result() {
  support::Random random(3);
  for (std::size_t trial = 0; trial < 3 * kChanges.size(); ++trial) {
    const Square a;
    a.map(kAnonymous);
    if (trial % 2 == 0) madvise(a.mapping, a.length, MADV_HUGEPAGE);
    a.fill(1);
    assert_true(comes_to_stay(a.data()));
    for (std::size_t step = 0; step < 3; ++step) {
      const int change = step == 0 ? static_cast<int>(trial % kChanges.size())
                                   : random.between(0, static_cast<int>(kChanges.size()) - 1);
      kChanges[change](a, a.data() + random.between(2, static_cast<int>(elements()) - 1));
      const int first = random.between(0, order() / 3);
      travels(a.data() + first + static_cast<std::size_t>(first) * order(), order() - first, order() - first);
      travels(a.data());
    }
  }
}

void blocks_and_other_routines_use_the_copy() {
  const Square a;
  const int n = order(), one = 1;
  std::fill_n(a.data(), elements(), 0);
  for (int i = 0; i < n; ++i) a.data()[i + static_cast<std::size_t>(i) * n] = 2;
  assert_true(comes_to_stay(a.data()));
  assert_false(travels(a.data() + n + 1, n - 1, n - 2));

  std::vector<float> x(n, 32), y(n);
  std::vector<int> pivots(n);
  std::iota(pivots.begin(), pivots.end(), 1);
  int info = 0;
  const auto before = gpublas_counter(GPUBLAS_BYTES_UPLOADED);
  cblas_sgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, 1, n, 1, a.data(), n, x.data(), n, 0, y.data(), n);
  cblas_strsv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, n, a.data(), n, y.data(), 1);
  sgetrs_("N", &n, &one, a.data(), &n, pivots.data(), y.data(), &n, &info);
  spotrs_("U", &n, &one, a.data(), &n, y.data(), &n, &info);
  assert_true(y == std::vector<float>(n, 4) && gpublas_counter(GPUBLAS_BYTES_UPLOADED) - before < bytes() / 3);
  a.data()[n + 1] = 4;
  sgetrs_("N", &n, &one, a.data(), &n, pivots.data(), y.data(), &n, &info);
  assert_true(y[0] == 2 && y[1] == 1);
}

void blocks_that_interleave_share_a_copy() {
  const Square a;
  const int half = order() / 2;
  bool any_travels = true;
  for (int call = 0; call < kEnoughCalls; ++call) {
    any_travels = travels(a.data(), half);
    any_travels |= travels(a.data() + half, half);
  }
  assert_false(any_travels);
}

void a_watched_mapping_can_be_moved_and_resized() {
  const Square a, elsewhere;
  assert_true(comes_to_stay(a.data()));
  move_pages(a.mapping, elsewhere.mapping, a.length);
  travels(elsewhere.data());

  auto* block = static_cast<float*>(std::malloc(bytes()));
  std::fill_n(block, elements(), 1);
  assert_true(comes_to_stay(block));
  for (const std::size_t size : {3 * bytes(), bytes()}) {
    block = static_cast<float*>(std::realloc(block, size));  // NOLINT(bugprone-suspicious-realloc-usage)
    ++block[elements() / 2 + 1];
    travels(block);
  }
  std::free(block);
}

void only_private_ordinary_memory_is_watched() {
  const int file = memfd_create("matrix", MFD_CLOEXEC);
  assert_int_equal(ftruncate(file, static_cast<off_t>(2 * bytes())), 0);
  assert_false(comes_to_stay(Square(MAP_SHARED | MAP_ANONYMOUS).data()));
  assert_false(comes_to_stay(Square(MAP_SHARED, file).data()) || comes_to_stay(Square(MAP_PRIVATE, file).data()));
  close(file);
}

// It starts CUDA in the process.
void pinned_memory_is_not_watched() {
  std::vector<float> ones(elements(), 1);
  assert_false(comes_to_stay(suite::Placed(ones, suite::Memory::pinned).data<float>()));
}

void a_process_with_pinned_pages_is_not_watched() {
  const Square a;
  assert_true(comes_to_stay(a.data()));
  io_uring_params options{};
  const auto ring = static_cast<int>(syscall(SYS_io_uring_setup, 1, &options));
  const iovec buffer{a.mapping + kPage, kPage};
  if (syscall(SYS_io_uring_register, ring, IORING_REGISTER_BUFFERS, &buffer, 1) != 0) skip();
  assert_false(comes_to_stay(a.data()) || comes_to_stay(Square().data()));
  syscall(SYS_io_uring_register, ring, IORING_UNREGISTER_BUFFERS, nullptr, 0);
  close(ring);
}

void the_programs_userfaultfd_comes_first() {
  const Square a, b;
  assert_true(comes_to_stay(a.data()));
  // It has inherited our file.
  const pid_t worker = fork();
  if (worker == 0) _exit(std::raise(SIGSTOP));
  assert_int_equal(waitpid(worker, nullptr, WUNTRACED), worker);
  gpublas_release_gpu_memory();
  const int faults = open_userfaultfd();
  const bool is_the_programs = protect_as_the_program(faults, a);
  kill(worker, SIGKILL);
  waitpid(worker, nullptr, 0);
  assert_false(comes_to_stay(b.data()));
  assert_true(is_the_programs && protect_as_the_program(faults, b));
  close(faults);
}

// The sample does not show these changes.
void an_array_that_keeps_changing_is_soon_left_alone() {
  for (const std::size_t element : {std::size_t{1}, elements() / 2 + 1, elements() - 2}) {
    for (const int period : {1, 6}) {
      const Square a;
      int with_copy = 0;
      for (int call = 0; call < 100; ++call) {
        if (call % period == 0) ++a.data()[element];
        travels(a.data());
        with_copy += is_protected(a.data() + elements() / 4) ? 1 : 0;
      }
      assert_in_range(with_copy, 0, 2 * period);
    }
  }
}

void an_array_with_a_new_row_column_or_diagonal_at_each_call_is_never_watched() {
  const int n = order();
  for (const auto& [first, step] : {std::pair(7, n), std::pair(7 * n, 1), std::pair(0, n + 1)}) {
    const Square a;
    for (int call = 0; call < kEnoughCalls; ++call) {
      for (int i = 0; i < n; ++i) ++a.data()[first + static_cast<std::size_t>(i) * step];
      assert_true(travels(a.data()) && !is_protected(a.data() + elements() / 4));
    }
  }
}

void a_write_between_calls_lifts_the_protection_from_the_rest() {
  const Square a;
  assert_true(comes_to_stay(a.data()) && is_protected(a.data() + elements() / 4));
  ++a.data()[elements() / 2];
  for (int waits = 0; waits < 3000 && is_protected(a.data() + elements() / 4); ++waits) usleep(1000);
  assert_false(is_protected(a.data() + elements() / 4));
}

// Each thread goes through all the blocks, as a search for nearest neighbours does. Their ends are inside pages.
void a_crowd_shares_one_copy_of_blocks_that_take_turns() {
  constexpr int kThreads = 4, kBlocks = 12;
  const int cols = order() / 2;
  const std::size_t block = static_cast<std::size_t>(order()) * cols;
  const Square squares(kAnonymous, -1, kBlocks / 2);
  const std::span array(squares.data(), kBlocks * block);
  std::ranges::fill(array, 1);
  const auto blocks_sent_in = [&](int turns) {
    const auto before = gpublas_counter(GPUBLAS_BYTES_UPLOADED);
    std::atomic<bool> are_right = true;
    std::vector<std::jthread> crowd(kThreads);
    for (std::jthread& thread : crowd) {
      thread = std::jthread([&] {
        for (int call = 0; call < turns * kBlocks; ++call) {
          if (!has_right_sums(&array[call % kBlocks * block], order(), cols)) are_right = false;
        }
      });
    }
    crowd.clear();
    assert_true(are_right);
    const std::size_t vectors = static_cast<std::size_t>(kThreads * turns * kBlocks) * order();
    return ((gpublas_counter(GPUBLAS_BYTES_UPLOADED) - before) / sizeof(float) - vectors) / block;
  };
  support::Random random(7);
  for (int round = 0; round < 4; ++round) {
    for (int turns = 0; turns < 100 && blocks_sent_in(1) > 1; ++turns) continue;
    // A second GPU may yet need them once, and gets the vectors too.
    assert_in_range(blocks_sent_in(6), 0, 2 * kBlocks);
    ++array[round == 0 ? 0 : round == 1 ? array.size() - 1 : random.between(0, static_cast<int>(array.size()) - 1)];
    assert_true(blocks_sent_in(1) > 1);
  }
}

void blocks_that_come_in_order_are_sent_once_each() {
  constexpr int kBlocks = 12, kUses = 8;
  const int cols = order() / 2;
  const std::size_t block = static_cast<std::size_t>(order()) * cols;
  gpublas_release_gpu_memory();
  const Square squares(kAnonymous, -1, kBlocks / 2);
  float* array = squares.data();
  std::fill_n(array, kBlocks * block, 2);
  int sent = 0;
  for (int call = 0; call < kBlocks * kUses; ++call)
    sent += travels(&array[call / kUses * block], order(), cols) ? 1 : 0;
  // The first of each copy must recur.
  assert_in_range(sent, kBlocks, kBlocks + 4 * 3);
}

// Only the elements that a call has read count as sent.
void the_rest_of_a_matrix_is_sent_when_it_is_read() {
  const Square a;
  const int n = order();
  for (int call = 0; call < kEnoughCalls && travels(a.data(), n / 2, n); ++call) continue;
  assert_true(!travels(a.data() + 1, n / 2 - 1, n - 1) && travels(a.data() + 1, n / 2, n - 1));
  assert_false(travels(a.data() + 1, n / 2, n - 1));
}

// A call that counts on a copy is priced without its upload, so it must not go on finding its input missing.
void a_window_that_slides_over_a_copy_is_not_taken_for_part_of_it() {
  const int n = order();
  const Square squares(kAnonymous, -1, 2);
  const float* array = squares.data();
  const auto has_both = [&] {
    const bool has_first = !travels(array);
    return !travels(array + elements()) && has_first;
  };
  for (int turn = 0; turn < kEnoughCalls && !has_both();) ++turn;
  assert_true(has_both());
  for (int col = 1; col < 6; ++col) {
    const float* window = array + static_cast<std::size_t>(col) * n;
    assert_true(travels(window) && travels(window));
  }
  assert_true(has_both() && comes_to_stay(array + n));
}

void the_program_may_close_our_files_and_use_their_numbers() {
  const Square a;
  gpublas_release_gpu_memory();
  const int first = dup(STDERR_FILENO);
  close(first);
  assert_true(comes_to_stay(a.data()));
  std::array<int, 2> ours{first, first + 1};
  for (const int number : ours) assert_int_equal(dup2(STDERR_FILENO, number), number);
  ++a.data()[elements() / 2 + 1];
  assert_true(travels(a.data()) && comes_to_stay(Square().data()));
  gpublas_release_gpu_memory();
  for (const int number : ours) assert_int_equal(close(number), 0);
}

// The cap holds three and a half of them.
void copies_give_way() {
  const Square a, b, c;
  assert_true(comes_to_stay(a.data()) && comes_to_stay(b.data()));
  const int n = order();
  const auto on_gpu = gpublas_counter(GPUBLAS_GPU_CALLS);
  for (int i = 0; i < n; ++i) c.data()[i + static_cast<std::size_t>(i) * n] = 9;
  std::vector<float> product(elements()), other(elements(), 1);
  cblas_sgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, c.data(), n, other.data(), n, 0, product.data(),
              n);
  assert_true(product[0] == static_cast<float>(n + 8) && gpublas_counter(GPUBLAS_GPU_CALLS) == on_gpu + 1);
  assert_true(travels(a.data()) && gpublas_counter(GPUBLAS_DEVICE_BYTES) <= bytes() * 7 / 2);
}

// This solver overwrites its matrix. On the simulated device, its memory and a copy together exceed the cap.
void a_copy_gives_way_to_the_call_that_holds_it() {
  gpublas_release_gpu_memory();
  const Square a;
  const int n = order(), one = 1;
  a.fill(0);
  for (int i = 0; i < n; ++i) a.data()[i + static_cast<std::size_t>(i) * n] = 2;
  std::vector<int> pivots(n);
  std::iota(pivots.begin(), pivots.end(), 1);
  for (int call = 0; call < 8; ++call) {
    const auto on_gpu = gpublas_counter(GPUBLAS_GPU_CALLS);
    std::vector<float> x(n, 6);
    int info = 0;
    ssytrs_("L", &n, &one, a.data(), &n, pivots.data(), x.data(), &n, &info);
    assert_true(x == std::vector<float>(n, 3));
    assert_int_equal(gpublas_counter(GPUBLAS_GPU_CALLS), on_gpu + 1);
  }
}

void it_can_be_switched_off() {
  const Square a;
  assert_true(comes_to_stay(a.data()));
  gpublas_set_reuse(GPUBLAS_REUSE_OFF);
  assert_false(comes_to_stay(a.data()));
  gpublas_set_reuse(GPUBLAS_REUSE_ON);
  assert_true(comes_to_stay(a.data()));
}

}  // namespace

int main(int argc, char** argv) {
  const char* cap = std::getenv("GPUBLAS_GPU_MEMORY");
  const bool is_capped = cap != nullptr && *cap != '\0';
  if (!suite::begin(argc, argv, suite::is_set("GPUBLAS_REUSE"))) return kSkipped;
  if (close(open_userfaultfd()) != 0 || (!suite::is_set("GPUBLAS_REUSE") && prctl(PR_GET_SECCOMP) != 0)) {
    std::puts("skipped: this system cannot watch pages");
    return kSkipped;
  }
  const CMUnitTest tests[] = {
      TEST(no_change_gives_a_stale_result),
      TEST(blocks_and_other_routines_use_the_copy),
      TEST(blocks_that_interleave_share_a_copy),
      TEST(a_watched_mapping_can_be_moved_and_resized),
      TEST(only_private_ordinary_memory_is_watched),
      TEST(a_process_with_pinned_pages_is_not_watched),
      TEST(the_programs_userfaultfd_comes_first),
      TEST(an_array_that_keeps_changing_is_soon_left_alone),
      TEST(an_array_with_a_new_row_column_or_diagonal_at_each_call_is_never_watched),
      TEST(a_write_between_calls_lifts_the_protection_from_the_rest),
      TEST(a_crowd_shares_one_copy_of_blocks_that_take_turns),
      TEST(blocks_that_come_in_order_are_sent_once_each),
      TEST(the_rest_of_a_matrix_is_sent_when_it_is_read),
      TEST(a_window_that_slides_over_a_copy_is_not_taken_for_part_of_it),
      TEST(the_program_may_close_our_files_and_use_their_numbers),
      TEST(it_can_be_switched_off),
      TEST(pinned_memory_is_not_watched),
      TEST(suite::the_executor_ran),
  };
  const CMUnitTest capped[] = {TEST(copies_give_way), TEST(a_copy_gives_way_to_the_call_that_holds_it)};
  if (is_capped) return cmocka_run_group_tests(capped, nullptr, nullptr);
  const int failures = suite::is_set("GPUBLAS_REUSE") ? 0 : run_tests_of_auto();
  return failures + cmocka_run_group_tests(tests, nullptr, nullptr);
}
