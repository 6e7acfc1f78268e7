// Connections between processes of one user. Each message arrives whole.
#pragma once

#include <sys/types.h>

#include <optional>
#include <span>
#include <string>

#include "service/posix.h"

namespace gpublas::service {

class Socket {
 public:
  // Nothing if nobody listens there, or too many others are waiting. Throws DeviceError if it is another user's.
  static std::optional<Socket> connect(const std::string& path);
  static Descriptor listen(const std::string& path);
  // Nothing if nobody is waiting, or another user is.
  static std::optional<Socket> accept(const Descriptor& listener);

  // 0 if it is outside this process's namespace.
  [[nodiscard]] pid_t peer() const { return peer_; }

  // A peer that has gone shows at the next receive().
  void send(std::span<const std::byte> message, const Descriptor& attached = {}) const;
  // Whether receive() would return at once. Time for which this process is stopped does not count.
  [[nodiscard]] bool await(double seconds) const;
  // The length of the message, or 0 if the peer has gone.
  std::size_t receive(std::span<std::byte> message, Descriptor* attached = nullptr) const;

  template <class Message>
  void send_whole(const Message& message, const Descriptor& attached = {}) const {
    send(std::as_bytes(std::span(&message, 1)), attached);
  }
  template <class Message>
  std::optional<Message> receive_whole(Descriptor* attached = nullptr) const {
    Message message{};
    const bool is_whole = receive(std::as_writable_bytes(std::span(&message, 1)), attached) == sizeof message;
    return is_whole ? std::optional(message) : std::nullopt;
  }

 private:
  Socket(Descriptor file, pid_t peer) : file_(std::move(file)), peer_(peer) {}
  static std::optional<Socket> if_of_this_user(Descriptor file);

  Descriptor file_;
  pid_t peer_;
};

// Whether the descriptor can be read within so many seconds.
bool await_input(const Descriptor& file, double seconds);

}  // namespace gpublas::service
