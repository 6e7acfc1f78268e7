#include "blas/comparison.h"

#include <dlfcn.h>

#include <cmath>
#include <deque>
#include <tuple>

#include "blas/suite.h"
#include "support/openblas.h"

namespace suite {

using support::Interface;

void Comparison::layout() {
  if (interface_ != Interface::fortran) order();
}

void Comparison::order() {
  row_major_ = option(interface_ == Interface::fortran ? "RC" : row_major_ ? "R" : "C", "RC", 101) == 'R';
}

char Comparison::option(std::string_view choices, std::string_view letters, int first_value) {
  const char letter = choices[random.between(0, static_cast<int>(choices.size()) - 1)];
  arguments_.push_back({Argument::Kind::option, first_value + static_cast<int>(letters.find(letter)), letter});
  return letter;
}

int Comparison::integer(int value) {
  arguments_.push_back({Argument::Kind::integer, value});
  return value;
}

int Comparison::size(int largest) {
  return integer(random.between(1, random.one_of({3, 20, 70, largest / 4, largest, largest})));
}

void Comparison::scalar(double real, double imaginary, bool is_real) {
  arguments_.push_back({.kind = Argument::Kind::scalar, .values = {real}});
  if (is_complex() && !is_real) arguments_.back().values.push_back(imaginary);
}

void Comparison::alpha(bool real) {
  const bool one = random.between(0, 3) == 0;
  scalar(one ? 1 : random.value<double>(), one ? 0 : random.value<double>(), real);
}

Comparison::Use Comparison::beta(bool real) {
  const int kind = random.between(0, 3);
  scalar(kind < 2 ? kind : random.value<double>(), kind < 3 ? 0 : random.value<double>(), real);
  return kind == 0 ? Use::overwritten : Use::updated;
}

void Comparison::reals(std::vector<double> values) { array(0, Use::read).values = std::move(values); }

Comparison::Argument& Comparison::array(std::size_t elements, Use use) {
  using enum Memory;
  const Memory memory = anywhere() && elements > 0
                            ? random.one_of({pageable, pinned, use == Use::read ? promised : pageable, managed, device})
                            : pageable;
  return arguments_.emplace_back(Argument{.kind = Argument::Kind::array,
                                          .values = std::vector<double>(elements * parts(), NAN),
                                          .use = use,
                                          .memory = memory});
}

void Comparison::vector(int n, Use use, bool may_run_backwards) {
  const int step = random.one_of({1, 1, 1, 2, 3});
  std::vector<double>& values = array(static_cast<std::size_t>(n - 1) * step + 1, use).values;
  for (std::size_t i = 0; i < n * parts(); ++i)
    values[i / parts() * step * parts() + i % parts()] = random.value<double>();
  integer(may_run_backwards && random.between(0, 3) == 0 ? -step : step);
}

void Comparison::matrix(int rows, int cols, Use use, Part part) {
  if (row_major_) {
    std::swap(rows, cols);
    std::swap(part.below, part.above);
  }
  const bool band = part.layout == Part::Layout::band;
  const bool packed = part.layout == Part::Layout::packed;
  const int ld = (band ? part.below + part.above + 1 : rows) + random.one_of({0, 0, 1, 5});
  const auto width = static_cast<std::size_t>(cols);
  std::vector<double>& values = array(packed ? width * (width + 1) / 2 : width * ld, use).values;
  // Such a triangle is well conditioned, so a solve's error is no larger than a product's.
  const bool triangular = part.diagonal == Part::Diagonal::unit || part.diagonal == Part::Diagonal::dominant;
  const double scale = triangular ? 0.25 / std::min(rows, std::max(part.below, part.above) + 1) : 1;
  std::size_t count = 0;
  for (int col = 0; col < cols; ++col) {
    for (int row = std::max(0, col - part.above); row < std::min(rows, col + part.below + 1); ++row, ++count) {
      double* element =
          &values[parts() *
                  (packed ? count : static_cast<std::size_t>(col) * ld + (band ? part.above + row - col : row))];
      if (row == col && part.diagonal == Part::Diagonal::unit) continue;
      for (std::size_t i = 0; i < parts(); ++i) element[i] = random.value<double>() * (row == col ? 1 : scale);
      if (row == col && triangular) element[0] += std::copysign(1, element[0]);
      // The imaginary part of a Hermitian diagonal has no effect.
      if (row == col && part.diagonal == Part::Diagonal::real && is_complex()) element[1] = 1000;
    }
  }
  if (!packed) integer(ld);
}

// The arguments in memory, and the call. On x86-64 and AArch64 Linux, integers and addresses travel in one sequence and
// reals in another, and surplus arguments do no harm: so one signature serves for every routine.
class Comparison::Invocation {
 public:
  // OpenBLAS is the oracle for ordinary values only, so it gets zeros where gpublas gets NaN.
  Invocation(const Comparison& comparison, bool for_oracle)
      : comparison_(comparison), fortran_(comparison.interface_ == Interface::fortran) {
    for (const Argument& argument : comparison.arguments_) {
      std::vector<double> values = argument.values;
      for (double& value : values) {
        if (std::isnan(value) || argument.use == Use::overwritten) value = for_oracle ? 0 : NAN;
      }
      const void* address = store(values, for_oracle ? Memory::pageable : argument.memory);
      for (int i = 0; i < (for_oracle ? argument.times_for_oracle : 1); ++i) pass(argument, address);
    }
  }

