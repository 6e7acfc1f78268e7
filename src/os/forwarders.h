// Code for a GOT entry to lead to, so that we see a call's arguments on its way to the original function. It leaves no
// frame on the stack, and so also serves variadic functions. For Linux, and for integers and pointers only.
#pragma once

#include <cstddef>
#include <cstdint>

namespace gpublas::os {

class CallArguments {
 public:
  explicit CallArguments(const std::uintptr_t* saved) : saved_(saved) {}
  [[nodiscard]] int integer(std::size_t position) const;

 private:
  const std::uintptr_t* saved_;
};

struct Forwarding {
  const void* original;
  void (*observe)(const Forwarding& self, CallArguments arguments) noexcept;
};

// Null once they have run out. `forwarding` must last for the life of the process.
const void* new_forwarder(const Forwarding& forwarding);

}  // namespace gpublas::os
