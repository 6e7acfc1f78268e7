#pragma once

#include <pthread.h>

#include <atomic>

namespace gpublas {

// What a lambda without captures returned the first time. Unlike a static variable's guard, this does not hang a child
// that was forked while another thread was computing the value.
template <class Make>
const auto& once(Make /*make*/) {
  static constinit decltype(Make()()) value{};
  static constinit std::atomic<bool> ready{false};
  static constinit pthread_once_t control = PTHREAD_ONCE_INIT;
  if (ready.load(std::memory_order_acquire)) return value;
  pthread_once(&control, [] {
    value = Make()();
    ready = true;
  });
  return value;
}

}  // namespace gpublas
