#include "service/server.h"

#include <csignal>
#include <future>
#include <thread>

#include "service/warm_up.h"

namespace gpublas::service {
namespace {

// False if the system has no thread to spare.
bool run_detached(const std::function<void()>& work) {
  auto threads = os::start_threads(1, [work](int) { work(); });
  for (auto& thread : threads) thread.detach();
  return !threads.empty();
}

void note_solvers(Status& status) {
  for_each_routine([&](Routine routine, Precision precision) {
    if (!is_lapack(routine)) return;
    const char* why_not = gpu::open_solver(routine, precision);
    status.has_solver[ordinal(routine)][ordinal(precision)] = why_not == nullptr;
    if (why_not != nullptr) status.why_no_solver = text_of(why_not);
  });
}

}  // namespace

Server::Server(LaunchOptions options, Descriptor lock)
    : options_(std::move(options)),
      lock_(std::move(lock)),
      folder_(options_.folder),
      listener_(folder_.listen(options_.name)) {}

void Server::run() {
  const bool has_begun = run_detached([this] {
    try {
      start_gpu();
    } catch (const std::exception& error) {
      give_up(error);
    }
  });
  if (!has_begun) give_up(DeviceError("no thread could be started"));
  for (Stopwatch tick;;) {
    if (std::optional<Socket> client =
            await_input(listener_, kTickSeconds / 2) ? Socket::accept(listener_) : std::nullopt)
      run_detached([this, own = std::make_shared<Socket>(std::move(*client))] { answer(*own); });
    if (tick.seconds() < kTickSeconds / 2) continue;
    tick = {};
    channels_.beat();
    if (is_unwanted()) leave("the service has left", 0);
  }
}

void Server::start_gpu() {
  status_.gpus = gpu::count_devices();
  if (status_.gpus == 0) throw gpu::NoGpu("the driver finds no GPU");
  const int first = options_.first_gpu % status_.gpus;
  const auto describe_all = [this] {
    note_solvers(status_);
    for (const auto& [label, text] : gpu::describe_system())
      system_.append(label).append("\t").append(text).append("\n");
  };
  if (gpu::is_exclusive(first) && options_.starter != 0) {
    describe_all();
    stage_ = Stage::warm;
    return mark_ready(lock_);
  }
  {
    // These each wait long, for the loader, the driver or the kernel, so they run abreast.
    std::future<void> described = std::async(std::launch::async, describe_all);
    std::future<bool> has_spare = std::async(std::launch::async, [&] { return channels_.add_spare(first); });
    WorkerPool no_workers(0);
    const auto open = [](int number) { return gpu::open_device(number, {.has_small_staging = true}); };
    gpu::Executor executor(open, {first}, no_workers, 1, {});
    load_product_kernels(executor);
    if (!executor.works()) throw DeviceError("the GPU failed as it started");
    has_spare.get();
    described.get();
    stage_ = Stage::ready;
    mark_ready(lock_);
    load_solver_kernels(executor);
    if (!executor.works()) leave("the GPU has had a fault", 1);
    executor.release_working_memory();
  }
  stage_ = Stage::warm;
  // Pinning holds up the channels that are at work.
  for (;; std::this_thread::sleep_for(std::chrono::duration<double>(kTickSeconds / 2))) {
    try {
      while (!channels_.is_in_use() && channels_.add_spare(first)) continue;
    } catch (const std::exception&) {
      std::this_thread::sleep_for(std::chrono::duration<double>(kLongestSilence));
    }
  }
}

// A starter that still runs may have yet to make its first large call.
bool Server::is_unwanted() {
  if (channels_.has_clients()) {
    without_clients_ = {};
    return false;
  }
  if (!is_linked(lock_) || excludes_others_) return true;
  if (options_.starter == 0) return false;
  const int patience = std::max(options_.idle_seconds, os::is_running(options_.starter) ? kUsualServiceIdle : 0);
  return without_clients_.seconds() >= patience;
}

// The system takes the GPU's memory back faster than CUDA's exit handlers would.
void Server::leave(const char* cause, int status) {
  static constinit std::mutex only_once;
  only_once.lock();
  if (is_linked(lock_)) folder_.remove(options_.name);
  channels_.end(cause);
  _exit(status);
}

// The lock stays, for its clients to read.
void Server::give_up(const std::exception& error) {
  const bool has_no_gpu = dynamic_cast<const gpu::NoGpu*>(&error) != nullptr;
  std::fprintf(stderr, "%s%s\n", has_no_gpu ? kNoGpuMark.data() : "", error.what());
  _exit(1);
}

void Server::answer(const Socket& client) try {
  Request request;
  if (!client.await(kLongestSilence) || client.receive(std::as_writable_bytes(std::span(&request, 1))) == 0) return;
  switch (request.ask) {
    case Ask::stop: leave("the service was stopped", 0);
    case Ask::status: return client.send_whole(status());
    case Ask::channel: return serve_channel(client, request);
    case Ask::describe: {
      const std::string lines = describe();
      return client.send(std::as_bytes(std::span(lines)));
    }
  }
} catch (const std::exception& error) {
  // A refusal is final. If its cause is a fault of the GPU, the service ends meanwhile, and the client starts another.
  std::this_thread::sleep_for(std::chrono::duration<double>(2 * kTickSeconds));
  client.send_whole(Grant{.profile = {}, .refusal = text_of(error.what())});
}

void Server::serve_channel(const Socket& client, const Request& request) {
  if (stage_ < Stage::ready) return;
  if (request.gpu >= status_.gpus || request.arithmetic > Arithmetic::tf32) throw Malformed("a request's options");
  const bool excludes = gpu::is_exclusive(request.gpu) && options_.starter != 0;
  if (excludes && request.may_exclude_others == 0)
    throw DeviceError("the GPU is in exclusive mode, and is left to the program; GPUBLAS_MODE=gpu takes it");
  Channels::Open& open = channels_.open(request, client.peer());
  const std::unique_ptr<Channels::Open, std::function<void(Channels::Open*)>> closer(
      &open, [this](Channels::Open* own) { channels_.close(*own); });
  if (excludes) excludes_others_ = true;
  Channel& channel = *open.channel;
  channels_.beat();
  Descriptor memory = channel.hand_over();
  auto watcher = os::start_threads(1, [&](int) { channel.await_client_end(); });
  if (watcher.empty()) throw DeviceError("no thread could be started");
  client.send_whole(Grant{channel.profile()}, std::exchange(memory, {}));
  prefer_short_turns();
  if (!channel.serve(channels_.shares_of(open))) leave("the GPU has had a fault", 1);
  watcher.front().join();
}

Status Server::status() {
  const Stage stage = stage_;
  Status now = stage >= Stage::ready ? status_ : Status();
  now.stage = stage;
  now.seconds = age_.seconds();
  return now;
}

std::string Server::describe() {
  const bool is_ready = stage_ >= Stage::ready;
  const std::string leaves = options_.starter == 0
                                 ? "stays until it is stopped"
                                 : "leaves " + std::to_string(options_.idle_seconds) + " s after its last client";
  return (is_ready ? system_ : "") + "service\tprocess " + std::to_string(getpid()) +
         (is_ready ? ", " : ", starting, ") + leaves + "\n" + channels_.describe();
}

}  // namespace gpublas::service
