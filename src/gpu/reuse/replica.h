// An array's copy on one GPU. It is filled as calls bring its parts, since only a call's own operands are sure to be
// there, and not to be written meanwhile.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>

#include "gpu/reuse/slabs.h"

namespace gpublas::gpu {

// The elements of a matrix that a call reads.
struct Part {
  Matrix matrix;
  Band band{};

  // It may say false where it does not know.
  [[nodiscard]] bool contains(const Part& other) const;
};

// Any thread may use it.
class Replica {
 public:
  enum class Filling : std::uint8_t { was_there, sent, awaited, failed };

  Replica(Range addresses, Allotment memory) : addresses_(addresses), memory_(std::move(memory)) {}

  [[nodiscard]] const SharedBlock& block() const { return memory_.slab->block; }
  [[nodiscard]] std::byte* address_of(const std::byte* on_cpu) const {
    return memory_.data + (reinterpret_cast<std::intptr_t>(on_cpu) - addresses_.begin);
  }

  // Whether it has the part, or has yet to be sent as many bytes as it holds. Parts that overlap, such as a window that
  // slides over the array, could go on arriving for ever.
  [[nodiscard]] bool expects(const Part& part) const;
  // Has `send` upload the part, unless it is there or another thread is sending it. If that throws, all later fillings
  // fail.
  Filling fill(const Part& part, const std::function<void(const Matrix& from, const Matrix& to)>& send);

 private:
  struct Filled {
    explicit Filled(const Part& own) : part(own) {}
    Part part;
    std::atomic<bool> has_arrived{false};
  };

  // Null if there is none. The caller holds the lock.
  [[nodiscard]] const Filled* filled_with(const Part& part) const;

  Range addresses_;
  Allotment memory_;
  mutable std::mutex lock_;
  Index unsent_bytes_ = addresses_.size();
  std::multimap<const std::byte*, Filled> filled_;
  std::atomic<bool> has_failed_{false};
};

}  // namespace gpublas::gpu
