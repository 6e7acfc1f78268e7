// One call of any BLAS routine with random arguments, made by name on gpublas and on OpenBLAS.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "blas/placed.h"
#include "support/interface.h"
#include "support/numbers.h"

namespace suite {

// Which elements of a matrix a routine may touch.
struct Part {
  enum class Layout : std::uint8_t { full, band, packed };
  enum class Diagonal : std::uint8_t { ordinary, real, unit, dominant };
  static constexpr int kAll = 1 << 28;

  Layout layout = Layout::full;
  int below = kAll;
  int above = kAll;
  Diagonal diagonal = Diagonal::ordinary;
};

// A naming's way to write a routine's name.
struct Spelling {
  const char* prefix;
  const char* fortran_suffix;
  const char* cblas_suffix;
};

// Most methods add the next argument, in the order of the Fortran routine's list.
class Comparison {
 public:
  enum class Result : std::uint8_t { none, real, wide, complex, position };
  enum class Use : std::uint8_t { read, updated, overwritten };

  Comparison(char precision, support::Interface interface, support::Random& source)
      : random(source), precision_(precision), interface_(interface) {}

  [[nodiscard]] bool is_complex() const { return precision_ == 'c' || precision_ == 'z'; }

  void layout();
  // For omatcopy, whose Fortran form has a layout too.
  void order();
  char trans(std::string_view choices = "NTC") { return option(choices, "NTC", 111); }
  char uplo() { return option("UL", "UL", 121); }
  char diag() { return option("NU", "NU", 131); }
  char side() { return option("LR", "LR", 141); }
  int integer(int value);
  // Mostly small, and at times up to `largest`.
  int size(int largest);

  void alpha(bool real = false);
  // Says how the routine then uses its output.
  Use beta(bool real = false);
  void reals(std::vector<double> values);

  // These add the increment or leading dimension too.
  void vector(int n, Use use, bool may_run_backwards = true);
  void matrix(int rows, int cols, Use use, Part part = {});

  // Empty if the two agree, to the rounding error of `terms` products of numbers below 1 in each part.
  [[nodiscard]] std::string difference(const std::string& name, const Spelling& spelling, const std::string& oracle,
                                       Result result, int terms) const;

  // For an oracle that lacks the routine: it is not given this argument, or is given it twice.
  void withhold_last() { arguments_.back().times_for_oracle = 0; }
  void repeat_last() { arguments_.back().times_for_oracle = 2; }

  support::Random& random;

 private:
  struct Argument {
    enum class Kind : std::uint8_t { integer, option, scalar, array };
    Kind kind;
    std::int64_t number = 0;
    char letter = 0;
    std::vector<double> values{};  // NaN where the routine must not look
    Use use = Use::read;
    int times_for_oracle = 1;
    Memory memory = Memory::pageable;
  };
  class Invocation;

  char option(std::string_view choices, std::string_view letters, int first_value);
  void scalar(double real, double imaginary, bool is_real);
  Argument& array(std::size_t elements, Use use);
  [[nodiscard]] std::size_t parts() const { return is_complex() ? 2 : 1; }
  [[nodiscard]] bool is_single() const { return precision_ == 's' || precision_ == 'c'; }
  [[nodiscard]] std::string describe(const std::string& name) const;

  char precision_;
  support::Interface interface_;
  bool row_major_ = interface_ == support::Interface::row_major;
  std::vector<Argument> arguments_;
};

}  // namespace suite
