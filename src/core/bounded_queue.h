// A fixed-size queue for any number of producers and consumers, without locks.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <optional>

namespace gpublas {

template <class Item, std::size_t Capacity>
class BoundedQueue {
 public:
  BoundedQueue() {
    for (std::size_t i = 0; i < Capacity; ++i) cells_[i].turn.store(i, std::memory_order_relaxed);
  }

  // False if the queue is full.
  bool push(const Item& item) {
    const std::optional<std::size_t> position = claim(tail_, 0);
    if (!position) return false;
    Cell& cell = cells_[*position % Capacity];
    cell.item = item;
    cell.turn.store(*position + 1, std::memory_order_release);
    return true;
  }

  std::optional<Item> pop() {
    const std::optional<std::size_t> position = claim(head_, 1);
    if (!position) return std::nullopt;
    Cell& cell = cells_[*position % Capacity];
    const Item item = cell.item;
    cell.turn.store(*position + Capacity, std::memory_order_release);
    return item;
  }

  // Sequentially consistent with push(), so that a consumer can decide to sleep.
  [[nodiscard]] bool empty() const { return head_.load() == tail_.load(); }

 private:
  // `turn` is p when the cell awaits the push at position p, and p + 1 when it awaits the pop.
  struct alignas(64) Cell {
    std::atomic<std::size_t> turn;
    Item item;
  };

  std::optional<std::size_t> claim(std::atomic<std::size_t>& cursor, std::size_t lead) {
    for (;;) {
      std::size_t position = cursor.load(std::memory_order_relaxed);
      const std::size_t turn = cells_[position % Capacity].turn.load(std::memory_order_acquire);
      if (turn < position + lead) return std::nullopt;
      if (turn == position + lead && cursor.compare_exchange_weak(position, position + 1)) return position;
    }
  }

  std::array<Cell, Capacity> cells_{};
  alignas(64) std::atomic<std::size_t> head_{0};
  alignas(64) std::atomic<std::size_t> tail_{0};
};

}  // namespace gpublas
