// A copy of an array in any kind of memory, on a real or a simulated GPU.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace suite {

enum class Memory : std::uint8_t { pageable, pinned, promised, managed, device };

class Placed {
 public:
  Placed(std::span<std::byte> original, Memory memory);
  template <class Values>
  Placed(Values& original, Memory memory) : Placed(std::as_writable_bytes(std::span(original)), memory) {}
  ~Placed();
  Placed(const Placed&) = delete;
  Placed& operator=(const Placed&) = delete;

  template <class T = void>
  [[nodiscard]] T* data() const {
    return static_cast<T*>(data_);
  }
  // Copies it back over the original.
  void fetch() const;

 private:
  std::span<std::byte> original_;
  Memory memory_;
  void* data_;
};

}  // namespace suite
