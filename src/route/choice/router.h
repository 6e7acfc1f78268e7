// The choice between CPU and GPU in automatic mode. It takes a call's modelled times, corrects them from the calls that
// it has timed, and picks the side on which the program gains most. Any thread may use it: an update that is lost to a
// race does no harm, so there are no locks.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "route/decision.h"

namespace gpublas::route {

enum class Side : std::uint8_t { cpu, gpu };

template <class T>
struct PerSide {
  T cpu{};
  T gpu{};

  T& operator[](Side side) { return side == Side::cpu ? cpu : gpu; }
  const T& operator[](Side side) const { return side == Side::cpu ? cpu : gpu; }
};

struct Question {
  // Keys other than 0. Calls of a kind have one routine and like sizes. Those of a class run at about one pace.
  std::uint64_t kind = 0, broad_class = 0;
  // By the model: the call's seconds beside the calls that are there now, and those by which it would delay them.
  PerSide<double> modelled{}, delay{};
  int callers = 1;          // threads that are making such calls
  bool has_helpers = true;  // other threads share its work, and fall asleep while the other side has it
  int ranks = 1;            // processes that make such calls in step, and then wait for the slowest
};

struct Choice {
  Reason reason;
  PerSide<double> cost{};  // the seconds by which the call is expected to delay the program's threads
};

class Router {
 public:
  Choice choose(const Question& call);
  void observe(const Question& call, Side side, double seconds);

 private:
  // A moving average of measured over modelled time.
  struct Estimate {
    static constexpr int kSamplesRemembered = 8;

    std::atomic<float> ratio;
    std::array<std::atomic<float>, kSamplesRemembered> latest;  // the newest first
    std::atomic<int> samples;

    [[nodiscard]] double or_else(double prior) const { return samples > 0 ? ratio.load() : prior; }
    void add(double sample, double least, double prior, int ranks);
  };
  struct Record {
    std::atomic<std::uint64_t> key;
    PerSide<Estimate> estimates;
    std::atomic<float> budget;  // seconds that a trial of the slower side may lose
    std::atomic<bool> is_on_trial;
  };

  Record& record_of(std::uint64_t key);
  double ratio_of(const Question& call, Side side);

  std::array<Record, 4096> records_{};
  std::atomic<Side> last_side_{Side::cpu};
  std::atomic<double> credit_{0};  // what the calls since would have gained on the other side
};

}  // namespace gpublas::route
