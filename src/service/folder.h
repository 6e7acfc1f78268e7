// The private folder in which each of a user's services has a socket and a lock.
#pragma once

#include <string>
#include <vector>

#include "service/socket.h"

namespace gpublas::service {

class Folder {
 public:
  // gpublas-UID, in TMPDIR or else in /tmp.
  static std::string usual_path();

  // Makes it if need be. Throws DeviceError unless it is this user's, and closed to all others.
  explicit Folder(std::string path);

  [[nodiscard]] const std::string& path() const { return path_; }
  // Of all the services that have a socket.
  [[nodiscard]] std::vector<std::string> names() const;

  [[nodiscard]] std::optional<Socket> connect(const std::string& name) const;
  // For the holder of the lock.
  [[nodiscard]] Descriptor listen(const std::string& name) const;

  // A service holds its lock from before its launch. A launched one's stderr goes to that file, so the cause of a
  // failed start can be read there. Not a valid descriptor if another process holds it.
  [[nodiscard]] Descriptor try_lock(const std::string& name) const;
  [[nodiscard]] double seconds_since_launch(const std::string& name) const;
  // Whether a service holds its lock and has not yet called mark_ready(). The kernel answers this, not the service.
  [[nodiscard]] bool is_starting(const std::string& name) const;

  // Afterwards another service can take the name, whatever has become of this one.
  void remove(const std::string& name) const;

 private:
  [[nodiscard]] std::string socket_path(const std::string& name) const;
  [[nodiscard]] std::string lock_path(const std::string& name) const;

  std::string path_;
  Descriptor folder_;
};

// For the holder of a lock, who keeps it.
void mark_ready(const Descriptor& lock);

// False once the file has been removed.
bool is_linked(const Descriptor& file);

}  // namespace gpublas::service
