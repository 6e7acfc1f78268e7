// How far the other side's result may lie from the one at hand.
#pragma once

#include <cmath>
#include <limits>

#include "core/precision.h"

namespace gpublas::canonical {

class Doubt {
 public:
  // `largest` is the largest value's modulus.
  Doubt(Precision precision, double largest)
      : epsilon_(is_double(precision) ? std::numeric_limits<double>::epsilon() : std::numeric_limits<float>::epsilon()),
        largest_(largest),
        of_value_(std::pow(epsilon_, 0.75) * largest) {}

  [[nodiscard]] double epsilon() const { return epsilon_; }
  // eps^(3/4) of the largest value, which allows for a factor of eps^(-1/4) from the order and the value's condition
  // number.
  [[nodiscard]] double of_value() const { return of_value_; }
  // For a vector of length 1 whose value is that far from the next. Values that share half of their digits count as
  // repeated, and then any vector may come.
  [[nodiscard]] double of_vector(double gap) const {
    return gap > std::sqrt(epsilon_) * largest_ ? of_value_ / gap : HUGE_VAL;
  }

 private:
  double epsilon_, largest_, of_value_;
};

}  // namespace gpublas::canonical
