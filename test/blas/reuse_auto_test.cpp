// By default an array is reused only while nothing could write to it past the page tables.
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/io_uring.h>
#include <linux/seccomp.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include <array>
#include <atomic>
#include <cstring>
#include <optional>

#include "support/numbers.h"

#include "blas/reuse_rig.h"

namespace reuse {
namespace {

// An io_uring that has pinned one page, and writes to it as a device would.
class Ring {
 public:
  // A hidden one has neither a descriptor nor a mapping.
  Ring(char* page, bool is_hidden) : page_(page), is_hidden_(is_hidden) {
    // Headers before Linux 6.5 lack these.
    constexpr unsigned kInOwnMemory = 1 << 14, kNoDescriptor = 1 << 15;
    options_.flags = kInOwnMemory | (is_hidden ? kNoDescriptor : 0);
    // The last field of each set of offsets takes an address.
    const auto place = [](auto& offsets, const char* memory) {
      const std::uint64_t address = reinterpret_cast<std::uintptr_t>(memory);
      std::memcpy(reinterpret_cast<char*>(&offsets + 1) - sizeof address, &address, sizeof address);
    };
    place(options_.sq_off, memory_);
    place(options_.cq_off, memory_ + kPage);
    ring_ = static_cast<int>(syscall(SYS_io_uring_setup, 1, &options_));
    const iovec buffer{page, kPage};
    if (ring_ < 0 || control(IORING_REGISTER_BUFFERS, &buffer, 1) != 0) skip();
  }
  ~Ring() {
    control(IORING_UNREGISTER_BUFFERS, nullptr, 0);
    const io_uring_rsrc_update slot{.offset = static_cast<unsigned>(ring_), .resv = 0, .data = 0};
    is_hidden_ ? control(IORING_UNREGISTER_RING_FDS, &slot, 1) : close(ring_);
    munmap(memory_, 2 * kPage);
  }
  Ring(const Ring&) = delete;
  Ring& operator=(const Ring&) = delete;

  void add_one_to_first_element() const {
    const float value = *reinterpret_cast<float*>(page_) + 1;
    const int file = memfd_create("value", MFD_CLOEXEC);
    assert_int_equal(write(file, &value, sizeof value), sizeof value);
    io_uring_sqe& request = *reinterpret_cast<io_uring_sqe*>(memory_) = {};
    request.opcode = IORING_OP_READ_FIXED;
    request.fd = file;
    request.addr = reinterpret_cast<std::uintptr_t>(page_);
    request.len = sizeof value;
    ++word_at(options_.sq_off.tail);
    const unsigned flags = IORING_ENTER_GETEVENTS | (is_hidden_ ? IORING_ENTER_REGISTERED_RING : 0);
    assert_int_equal(syscall(SYS_io_uring_enter, ring_, 1, 1, flags, nullptr, 0), 1);
    ++word_at(options_.cq_off.head);
    close(file);
    assert_true(*reinterpret_cast<volatile float*>(page_) == value);
  }

 private:
  long control(unsigned operation, const void* argument, unsigned count) const {
    return syscall(SYS_io_uring_register, ring_, operation | (is_hidden_ ? 1U << 31 : 0), argument, count);
  }
  [[nodiscard]] std::atomic_ref<unsigned> word_at(unsigned offset) const {
    return std::atomic_ref(*reinterpret_cast<unsigned*>(memory_ + kPage + offset));
  }