  std::complex<double> call(void* function, Result result) {
    const auto returned =
        comparison_.is_single() ? call_as<float>(function, result) : call_as<double>(function, result);
    for (const Placed& array : placed_) array.fetch();
    return returned;
  }

  [[nodiscard]] double value(std::size_t argument, std::size_t i) const {
    return comparison_.is_single() ? singles_[argument][i] : doubles_[argument][i];
  }

 private:
  const void* store(const std::vector<double>& values, Memory memory) {
    if (comparison_.is_single())
      return placed_.emplace_back(singles_.emplace_back(values.begin(), values.end()), memory).data();
    return placed_.emplace_back(doubles_.emplace_back(values), memory).data();
  }

  void pass(const Argument& argument, const void* values) {
    const bool has_values = argument.kind == Argument::Kind::scalar || argument.kind == Argument::Kind::array;
    if (!fortran_ && argument.kind == Argument::Kind::scalar && argument.values.size() == 1) {
      reals_.at(real_count_++) = argument.values[0];
    } else if (!fortran_ && !has_values) {
      words_.at(word_count_++) = argument.number;
    } else {
      const void* option =
          argument.kind == Argument::Kind::option ? static_cast<const void*>(&argument.letter) : &argument.number;
      words_.at(word_count_++) = reinterpret_cast<std::intptr_t>(has_values ? values : option);
    }
  }

  template <class R>
  std::complex<double> call_as(void* function, Result result) {
    const auto returning = [&]<class Value>(Value) {
      const auto invoke = [&](auto... word) {
        return reinterpret_cast<Value (*)(R, R, decltype(word)...)>(function)(static_cast<R>(reals_[0]),
                                                                              static_cast<R>(reals_[1]), word...);
      };
      return std::complex<double>(std::apply(invoke, words_));
    };
    switch (result) {
      case Result::real: return returning(R());
      case Result::wide: return returning(0.0);
      case Result::complex: return returning(std::complex<R>());
      case Result::position: return returning(0);
      case Result::none: returning(0);
    }
    return 0;
  }

  const Comparison& comparison_;
  bool fortran_;
  std::deque<std::vector<float>> singles_;
  std::deque<std::vector<double>> doubles_;
  std::deque<Placed> placed_;
  std::array<std::intptr_t, 16> words_{};
  std::array<double, 2> reals_{};
  std::size_t word_count_ = 0;
  std::size_t real_count_ = 0;
};

namespace {

// OpenBLAS's own scasum is wrong on some CPUs, so its sasum sums the real and the imaginary parts.
float scasum_by_parts(int n, const float* x, int increment) {
  auto* sasum = support::openblas_function<float(int, const float*, int)>("cblas_sasum");
  return sasum(n, x, 2 * increment) + sasum(n, x + 1, 2 * increment);
}

void* oracle_function(const std::string& symbol) {
  const auto by_address = [](const int* n, const float* x, const int* step) { return scasum_by_parts(*n, x, *step); };
  if (symbol == "cblas_scasum") return reinterpret_cast<void*>(&scasum_by_parts);
  if (symbol == "scasum_") return reinterpret_cast<void*>(+by_address);
  return support::openblas_function<void>(symbol.c_str());
}

}  // namespace

std::string Comparison::difference(const std::string& name, const Spelling& spelling, const std::string& oracle,
                                   Result result, int terms) const {
  const auto symbol = [&](const std::string& routine, const Spelling& way = {"", "_", ""}) {
    return way.prefix +
           (interface_ == Interface::fortran ? routine + way.fortran_suffix : "cblas_" + routine + way.cblas_suffix);
  };
  void* function = dlsym(RTLD_DEFAULT, symbol(name, spelling).c_str());
  if (function == nullptr) return symbol(name, spelling) + " is missing";
  Invocation ours(*this, false);
  Invocation theirs(*this, true);
  const std::complex<double> returned = ours.call(function, result);
  const std::complex<double> expected = theirs.call(oracle_function(symbol(oracle)), result);

  // Each library is within gamma(roundings) of the sum of the terms' sizes. A complex alpha a b has four real products.
  const int roundings = static_cast<int>(parts()) * terms + 4;
  const double bound =
      is_single() ? support::rounding_bound<float>(roundings) : support::rounding_bound<double>(roundings);
  const double tolerance = 2 * bound * (is_complex() ? 4 : 1) * (terms + 1);
  if (!(std::abs(returned - expected) <= (result == Result::position ? 0 : tolerance)))
    return describe(name) + ": wrong value returned";

  for (std::size_t position = 0; position < arguments_.size(); ++position) {
    const Argument& argument = arguments_[position];
    for (std::size_t i = 0; i < argument.values.size(); ++i) {
      const double actual = ours.value(position, i);
      const bool right = std::isnan(argument.values[i]) ? std::isnan(actual)
                                                        : std::abs(actual - theirs.value(position, i)) <=
                                                              (argument.use == Use::read ? 0 : tolerance);
      if (!right)
        return describe(name) + ": real " + std::to_string(i) + " of argument " + std::to_string(position + 1) +
               " is wrong";
    }
  }
  return {};
}

std::string Comparison::describe(const std::string& name) const {
  std::string text = name;
  for (const Argument& argument : arguments_) {
    switch (argument.kind) {
      case Argument::Kind::integer: text += " " + std::to_string(argument.number); break;
      case Argument::Kind::option: text += std::string(" ") + argument.letter; break;
      case Argument::Kind::scalar: text += " " + std::to_string(argument.values[0]); break;
      case Argument::Kind::array: text += " []";
    }
  }
  return text;
}

}  // namespace suite
