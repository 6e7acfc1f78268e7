#include "service/client.h"

#include <sys/stat.h>

#include <csignal>
#include <mutex>

#include "os/linux/fork_lock.h"
#include "service/control.h"
#include "service/launch.h"
#include "service/remote_device.h"
#include "service/text_file.h"

namespace gpublas::service {
namespace {

// Starting the driver, making a context, and loading cuBLAS and its first kernels.
constexpr double kStartSeconds = 0.6;
// CUDA can take very long on a cold network file system.
constexpr double kLongestStart = 120;
// Launches in a row that gave no channel.
constexpr int kMostLaunches = 3;
// What CUDA's libraries take, with room to spare. They count against the job that starts the service.
constexpr std::size_t kLeastMemory = std::size_t{3} << 29;

// Has no destructor, so calls made during exit find it intact.
struct State {
  std::atomic<const Identity*> identity{nullptr};
  std::atomic<Stage> stage{Stage::absent};
  std::atomic<const Status*> status{nullptr};  // the first ready service's
  std::atomic<double> seconds_left{kStartSeconds};
  std::atomic<int> launches{0};
  std::atomic<int> cpus_each{INT_MAX};
  // One thread at a time looks for the service, and it alone uses the rest.
  std::atomic_flag is_looking;
  Stopwatch::Moment last_look = Stopwatch::long_ago();
  bool has_seen_launch = false;
};
constinit State state;

// Other threads may go on using the first value.
template <class T>
const T& first_of(std::atomic<const T*>& place, auto make) {
  if (place == nullptr) {
    const T* fresh = new T(make());
    if (const T* none = nullptr; !place.compare_exchange_strong(none, fresh)) delete fresh;
  }
  return *place;
}

// As it was at the first use, so that a process keeps to the same GPUs.
const Identity& identity() {
  return first_of(state.identity, [] { return Identity(os::program_paths()); });
}

// A child that was forked meanwhile would keep the lock.
bool launch_unless_locked(const Folder& folder, const Identity& own, const Settings& chosen, auto before_launch) {
  const std::lock_guard no_fork(os::fork_lock());
  const Descriptor lock = folder.try_lock(own.name);
  if (!lock) return false;
  before_launch(lock);
  if (os::spare_memory() < kLeastMemory) throw DeviceError("it needs 1.5 GiB of memory, and less is spare");
  checked(ftruncate(lock.get(), 0), "ftruncate");
  futimens(lock.get(), nullptr);
  launch_detached(folder, own, chosen, lock);
  return true;
}

void throw_cause_in(const Descriptor& lock) {
  const std::string text = read_text(lock.path());
  if (text.empty()) return;
  const std::string cause(lines_of(text).back());
  if (cause.starts_with(kNoGpuMark)) throw gpu::NoGpu(cause.c_str() + kNoGpuMark.size());
  throw DeviceError(cause.c_str());
}

// Nothing if none answers. One that hangs is ended.
std::optional<Status> ask_status(const Folder& folder, const std::string& name) {
  const std::optional<Socket> socket = folder.connect(name);
  if (!socket) return std::nullopt;
  socket->send_whole(Request{Ask::status});
  const bool answers = socket->await(kLongestSilence);
  const std::optional<Status> status = answers ? socket->receive_whole<Status>() : std::nullopt;
  const bool is_stuck = status && status->stage == Stage::starting && status->seconds > kLongestStart;
  if (!answers || is_stuck) kill_service(folder, name, socket->peer());
  if (is_stuck) throw DeviceError("CUDA has not started within two minutes");
  return status;
}

void note(const Status& status) {
  state.has_seen_launch = status.stage == Stage::starting;
  // A start that is overdue is taken to last as long again.
  state.seconds_left = std::max(std::abs(kStartSeconds - status.seconds), kTickSeconds / 2);
  if (status.stage >= Stage::ready) first_of(state.status, [&] { return status; });
  state.stage = status.stage;
}

void look() {
  gpu::require_gpu();
  const Folder folder(Folder::usual_path());
  const std::string& name = identity().name;
  // A service is slow to answer while CUDA starts in it, so it is asked then only if it may be stuck.
  if (const double age = folder.seconds_since_launch(name); age < kLongestSilence && folder.is_starting(name))
    return note({.seconds = age});
  if (const std::optional<Status> status = ask_status(folder, name)) return note(*status);
  state.stage = Stage::absent;
  state.seconds_left = kStartSeconds;
  const bool has_launched = launch_unless_locked(folder, identity(), settings(), [](const Descriptor& lock) {
    if (state.has_seen_launch) throw_cause_in(lock);
    if (++state.launches > kMostLaunches) throw DeviceError("it ends as soon as it has started");
  });
  state.has_seen_launch = true;
  // It listens within milliseconds of its launch, unless it or its starter has been stopped.
  if (!has_launched && folder.seconds_since_launch(name) > kLongestSilence && !folder.connect(name))
    folder.remove(name);
}

void look_if_due() {
  constexpr double kPause = 5e-3;
  if (state.is_looking.test_and_set()) return;
  const std::unique_ptr<std::atomic_flag, void (*)(std::atomic_flag*)> ends(
      &state.is_looking, [](std::atomic_flag* flag) { flag->clear(); });
  if (Stopwatch(state.last_look).seconds() < kPause) return;
  const os::CallerShielded shielded;
  look();
  state.last_look = Stopwatch().start();
}

Peer peer_for(pid_t process, const std::string& path) {
  const auto is_listening = [=] {
    const std::optional<Socket> socket = Folder(path).connect(identity().name);
    return socket && socket->peer() == process;
  };
  const auto end = [=] {
    if (is_listening()) kill_service(Folder(path), identity().name, process);
  };
  return {process, is_listening, end, &state.cpus_each};
}

[[noreturn]] void report_loss() {
  state.stage = Stage::absent;
  throw gpu::DeviceLost("the service has ended");
}

}  // namespace

bool exists() noexcept { return gpu::suits_service(); }

void launch_ahead(std::span<const std::string> programs) noexcept try {
  const Settings chosen = peek_at_settings();
  if (!exists() || !chosen.service || chosen.mode == Mode::cpu || chosen.devices.none || chosen.privileged) return;
  gpu::require_gpu();
  launch_unless_locked(Folder(Folder::usual_path()),
                       programs.empty() ? Identity(os::program_paths()) : Identity(programs), chosen,
                       [](const Descriptor& /*lock*/) {});
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a call that wants the GPU will say why
}

double seconds_until_ready() {
  if (!was_ready()) look_if_due();
  return was_ready() ? 0 : state.seconds_left.load();
}

bool was_ready() noexcept { return state.stage >= Stage::ready; }

int share_of_cpus() noexcept { return state.cpus_each; }

int share_for_copying() noexcept {
  const int share = state.cpus_each;
  return share >= kCpusForEachSpinner ? share - 1 : share;
}

int count_devices() noexcept { return state.status.load()->gpus; }

const char* why_no_solver(Routine routine, Precision precision) noexcept {
  const Status* status = state.status;
  if (status == nullptr) return "the service has not started";
  return status->has_solver[ordinal(routine)][ordinal(precision)] ? nullptr : status->why_no_solver.data();
}

bool is_warm() noexcept try {
  if (state.stage == Stage::ready) look_if_due();
  return state.stage == Stage::warm;
} catch (const std::exception&) {
  state.stage = Stage::absent;
  return false;
}

std::unique_ptr<gpu::Device> open_device(int number, const gpu::DeviceOptions& options) {
  const Folder folder(Folder::usual_path());
  const std::string& name = identity().name;
  const std::optional<Socket> socket = folder.connect(name);
  if (!socket) report_loss();
  socket->send_whole(Request{Ask::channel, static_cast<std::uint8_t>(number), options.arithmetic, options.reproducible,
                             !options.has_small_staging, current_mode() == Mode::gpu});
  // A first context on another GPU takes a while, so the service is asked meanwhile whether it lives.
  for (int seconds = 0; !socket->await(1); ++seconds) {
    if (seconds > kLongestStart) kill_service(folder, name, socket->peer());
    if (!ask_status(folder, name)) report_loss();
  }
  // A child that was forked meanwhile would keep the channel open.
  std::unique_lock no_fork(os::fork_lock());
  Descriptor memory;
  const std::optional<Grant> grant = socket->receive_whole<Grant>(&memory);
  if (!grant) report_loss();
  if (!memory) throw DeviceError(grant->refusal.front() != '\0' ? grant->refusal.data() : "too many files are open");
  Mapping channel(std::exchange(memory, {}));
  no_fork.unlock();
  state.launches = 0;
  return std::make_unique<RemoteDevice>(std::move(channel), grant->profile, peer_for(socket->peer(), folder.path()));
}

void reset_in_child() noexcept {
  const Identity* const parents_identity = state.identity;
  const Status* const parents_status = state.status;
  std::construct_at(&state);
  delete parents_identity;
  delete parents_status;
}

}  // namespace gpublas::service
