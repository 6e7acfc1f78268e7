// One LAPACK call, with any number of arguments, and what its routine's description makes of them.
#pragma once

#include <algorithm>
#include <array>
#include <initializer_list>
#include <span>
#include <string_view>

#include "core/call.h"

namespace gpublas {

#include "routines/solver_limits.inc"

// What an array holds: numbers of the call's precision, their real parts, or integers of the call's width.
enum class Element : std::uint8_t { number, real, integer };

constexpr Index size_of(Element element, Precision precision, Naming naming) {
  if (element == Element::integer) return is_ilp64(naming) ? sizeof(Index) : sizeof(int);
  return size_of(element == Element::real ? real_of(precision) : precision);
}

// An input or an output. A vector is one column.
struct Operand {
  Matrix matrix;
  Band read, written;
  Element element{};
  int position = 0;          // among the call's arguments
  bool is_constant = false;  // LAPACK may destroy any other, also where it makes no output of it

  [[nodiscard]] bool is_read() const { return !read.is_empty() && matrix.bytes() > 0; }
  [[nodiscard]] bool is_written() const { return !written.is_empty() && matrix.bytes() > 0; }
  [[nodiscard]] Operand block(const Region& region) const {
    return {matrix.block(region), read.from(region), written.from(region), element, position, is_constant};
  }
  [[nodiscard]] Operand columns(Range range) const { return block({{0, matrix.rows}, range}); }
};

// One of LAPACK's workspaces. Its length, if it has one, is the next argument.
struct Scratch {
  int position = 0;
  Element element{};
  double least = 0;  // elements
};

// A routine's speeds as shares of gemm's, and the latency that each column adds on the GPU.
struct Pace {
  double on_cpu = 1;
  double on_gpu = 1;
  double column_seconds = 0;
  bool is_serial = false;  // hosts run it on one thread, and `on_cpu` is a share of that one's gemm
};

// A list that needs no allocation.
template <class T, std::size_t Capacity>
class ShortList {
 public:
  ShortList(std::initializer_list<T> items) : size_(items.size()) { std::ranges::copy(items, items_.begin()); }
  void push_back(const T& item) { items_[size_++] = item; }
  [[nodiscard]] const T* begin() const { return items_.data(); }
  [[nodiscard]] const T* end() const { return items_.data() + size_; }

 private:
  std::array<T, Capacity> items_{};
  std::size_t size_;
};

struct SolverFacts {
  int first_bad = 0;  // from 1, as xerbla counts; 0 if there is none. Workspaces are the host's to judge
  bool is_query = false;
  bool has_scratch = false;  // as much as Netlib asks for
  double multiply_adds = 0;
  Pace pace;
  ShortList<Operand, kMostOperands> operands;
  ShortList<Scratch, kMostScratch> scratch;
};

struct Parameter {
  // A real number, or an integer that is a bound, may have a null address where the routine does not need it.
  enum class Kind : std::uint8_t { letter, size, leading, length, bound, real, operand, scratch, procedure, info };
  enum class In : std::uint8_t { always, real, complex, result };  // a function's result is in no argument list
  std::string_view name;
  Kind kind;
  In precisions;

  // The others are held by address.
  [[nodiscard]] bool is_value() const { return kind <= Kind::bound; }
  [[nodiscard]] bool is_integer() const { return is_value() && kind != Kind::letter; }
  [[nodiscard]] bool is_in(Precision precision) const {
    return precisions == In::always || precisions == (is_complex(precision) ? In::complex : In::real);
  }
};

struct SolverDescription {
  std::span<const Parameter> parameters;
  std::span<const Routine> steps;  // what the device must have
  SolverFacts (*facts)(const struct SolverCall&);
};

SolverDescription describe(Routine routine);

inline double real_at(const void* address, Precision precision) {
  if (address == nullptr) return 0;
  return is_double(precision) ? *static_cast<const double*>(address) : *static_cast<const float*>(address);
}

struct Argument {
  void* address = nullptr;
  Index value = 0;
};

struct SolverCall {
  Routine routine{};
  Precision precision{};
  Naming naming{};
  const host::HostBlas* host = nullptr;
  void* host_function = nullptr;  // the caller's own, if it has one, which then takes the call as it is
  std::array<Argument, kMostArguments> arguments{};  // in the order of the description

  [[nodiscard]] CallHead head() const { return {routine, precision, naming, host}; }
  [[nodiscard]] std::span<const Parameter> parameters() const { return describe(routine).parameters; }
  [[nodiscard]] SolverFacts facts() const { return describe(routine).facts(*this); }

  [[nodiscard]] char letter(int position) const { return static_cast<char>(arguments[position].value); }
  [[nodiscard]] Index integer(int position) const { return arguments[position].value; }
  [[nodiscard]] Index bound(int position) const { return integer(position); }
  [[nodiscard]] double real(int position) const { return real_at(address(position), precision); }
  [[nodiscard]] const void* address(int position) const { return arguments[position].address; }

  // -1 if the routine has no such argument.
  [[nodiscard]] int position_of(std::string_view name) const;
  // Moves an operand to a matrix of the same shape.
  void relocate(const Operand& operand, const Matrix& place);
  [[nodiscard]] bool has_lengths() const;
  // The same call, asking for the best lengths of its workspaces.
  [[nodiscard]] SolverCall as_query() const;
  // A function has no info, and these then do nothing.
  [[nodiscard]] int info() const;
  void set_info(int info) const;
};

// Empty, or zero, if the routine has no such argument.
Operand operand_named(const SolverCall& call, std::string_view name);
char letter_named(const SolverCall& call, std::string_view name);

constexpr double flops_of(double multiply_adds, Precision precision) {
  return (is_complex(precision) ? 8 : 2) * multiply_adds;
}

}  // namespace gpublas
