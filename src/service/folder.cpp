#include "service/folder.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <chrono>
#include <filesystem>

#include "core/settings.h"

namespace gpublas::service {
namespace {

// A service that is ready locks only the first byte of its file.
struct flock all_but_first_byte(short type) {
  struct flock range {};
  range.l_type = type;
  range.l_start = 1;
  return range;
}

}  // namespace

// A scheduler may leave TMPDIR naming a folder that it has removed.
std::string Folder::usual_path() {
  const std::string chosen(variable_text("TMPDIR"));
  const std::filesystem::path parent = access(chosen.c_str(), W_OK | X_OK) == 0 ? chosen : "/tmp";
  return absolute(parent) / ("gpublas-" + std::to_string(geteuid()));
}

// Everything goes through the descriptor, so the folder that was checked is the one that is used.
Folder::Folder(std::string path) : path_(std::move(path)) {
  if (mkdir(path_.c_str(), S_IRWXU) != 0 && errno != EEXIST) checked(-1, path_.c_str());
  folder_ = Descriptor(checked(open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC), path_.c_str()));
  struct stat facts {};
  checked(fstat(folder_.get(), &facts), path_.c_str());
  if (facts.st_uid != geteuid()) throw DeviceError(path_.c_str(), "it belongs to another user");
  if ((facts.st_mode & (S_IRWXG | S_IRWXO)) != 0) throw DeviceError(path_.c_str(), "its mode is not 0700");
}

std::vector<std::string> Folder::names() const {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder_.path())) {
    if (entry.path().extension() == ".socket") names.push_back(entry.path().stem());
  }
  return names;
}

std::optional<Socket> Folder::connect(const std::string& name) const { return Socket::connect(socket_path(name)); }

Descriptor Folder::listen(const std::string& name) const {
  unlink(socket_path(name).c_str());
  return Socket::listen(socket_path(name));
}

// This kind of lock belongs to the open file, so it passes to the service with the descriptor.
Descriptor Folder::try_lock(const std::string& name) const {
  const int flags = O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC;
  Descriptor file(checked(open(lock_path(name).c_str(), flags, S_IRUSR | S_IWUSR), path_.c_str()));
  struct flock whole {};
  whole.l_type = F_WRLCK;
  if (fcntl(file.get(), F_OFD_SETLK, &whole) == 0) return is_linked(file) ? std::move(file) : Descriptor();
  if (errno != EAGAIN && errno != EACCES) checked(-1, path_.c_str());
  return {};
}

double Folder::seconds_since_launch(const std::string& name) const {
  std::error_code error;
  const auto launch = std::filesystem::last_write_time(lock_path(name), error);
  return error ? 0 : std::chrono::duration<double>(std::chrono::file_clock::now() - launch).count();
}

bool Folder::is_starting(const std::string& name) const {
  const Descriptor file(open(lock_path(name).c_str(), O_RDONLY | O_NOFOLLOW | O_CLOEXEC));
  struct flock range = all_but_first_byte(F_RDLCK);
  return fcntl(file.get(), F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

void Folder::remove(const std::string& name) const {
  unlink(socket_path(name).c_str());
  unlink(lock_path(name).c_str());
}

// A socket's path must be short.
std::string Folder::socket_path(const std::string& name) const { return folder_.path() + "/" + name + ".socket"; }
std::string Folder::lock_path(const std::string& name) const { return folder_.path() + "/" + name + ".lock"; }

void mark_ready(const Descriptor& lock) {
  struct flock range = all_but_first_byte(F_UNLCK);
  fcntl(lock.get(), F_OFD_SETLK, &range);
}

bool is_linked(const Descriptor& file) {
  struct stat facts {};
  return fstat(file.get(), &facts) == 0 && facts.st_nlink > 0;
}

}  // namespace gpublas::service
