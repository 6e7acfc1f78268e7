// A program, linked to the shipped library, that plays the scenes named on its command line. It exits with 1 at the
// first thing that is wrong.
#pragma once

#include <gpublas.h>
#include <sys/types.h>

#include <functional>
#include <span>
#include <string_view>

namespace scenes {

struct Scene {
  std::string_view name;
  void (*play)();
};
#define SCENE(name) \
  scenes::Scene { #name, name }

std::span<const Scene> lifetime(), threads(), beside_cuda(), environment(), operands(), soak(), starting();

void require(bool condition, const char* what);

// The child exits with 0 after `body`, and is killed if it takes long.
pid_t start_child(const std::function<void()>& body);
void await_child(pid_t child);

// A number from /proc/self/status, such as "VmRSS".
long process_status(const char* field);
// Polls, for many seconds at most.
void await(const std::function<bool()>& condition, const char* what);

// False if CUDA runs in this process, and so is of no use to its children.
bool has_service();

// Whether the GPU completed a call during `body`.
bool uses_gpu(const std::function<void()>& body);

}  // namespace scenes
