// The little that the engine needs from a GPU. One thread at a time calls it.
#pragma once

#include <array>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/settings.h"
#include "core/solver_call.h"
#include "gpu/kernels/own_kernel.h"
#include "gpu/profile.h"
#include "gpu/task.h"

namespace gpublas::gpu {

// A queue is a CUDA stream. Work on one queue runs in order. Between queues there is no order except through events.
// Two compute queues let one kernel fill the multiprocessors that another's last wave leaves idle.
enum class Queue : std::uint8_t { upload, compute, second_compute, download };
inline constexpr std::array kQueues{Queue::upload, Queue::compute, Queue::second_compute, Queue::download};

template <class T>
using PerQueue = std::array<T, kQueues.size()>;

inline constexpr int kEventsPerQueue = 64;

struct Event {
  Queue queue;
  int number;
  bool is_only_polled = false;  // no queue will wait for it
};

// A kernel that runs `count` times, each on operands so many elements past the last.
struct Repeat {
  Index count = 1;
  PerRole<Index> strides;
};

// Holds its text in place, so that reporting a failure cannot fail for want of memory.
class DeviceError : public std::exception {
 public:
  explicit DeviceError(const char* what, const char* detail = nullptr) {
    std::snprintf(text_.data(), text_.size(), detail != nullptr ? "%s: %s" : "%s", what, detail);
  }
  [[nodiscard]] const char* what() const noexcept override { return text_.data(); }

 private:
  std::array<char, 256> text_{};
};

// The program reset the GPU. Everything that the Device held is gone, but a new Device will work.
struct DeviceReset : DeviceError {
  using DeviceError::DeviceError;
};

// The service went away while a device was being opened. Another service may work.
struct DeviceLost : DeviceError {
  using DeviceError::DeviceError;
};

// There is no driver, or it finds no GPU. That is no fault, so it is reported only to those who ask.
struct NoGpu : DeviceError {
  using DeviceError::DeviceError;
};

// Every operation but leave() may throw DeviceError.
class Device {
 public:
  virtual ~Device() = default;

  // These bracket all other operations, and leave the thread's own CUDA state as they found it.
  virtual void enter() = 0;
  virtual void leave() noexcept = 0;

  // Whether the caller leaves a core on which the service may poll. It holds until it is said again.
  virtual void spare_a_core(bool /*is_spare*/) noexcept {}

  // A link rate of 0 asks for it to be measured.
  virtual Profile profile() = 0;

  virtual Index free_memory() = 0;
  // Null if there is not that much.
  virtual std::byte* allocate(Index bytes) = 0;
  virtual void release(std::byte* memory) = 0;
  // The same for memory that outlasts the device, and that others in its address space may use and release.
  virtual std::byte* allocate_shared(Index bytes) { return allocate(bytes); }
  virtual void release_shared(std::byte* memory) { release(memory); }
  virtual std::byte* allocate_pinned(Index bytes) = 0;
  // Page-locks memory that the caller owns, if the system allows.
  virtual void pin(std::byte* memory, Index bytes) = 0;
  virtual void unpin(std::byte* memory) = 0;

  // Blocks until the work that the program itself has queued on this GPU is complete.
  virtual void await_program() = 0;

  // False if the device is too full. It must precede their launch.
  virtual bool load_own_kernels() = 0;
  // The bytes of scratch that a step of a solver needs, or nothing if the device cannot run it.
  virtual std::optional<Index> scratch_for(const SolverCall& step) = 0;

  // These queue work and as a rule return at once. A solver's step and an emulated product may wait for the GPU, and
  // any of them for room in a channel. A step's operands and info lie on the device, its integers have 32 bits, and
  // `scratch` stands for all its workspaces.
  virtual void prefetch(const Matrix& managed) = 0;
  virtual void upload(Queue queue, const Matrix& pinned, const Matrix& device) = 0;
  virtual void download(Queue queue, const Matrix& device, const Matrix& pinned) = 0;
  virtual void launch(Queue queue, const Call& call, const Repeat& repeat) = 0;
  // In the precision of its operands, whatever GPUBLAS_PRECISION allows.
  virtual void launch_exactly(Queue queue, const Call& call, const Repeat& repeat) = 0;
  virtual void launch(Queue queue, const SolverCall& step, const Matrix& scratch) = 0;
  virtual void launch(Queue queue, const OwnKernel& kernel) = 0;
  virtual void record(Event event) = 0;
  virtual void wait(Queue queue, Event event) = 0;

  virtual bool reached(Event event) = 0;
  // Blocks until every queue is empty.
  virtual void drain() = 0;
};

// A device that this process drives itself. The service needs these further operations to drive it for another.
class LocalDevice : public Device {
 public:
  // Has the GPU write a value to pinned memory once the work so far on this queue is complete.
  virtual void signal(Queue queue, std::uint32_t* pinned, std::uint32_t value) = 0;
  // Whether every queue is empty. Unlike a signal that never comes, it shows a fault.
  virtual bool is_idle() = 0;
  // So far. leave() also adds them to GPUBLAS_EMULATED_KERNELS.
  virtual Index emulated_kernels() { return 0; }
};

// All that a device may know of its user's settings: the service has many users.
struct DeviceOptions {
  Arithmetic arithmetic = Arithmetic::automatic;
  bool reproducible = false;
  bool has_small_staging = false;
};

inline void drain_if_able(Device& device) noexcept {
  try {
    device.drain();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): then it has stopped for good
  }
}

class Entered {
 public:
  explicit Entered(Device& device) : device_(device) { device.enter(); }
  ~Entered() { device_.leave(); }
  Entered(const Entered&) = delete;
  Entered& operator=(const Entered&) = delete;

 private:
  Device& device_;
};

// The build links one definition of the functions below: CUDA's, none, or a test's.

// Whether there is a GPU, as far as the file system shows: this neither loads nor starts the driver. Throws NoGpu if
// not.
void require_gpu();
// False for a device that tests want in their own process.
bool suits_service() noexcept;

// The rest of this group loads and starts the driver, and throws DeviceError, with the cause, if no GPU is usable.
int count_devices();
// Whether a context on this GPU would keep every other process off it.
bool is_exclusive(int number);
std::unique_ptr<LocalDevice> open_device(int number, const DeviceOptions& options);

// Lets devices take the steps of this LAPACK routine; one must have been opened. Null, or why they cannot. Any thread
// may call it.
const char* open_solver(Routine routine, Precision precision) noexcept;

// Labels and texts, for people: the software in use and each GPU. Throws DeviceError.
std::vector<std::pair<std::string, std::string>> describe_system();

// The folders that decide which of CUDA's libraries a process gets, without those that hold none.
struct LibraryFolders {
  std::vector<std::string> preferred;  // in the program's Python or conda environment, or on the loader's path
  std::vector<std::string> others;     // that are searched last
};
// `programs` are the paths by which the program is started.
LibraryFolders library_folders(std::span<const std::string> programs);

// Whether anything in this process has started the driver. It never loads or starts it.
bool is_driver_started() noexcept;

// What lies at this address. It never loads or starts the driver, and any thread may call it.
Location locate(const std::byte* address) noexcept;
// Copies between CPU memory and `gpu_side`, one of the two, after the program's own work there. Throws DeviceError.
void copy_now(const Matrix& from, const Matrix& to, const std::byte* gpu_side);

}  // namespace gpublas::gpu
