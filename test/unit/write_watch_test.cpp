// What the system's watch must see in arrays that are too large for the simulated device.
#include "os/write_watch.h"

#include <sys/mman.h>

#include <cstring>

#include "os/machine.h"

#include "support/cmocka.h"

namespace write_watch_test {
namespace {

using namespace gpublas;

// Their page table goes with them.
void dropped_or_unmapped_huge_pages_are_noticed() {
  if (os::WriteWatch::system_obstacle(os::Pins::counted) != nullptr) skip();
  constexpr std::size_t kPart = os::kHugePage, kBytes = 6 * kPart;
  for (const int advice : {MADV_HUGEPAGE, MADV_NOHUGEPAGE}) {
    auto* mapping =
        static_cast<char*>(mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    char* first = mapping + kPart - reinterpret_cast<std::uintptr_t>(mapping) % kPart;
    const auto begin = reinterpret_cast<std::uintptr_t>(first);
    madvise(mapping, kBytes, advice);
    // The last two parts have no pages yet.
    std::memset(first, 1, 3 * kPart);
    os::WriteWatch watch;
    assert_true(watch.watch({begin, begin + 5 * kPart}, os::Pins::counted));
    const auto is_unwritten = [&](int from, int to) {
      return watch.is_unwritten({begin + from * kPart, begin + to * kPart});
    };
    assert_true(is_unwritten(0, 5) && first[4 * kPart] == 0 && is_unwritten(0, 5));
    first[5 * kPart - 1] = 1;
    assert_true(is_unwritten(0, 4) && !is_unwritten(0, 5));
    madvise(first + 2 * kPart, kPart, MADV_DONTNEED);
    assert_true(is_unwritten(0, 2) && !is_unwritten(0, 4) && !is_unwritten(2, 3));
    munmap(first, kPart);
    assert_true(is_unwritten(1, 2) && !is_unwritten(0, 2));
    munmap(mapping, kBytes);
  }
}

}  // namespace

int run_all() {
  const CMUnitTest tests[] = {TEST(dropped_or_unmapped_huge_pages_are_noticed)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}

}  // namespace write_watch_test
