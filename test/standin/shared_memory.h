// How much of the GPU's memory each living process holds.
#pragma once

#include <array>
#include <atomic>
#include <cstdlib>

#include "standin/system.h"

namespace standin {

class SharedMemory {
 public:
  static constexpr std::size_t kTotal = std::size_t{1} << 30;

  SharedMemory() : table_(static_cast<Table*>(map_file(std::getenv("STANDIN_GPU"), sizeof(Table)))) {
    own_ = &table_->holders.at(table_->count++);
    own_->process = getpid();
  }

  [[nodiscard]] std::size_t free() const { return kTotal - std::min(used(), kTotal); }

  bool take(std::size_t bytes) {
    own_->bytes += bytes;
    if (used() <= kTotal) return true;
    give_back(bytes);
    return false;
  }
  void give_back(std::size_t bytes) { own_->bytes -= bytes; }
  void give_back_all() { own_->bytes = 0; }

 private:
  struct Holder {
    std::atomic<pid_t> process;
    std::atomic<std::size_t> bytes;
  };
  struct Table {
    std::atomic<std::size_t> count;
    std::array<Holder, 128> holders;
  };

  [[nodiscard]] std::size_t used() const {
    std::size_t bytes = 0;
    for (const Holder& holder : table_->holders) {
      if (holder.bytes > 0 && is_alive(holder.process)) bytes += holder.bytes;
    }
    return bytes;
  }

  Table* table_;
  Holder* own_;
};

}  // namespace standin