  char* page_;
  bool is_hidden_;
  char* memory_ = static_cast<char*>(mmap(nullptr, 2 * kPage, kReadWrite, kAnonymous, -1, 0));
  io_uring_params options_{};
  int ring_ = -1;
};

// Rings come and go, before the copy is made and after, and also between two calls.
void no_write_to_a_pinned_page_gives_a_stale_result() {
  support::Random random(11);
  for (int trial = 0; trial < 16; ++trial) {
    const Square a;
    std::optional<Ring> ring;
    for (int step = 0; step < 12; ++step) {
      if (const int action = step == 0 ? trial % 2 : random.between(0, 4); action == 0) {
        ring.emplace(a.mapping + random.between(1, 5) * kPage, trial % 4 < 2);
      } else if (action == 1) {
        ring.reset();
      }
      if (ring) ring->add_one_to_first_element();
      for (int call = random.one_of({0, 1, 6}); call > 0; --call) travels(a.data());
    }
  }
}

// Some kernels count pins only without it.
void nor_does_one_without_the_right_to_lock_memory() {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, 2> rights{};
  assert_int_equal(syscall(SYS_capget, &header, rights.data()), 0);
  rights[0].effective &= ~(1U << CAP_IPC_LOCK);
  rights[0].permitted &= ~(1U << CAP_IPC_LOCK);
  assert_int_equal(syscall(SYS_capset, &header, rights.data()), 0);
  no_write_to_a_pinned_page_gives_a_stale_result();
}

// It closes the file.
void expect_to_rule_reuse_out(int file) {
  if (file < 0) skip();
  const bool stays_meanwhile = comes_to_stay(Square().data());
  gpublas_set_reuse(GPUBLAS_REUSE_ON);
  const bool stays_if_asked = comes_to_stay(Square().data());
  gpublas_set_reuse(GPUBLAS_REUSE_AUTO);
  close(file);
  assert_true(!stays_meanwhile && stays_if_asked && comes_to_stay(Square().data()));
}

// O_PATH names it without asking its driver.
void a_device_rules_it_out() {
  int file = -1;
  for (const char* path : {"/dev/fuse", "/dev/net/tun", "/dev/loop-control", "/dev/nvidiactl", "/dev/kvm"})
    file = file < 0 ? open(path, O_PATH | O_CLOEXEC) : file;
  expect_to_rule_reuse_out(file);
}

void direct_io_rules_it_out() {
  expect_to_rule_reuse_out(open(P_tmpdir, O_TMPFILE | O_RDWR | O_DIRECT | O_CLOEXEC, 0600));
}

void io_uring_rules_it_out() {
  io_uring_params options{};
  expect_to_rule_reuse_out(static_cast<int>(syscall(SYS_io_uring_setup, 1, &options)));
}

void asynchronous_io_rules_it_out() {
  unsigned long context = 0;
  if (syscall(SYS_io_setup, 1, &context) != 0) skip();
  const bool stays_meanwhile = comes_to_stay(Square().data());
  syscall(SYS_io_destroy, context);
  assert_true(!stays_meanwhile && comes_to_stay(Square().data()));
}

void ordinary_files_do_not() {
  const std::array files{open("/dev/null", O_RDWR | O_CLOEXEC),
                         open("/dev/urandom", O_RDONLY | O_CLOEXEC),
                         posix_openpt(O_RDWR | O_NOCTTY),
                         socket(AF_UNIX, SOCK_STREAM, 0),
                         eventfd(0, 0),
                         epoll_create1(0),
                         memfd_create("file", 0),
                         open("/", O_PATH | O_CLOEXEC)};
  const bool stays = comes_to_stay(Square().data());
  for (const int file : files) close(file);
  assert_true(stays);
}

void a_seccomp_filter_is_not_put_to_the_test() {
  const pid_t child = fork();
  if (child == 0) {
    std::array<sock_filter, 4> steps{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                                      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_userfaultfd, 0, 1),
                                      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
                                      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
    const sock_fprog filter{steps.size(), steps.data()};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0)
      _exit(kSkipped);
    const Square a;
    bool are_right = true;
    for (int call = 0; call < kEnoughCalls; ++call) are_right &= has_right_sums(a.data(), order(), order());
    _exit(are_right ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  if (WIFEXITED(status) && WEXITSTATUS(status) == kSkipped) skip();
  assert_int_equal(status, 0);
}

}  // namespace

int run_tests_of_auto() {
  const CMUnitTest tests[] = {
      TEST(no_write_to_a_pinned_page_gives_a_stale_result),
      TEST(nor_does_one_without_the_right_to_lock_memory),
      TEST(a_device_rules_it_out),
      TEST(direct_io_rules_it_out),
      TEST(io_uring_rules_it_out),
      TEST(asynchronous_io_rules_it_out),
      TEST(ordinary_files_do_not),
      TEST(a_seccomp_filter_is_not_put_to_the_test),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}

}  // namespace reuse
