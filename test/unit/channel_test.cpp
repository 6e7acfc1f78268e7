// Calls through a channel, while either of its ends is killed or stopped at each step in turn.
#include <sys/wait.h>

#include <csignal>

#include "service/folder.h"
#include "unit/served.h"

namespace channel_test {
namespace {

using namespace unit;

constexpr std::array kBlasCalls{"sgemm:14x12x10:beta=2", "strsm:12x6x1", "sswap:500"};
constexpr std::array kLapackCalls{"dgetrf:6x5x1", "spotrf:7:upper"};

void for_each_problem(auto test) {
  for (const char* name : kBlasCalls) {
    Problem problem(name);
    test(problem);
  }
  for (const char* name : kLapackCalls) {
    LapackProblem problem(name);
    test(problem);
  }
}

pid_t start_child(auto body) {
  const pid_t child = fork();
  assert_int_not_equal(child, -1);
  if (child != 0) return child;
  setenv("CMOCKA_TEST_ABORT", "1", 1);
  body();
  _exit(0);
}

int status_of(pid_t child, int options = 0) {
  int status = 0;
  assert_int_equal(waitpid(child, &status, options), child);
  return status;
}

template <class T>
T present(std::optional<T> value) {
  if (!value) throw std::bad_optional_access();
  return *std::move(value);
}

// A socket by which the service's process hands the channel to the client's.
class Meeting {
 public:
  ~Meeting() { folder_.remove(name_); }

  void give(Serving& serving) const {
    present(folder_.connect(name_)).send_whole(serving.channel.profile(), std::exchange(serving.memory, {}));
  }
  [[nodiscard]] std::unique_ptr<gpu::Device> take(const service::Peer& peer) const {
    assert_true(service::await_input(listener_, 60));
    const service::Socket socket = present(service::Socket::accept(listener_));
    service::Descriptor memory;
    assert_true(socket.await(60));
    const gpu::Profile profile = present(socket.receive_whole<gpu::Profile>(&memory));
    return remote_device(std::move(memory), profile, peer);
  }

