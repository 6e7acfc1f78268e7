#include "service/launch.h"

#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <memory>

#include "service/protocol.h"

// What clone() is, without a sanitizer's wrapper, which would take it for a fork.
extern "C" int plain_clone(int (*run)(void*), void* stack, int flags, void* argument, ...) asm("__clone");

namespace gpublas::service {
namespace {

constexpr const char* kProgramName = "gpublas-service";

class Words {
 public:
  explicit Words(std::vector<std::string> words) : words_(std::move(words)) {
    for (std::string& word : words_) pointers_.push_back(word.data());
    pointers_.push_back(nullptr);
  }
  Words(const Words&) = delete;
  Words& operator=(const Words&) = delete;
  [[nodiscard]] char* const* get() const { return pointers_.data(); }

 private:
  std::vector<std::string> words_;
  std::vector<char*> pointers_;
};

// The first client's preloads, settings and debugging aids must not reach the others.
std::vector<std::string> environment_for(const Identity& identity) {
  std::vector<std::string> kept = identity.variables;
  for (char* const* entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const auto begins_with = [text = std::string_view(*entry)](const char* start) { return text.starts_with(start); };
    const bool says_where_cuda_is = begins_with("CUDA_HOME=") || begins_with("CUDA_PATH=");
    constexpr std::array kDropped{"LD_", "GPUBLAS_", "CUDA_", "CUBLAS", "CUSOLVER", "NVIDIA_", "NVTX_", "MALLOC_"};
    if (says_where_cuda_is || std::ranges::none_of(kDropped, begins_with)) kept.emplace_back(*entry);
  }
  // For any BLAS call that a library makes in there.
  kept.emplace_back("GPUBLAS_MODE=cpu");
  return kept;
}

std::vector<std::string> arguments_for(const Folder& folder, const Identity& identity, const Settings& chosen,
                                       pid_t starter) {
  const DeviceList& named = chosen.devices;
  const int gpu = named.count > 0 ? named.numbers[chosen.ranks.own % named.count] : chosen.ranks.own;
  const int idle = chosen.service_idle.value_or(is_in_batch_job() ? 0 : kUsualServiceIdle);
  return {kProgramName,        library_path(identity), folder.path(),          identity.name,
          std::to_string(gpu), std::to_string(idle),   std::to_string(starter)};
}

// The service must not be the program's child, which wait() would meet. So a go-between starts it and ends. The
// go-between is a child with no exit signal, which wait() passes over.
class GoBetween {
 public:
  GoBetween(const char* program, const Words& arguments, const Words& environment, const Descriptor& lock)
      : program_(program), arguments_(arguments), environment_(environment) {
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_init(&attributes_);
    posix_spawnattr_setflags(&attributes_, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    posix_spawnattr_setsigmask(&attributes_, &none);
    posix_spawnattr_setsigdefault(&attributes_, &all);
    posix_spawn_file_actions_init(&actions_);
    error_ = posix_spawn_file_actions_adddup2(&actions_, lock.get(), kLockDescriptor) |
             posix_spawn_file_actions_adddup2(&actions_, kLockDescriptor, STDERR_FILENO) |
             posix_spawn_file_actions_addopen(&actions_, STDIN_FILENO, "/dev/null", O_RDONLY, 0) |
             posix_spawn_file_actions_addopen(&actions_, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  }
  ~GoBetween() { posix_spawn_file_actions_destroy(&actions_); }
  GoBetween(const GoBetween&) = delete;
  GoBetween& operator=(const GoBetween&) = delete;

  void run() {
    constexpr std::size_t kStackBytes = 256 << 10;
    auto stack = std::make_unique_for_overwrite<std::byte[]>(kStackBytes);
    int is_subreaper = 0;
    prctl(PR_GET_CHILD_SUBREAPER, &is_subreaper);
    if (is_subreaper != 0) prctl(PR_SET_CHILD_SUBREAPER, 0);
    // It runs in our memory, where none of the program's handlers may.
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int flags = CLONE_VM | CLONE_FILES | (stays_ ? 0 : CLONE_VFORK);
    const pid_t child = error_ == 0 ? plain_clone(spawn, stack.get() + kStackBytes, flags, this) : -1;
    if (child < 0 && error_ == 0) error_ = errno;
    while (child > 0 && stays_ && has_spawned_ == 0) sleep_on_shared(has_spawned_, 0, kTickSeconds);
    if (child > 0 && !stays_) waitpid(child, nullptr, __WALL);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    if (is_subreaper != 0) prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (stays_) [[maybe_unused]]
      const std::byte* still_in_use = stack.release();
    if (error_ != 0) throw DeviceError(program_, std::strerror(error_));
  }

 private:
  [[gnu::no_sanitize("address", "thread")]] static int spawn(void* argument) {
    GoBetween& self = *static_cast<GoBetween*>(argument);
    pid_t service = 0;
    self.error_ = posix_spawn(&service, self.program_, &self.actions_, &self.attributes_, self.arguments_.get(),
                              self.environment_.get());
    if (!self.stays_) return 0;
    self.has_spawned_ = 1;
    wake_on_shared(self.has_spawned_);
    if (service > 0) syscall(SYS_wait4, service, nullptr, 0, nullptr);
    return 0;
  }

  const char* program_;
  const Words &arguments_, &environment_;
  posix_spawnattr_t attributes_{};
  posix_spawn_file_actions_t actions_{};
  // A container's first process adopts every orphan, so there the go-between remains the service's parent.
  bool stays_ = getpid() == 1;
  os::Word has_spawned_{0};
  int error_ = 0;
};

}  // namespace

std::optional<LaunchOptions> LaunchOptions::parse(std::span<char*> words) {
  if (words.size() != 5) return std::nullopt;
  const auto number = [&](int position) { return static_cast<int>(std::strtol(words[position], nullptr, 10)); };
  return LaunchOptions{words[0], words[1], number(2), number(3), number(4)};
}

void launch_detached(const Folder& folder, const Identity& identity, const Settings& chosen, const Descriptor& lock) {
  const Words arguments(arguments_for(folder, identity, chosen, getpid())), environment(environment_for(identity));
  GoBetween(loader_path().c_str(), arguments, environment, lock).run();
}

void become_service(const Folder& folder, const Identity& identity, const Settings& chosen, const Descriptor& lock) {
  const Words arguments(arguments_for(folder, identity, chosen, 0)), environment(environment_for(identity));
  const std::string loader = loader_path();
  checked(dup2(lock.get(), kLockDescriptor), "dup2");
  checked(fcntl(kLockDescriptor, F_SETFD, 0), "fcntl");
  execve(loader.c_str(), arguments.get(), environment.get());
  throw DeviceError(loader.c_str(), std::strerror(errno));
}

}  // namespace gpublas::service
