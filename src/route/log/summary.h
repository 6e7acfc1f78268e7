// What a run's calls came to, and its two forms.
#pragma once

#include <string>
#include <vector>

#include "route/log/tally.h"
#include "route/log/words.h"

namespace gpublas::route {

struct Summary {
  struct Row {
    std::string routine;
    Place place;
    ReasonWords reason;
    Index calls;
    double seconds;
    Index bytes_up, bytes_down;
    std::vector<Size> typical{};
  };
  struct Rejection {
    const char* routine;
    const char* check;
    Index times;
  };

  static Summary of(Tally& tally, Reading reading);

  [[nodiscard]] bool is_empty() const { return rows.empty() && remarks.empty(); }
  [[nodiscard]] double share_inside() const { return seconds_inside / seconds_of_run; }
  // If the calls within a GPU's reach took no time. Nothing if they are nearly all that there is.
  [[nodiscard]] std::optional<double> most_gain() const;

  void print() const;
  // One line.
  [[nodiscard]] std::string json() const;

  std::vector<Row> rows;
  std::vector<Rejection> rejections;
  std::vector<std::string> remarks;
  std::string gpu;
  int processes = 0;
  double seconds_of_run = 0;
  double seconds_inside = 0;
  double seconds_within_reach = 0;
};

}  // namespace gpublas::route