 private:
  std::string name_ = std::to_string(getpid());
  service::Folder folder_{service::Folder::usual_path()};
  service::Descriptor listener_ = folder_.listen(name_);
};

// Making a channel takes so many of the device's operations.
constexpr Index kFirstStep = 2;

void results_are_right_with_a_spare_core_and_without() {
  support::Random random(5);
  for (unsigned seed = 0; seed < 40; ++seed) {
    Served served({.seed = seed, .memory = seed % 4 < 2 ? kPlenty : 8000}, static_cast<int>(seed % 2));
    Problem problem(random_name(random, 24));
    assert_int_equal(problem.run(served.client->executor), Kind::done);
    if (seed % 4 < 2) assert_int_equal(LapackProblem("zgesv:7x7x4").run(served.client->executor), Kind::done);
  }
}

// Each yield of the thread that polls then lasts longer than it spins for.
void no_event_is_forgotten_on_a_crowded_machine() {
  std::vector<std::jthread> others(2 * static_cast<std::size_t>(os::allowed_cpus()));
  for (std::jthread& other : others) {
    other = std::jthread([](const std::stop_token& stop) {
      while (!stop.stop_requested()) continue;
    });
  }
  std::atomic<bool> is_held = true;
  Served served({.is_held = [&] { return is_held.load(); }}, 1);
  gpu::Device& device = *served.client->device;
  while (served.control().is_asleep == 0) usleep(100);
  device.record({gpu::Queue::upload, 0});
  usleep(100'000);
  is_held = false;
  const Stopwatch waiting;
  while (!device.reached({gpu::Queue::upload, 0})) assert_true(usleep(100) == 0 && waiting.seconds() < 20);
}

// The problems check their results, whoever has computed them.
void the_service_is_killed_or_stopped_at_each_step() {
  const Meeting meeting;
  for_each_problem([&](auto& problem) {
    for (const int signal : {SIGKILL, SIGSTOP}) {
      Index step = kFirstStep;
      for (Kind kind = Kind::failed; kind != Kind::done; ++step) {
        const pid_t service = start_child([&] {
          const auto meet_fate = [=](Index operation) { operation == step&& std::raise(signal); };
          Serving serving({.seed = static_cast<unsigned>(step), .on_operation = meet_fate}, static_cast<int>(step % 2));
          meeting.give(serving);
          serving.begin();
          for (;; usleep(200)) serving.channel.beat(1);
        });
        const auto lives = [=] {
          siginfo_t ended{};
          return waitid(P_PID, service, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid == 0;
        };
        Client client(meeting.take({service, lives, [=] { kill(service, SIGKILL); }, nullptr, 2e-4}));
        kind = problem.run(client.executor);
        assert_true(kind == Kind::done || (kind == Kind::failed && !client.executor.is_reachable()));
        kill(service, SIGKILL);
        status_of(service);
      }
      assert_true(step > kFirstStep + 10);
    }
  });
}

void the_client_is_killed_or_stopped_at_each_step() {
  const Meeting meeting;
  Problem others("sgemm:6");
  for_each_problem([&](auto& problem) {
    Index step = kFirstStep;
    for (std::atomic<bool> has_signalled = true; has_signalled.exchange(false); ++step) {
      for (const int signal : {SIGKILL, SIGSTOP}) {
        const pid_t client = start_child([&] {
          Client own(meeting.take(
              {.process = getppid(), .is_listening = [] { return true; }, .end = [] {}, .tick_seconds = 1}));
          assert_int_equal(problem.run(own.executor), Kind::done);
        });
        const auto meet_fate = [&](Index operation) {
          if (operation == step) has_signalled = kill(client, signal) == 0;
        };
        Serving serving({.seed = static_cast<unsigned>(step), .on_operation = meet_fate}, static_cast<int>(step % 2));
        meeting.give(serving);
        serving.begin();
        int status = status_of(client, WUNTRACED);
        if (WIFSTOPPED(status)) {
          assert_int_equal(others.run(Served().client->executor), Kind::done);
          kill(client, SIGCONT);
          status = status_of(client);
        }
        serving.await_end();
        has_signalled = has_signalled && (status != 0 || signal == SIGSTOP);
        assert_true(status == 0 || (signal == SIGKILL && WTERMSIG(status) == SIGKILL));
        assert_true(serving.is_gpu_sound && serving.device->used_memory() == 0);
        // Its process number is free again.
        if (status == 0 && signal == SIGKILL) break;
      }
    }
    assert_true(step > kFirstStep + 10);
  });
}

void the_device_fails_at_each_step() {
  for_each_problem([](auto& problem) {
    for (const bool sticky : {false, true}) {
      for (Index step = 0;; ++step) {
        Served served({.seed = static_cast<unsigned>(step)}, static_cast<int>(step % 2));
        served.serving.device->fail_after(step, sticky);
        const Kind kind = problem.run(served.client->executor);
        if (kind == Kind::done) break;
        assert_int_equal(kind, Kind::failed);
        served.serving.await_end();
        assert_int_equal(served.serving.is_gpu_sound, !sticky);
        assert_true(sticky || served.serving.device->used_memory() == 0);
      }
    }
  });
}

// Its heart beats, but the GPU gets nowhere.
void a_stalled_service_is_ended() {
  std::atomic<bool> is_ended = false;
  Serving serving({.on_operation = [&](Index operation) {
    while (operation == 10 && !is_ended) usleep(100);
  }});
  const auto end = [&] { is_ended = true; };
  Client client(remote_device(std::move(serving.memory), serving.channel.profile(),
                              {getpid(), [] { return true; }, end, nullptr, 1e-3}));
  serving.begin();
  const std::jthread heart([&] {
    for (; !is_ended; usleep(100)) serving.channel.beat(1);
  });
  assert_int_equal(Problem("sgemm:20:beta=2").run(client.executor), Kind::failed);
  assert_true(is_ended);
}

void a_client_keeps_to_its_share() {
  constexpr Index kShare = 6000;
  Served served({}, 0, kShare);
  assert_int_equal(Problem("sgemm:60").run(served.client->executor), Kind::done);
  assert_in_range(served.serving.device->peak_memory(), 1, kShare);
  const gpu::Entered entered(*served.client->device);
  assert_null(served.client->device->allocate(kShare + 1));
}

void the_memory_file_is_sealed() {
  const Serving serving({});
  for (const off_t size : {0, 1 << 30}) assert_true(ftruncate(serving.memory.get(), size) != 0 && errno == EPERM);
}

}  // namespace

int run_all() {
  const CMUnitTest tests[] = {TEST(results_are_right_with_a_spare_core_and_without),
                              TEST(no_event_is_forgotten_on_a_crowded_machine),
                              TEST(the_service_is_killed_or_stopped_at_each_step),
                              TEST(the_client_is_killed_or_stopped_at_each_step),
                              TEST(the_device_fails_at_each_step),
                              TEST(a_stalled_service_is_ended),
                              TEST(a_client_keeps_to_its_share),
                              TEST(the_memory_file_is_sealed)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}

}  // namespace channel_test
