#include "service/control.h"

#include <csignal>
#include <thread>

#include "core/stopwatch.h"
#include "service/launch.h"
#include "service/protocol.h"
#include "service/text_file.h"

namespace gpublas::service {
namespace {

// Looking must not make the folder.
void for_each_service(auto visit) {
  const std::string path = Folder::usual_path();
  if (access(path.c_str(), F_OK) != 0) return;
  const Folder folder(path);
  for (const std::string& name : folder.names()) {
    if (const std::optional<Socket> socket = folder.connect(name)) visit(folder, name, *socket);
  }
}

// Its sockets close before the driver has taken the GPU's memory back. Nobody may be there to reap it.
void await_end_of(pid_t process) {
  const std::string threads = "/proc/" + std::to_string(process) + "/status";
  for (const Stopwatch watch; watch.seconds() < kLongestSilence;
       std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
    const std::string status = read_text(threads);
    if (status.empty() || (status.find("State:\tZ") != status.npos && status.find("Threads:\t1\n") != status.npos))
      return;
  }
}

}  // namespace

void kill_service(const Folder& folder, const std::string& name, pid_t process) {
  // It may be stuck in the driver, where no signal ends it.
  folder.remove(name);
  if (process > 0) kill(process, SIGKILL);
}

std::vector<pid_t> stop_all() {
  std::vector<pid_t> processes;
  for_each_service([&](const Folder& folder, const std::string& name, const Socket& socket) {
    socket.send_whole(Ask::stop);
    if (!socket.await(kLongestSilence)) kill_service(folder, name, socket.peer());
    await_end_of(processes.emplace_back(socket.peer()));
  });
  return processes;
}

std::vector<Description> describe_all() {
  std::vector<Description> all;
  for_each_service([&](const Folder& /*folder*/, const std::string& name, const Socket& socket) {
    constexpr std::size_t kLongest = 64 << 10;
    socket.send_whole(Ask::describe);
    std::string text(kLongest, '\0');
    text.resize(socket.await(kLongestSilence) ? socket.receive(std::as_writable_bytes(std::span(text))) : 0);
    if (text.empty()) text = "service\tprocess " + std::to_string(socket.peer()) + ", which does not answer";
    Description& own = all.emplace_back(Description{name == Identity(os::program_paths()).name, {}});
    for (const std::string_view line : lines_of(text))
      own.lines.emplace_back(line.substr(0, line.find('\t')), line.substr(line.find('\t') + 1));
  });
  return all;
}

void serve_in_foreground() {
  gpu::require_gpu();
  const Folder folder(Folder::usual_path());
  const Identity identity(os::program_paths());
  const Descriptor lock = folder.try_lock(identity.name);
  if (!lock) throw DeviceError("a service is running already; `gpublas stop` ends it");
  become_service(folder, identity, settings(), lock);
}

}  // namespace gpublas::service
