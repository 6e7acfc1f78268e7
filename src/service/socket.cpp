#include "service/socket.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "core/stopwatch.h"
#include "service/protocol.h"

namespace gpublas::service {
namespace {

Descriptor new_socket() {
  return Descriptor(checked(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), "socket"));
}

int at_address(auto function, const Descriptor& file, const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  return function(file.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address);
}

// A message with room for one descriptor.
struct Envelope {
  Envelope(const void* data, std::size_t bytes) : contents{const_cast<void*>(data), bytes} {
    header.msg_iov = &contents;
    header.msg_iovlen = 1;
  }
  void add_room() {
    header.msg_control = room.data();
    header.msg_controllen = room.size();
  }

  iovec contents;
  msghdr header{};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> room{};
};

}  // namespace

std::optional<Socket> Socket::if_of_this_user(Descriptor file) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(file.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || peer.uid != geteuid()) return std::nullopt;
  return Socket(std::move(file), peer.pid);
}

std::optional<Socket> Socket::connect(const std::string& path) {
  Descriptor file = new_socket();
  if (at_address(::connect, file, path) != 0) return std::nullopt;
  std::optional<Socket> connected = if_of_this_user(std::move(file));
  if (!connected) throw DeviceError("another user's process listens at the service's socket");
  return connected;
}

Descriptor Socket::listen(const std::string& path) {
  Descriptor file = new_socket();
  checked(at_address(::bind, file, path), "bind");
  checked(::listen(file.get(), SOMAXCONN), "listen");
  return file;
}

std::optional<Socket> Socket::accept(const Descriptor& listener) {
  return if_of_this_user(Descriptor(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)));
}

void Socket::send(std::span<const std::byte> message, const Descriptor& attached) const {
  Envelope envelope(message.data(), message.size());
  if (const int number = attached.get(); attached) {
    envelope.add_room();
    cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header);
    rights->cmsg_len = CMSG_LEN(sizeof number);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(rights), &number, sizeof number);
  }
  sendmsg(file_.get(), &envelope.header, MSG_NOSIGNAL);
}

bool Socket::await(double seconds) const {
  for (double waited = 0; waited < seconds;) {
    const Stopwatch watch;
    if (await_input(file_, kTickSeconds)) return true;
    waited += std::min(watch.seconds(), kTickSeconds);
  }
  return false;
}

std::size_t Socket::receive(std::span<std::byte> message, Descriptor* attached) const {
  Envelope envelope(message.data(), message.size());
  if (attached != nullptr) envelope.add_room();
  const ssize_t bytes = recvmsg(file_.get(), &envelope.header, MSG_CMSG_CLOEXEC);
  if (bytes <= 0) return 0;
  if (const cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header); rights != nullptr && attached != nullptr) {
    int number = -1;
    std::memcpy(&number, CMSG_DATA(rights), sizeof number);
    *attached = Descriptor(number);
  }
  return static_cast<std::size_t>(bytes);
}

bool await_input(const Descriptor& file, double seconds) {
  pollfd wanted{.fd = file.get(), .events = POLLIN, .revents = 0};
  return poll(&wanted, 1, static_cast<int>(seconds * 1e3)) > 0;
}

}  // namespace gpublas::service
