#pragma once

#include <cstddef>

#include "core/precision.h"

namespace gpublas::cpu {

// Memory for one thread's packed operands, borrowed from a stock that is kept between calls.
class Scratch {
 public:
  static constexpr Index kBytes = 4 << 20;

  Scratch();
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  // Null if the system has no memory to give.
  template <class T>
  [[nodiscard]] T* data() const {
    return static_cast<T*>(memory_);
  }

 private:
  void* memory_ = nullptr;
};

}  // namespace gpublas::cpu
