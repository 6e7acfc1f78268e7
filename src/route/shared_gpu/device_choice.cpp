#include "route/shared_gpu/device_choice.h"

#include <algorithm>
#include <numeric>

#include "core/message.h"

namespace gpublas::route {
namespace {

// The GPUs that GPUBLAS_DEVICES names. Empty if it does not, or names one that is not there.
std::vector<int> named_devices(const DeviceList& list, int present) {
  std::vector<int> numbers(list.numbers.begin(), list.numbers.begin() + list.count);
  if (list.all) {
    numbers.resize(present);
    std::iota(numbers.begin(), numbers.end(), 0);
  }
  const auto absent = std::ranges::find_if(numbers, [present](int number) { return number >= present; });
  if (absent == numbers.end() || present == 0) return numbers;
  print_line("ignoring GPUBLAS_DEVICES: there is no GPU %d; expected all, or numbers from 0 to %d", *absent,
             present - 1);
  return {};
}

}  // namespace

DeviceChoice choose_devices(const Settings& settings, int present) {
  const int own = settings.ranks.own, ranks = settings.ranks.count;
  std::vector<int> pool = named_devices(settings.devices, present);
  if (pool.empty()) pool = named_devices({.all = true}, std::clamp(present, 1, ranks));
  const int size = static_cast<int>(pool.size());

  DeviceChoice choice{{}, settings.gpu_memory};
  for (int entry = own % size; entry < size; entry += ranks) choice.numbers.push_back(pool[entry]);
  // GPUs of different kinds round differently, and jobs go to whichever is free.
  if (settings.reproducible) choice.numbers.resize(1);
  if (choice.cap.chosen) return choice;

  int sharers = 0;
  for (int rank = 0; rank < ranks; ++rank) sharers += pool[rank % size] == choice.numbers.front() ? 1 : 0;
  // The rest is for the ranks' contexts; and tiles stay the same only if the memory that they need is always free.
  const double usable = settings.reproducible ? 0.5 : sharers > 1 ? 0.8 : 1;
  choice.cap.share = usable / std::max(sharers, 1);
  return choice;
}

}  // namespace gpublas::route
