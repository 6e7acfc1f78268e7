#include "bench/case.h"

#include <algorithm>
#include <climits>
#include <cmath>
#include <stdexcept>
#include <vector>

#include "bench/text.h"

namespace gpublas::bench {
namespace {

Call named_routine(const std::string& name) {
  for (std::size_t routine = 0; routine < kRoutines; ++routine) {
    for (std::size_t precision = 0; precision < kPrecisions; ++precision) {
      const Call call{.routine = static_cast<Routine>(routine), .precision = static_cast<Precision>(precision)};
      const bool exists = call.routine == Routine::gemm || call.precision == Precision::s;
      if (exists && name == routine_name(call.routine, call.precision).data()) return call;
    }
  }
  throw std::invalid_argument("there is no routine '" + name + "'");
}

Index parse_size(const std::string& text, double least) {
  const double size = parse_number(text);
  if (size < least || size > INT_MAX || size != std::floor(size)) throw std::invalid_argument("bad size " + text);
  return static_cast<Index>(size);
}

Op parse_op(char letter) { return static_cast<Op>(std::string_view("ntc").find(letter)); }

Scalar scalar(Precision precision, double value) {
  return with_type(precision, [value]<class T>(T) { return Scalar(T(static_cast<decltype(std::abs(T()))>(value))); });
}

void give_shapes(Call& call, Index m, Index n, Index k, Index padding) {
  const Index size = with_type(call.precision, [](auto zero) -> Index { return sizeof zero; });
  if (call.routine == Routine::gemm) {
    const auto matrix = [&](Op op, Index rows, Index cols) {
      const Region shape = stored(op, {0, rows}, {0, cols});
      return Matrix{nullptr, shape.rows.size(), shape.cols.size(), shape.rows.size() + padding, size};
    };
    call.a = matrix(call.op_a, m, k);
    call.b = matrix(call.op_b, k, n);
    call.c = matrix(Op::none, m, n);
    return;
  }
  call.a = {nullptr, 1, n, 1 + padding, size};
  if (call.routine == Routine::dot) call.b = call.a;
  call.c = call.is_reduction() ? Matrix{nullptr, 1, 1, 1, call.routine == Routine::iamax ? 8 : size} : call.a;
}

}  // namespace

Case parse_case(const std::string& name) {
  const std::vector<std::string> fields = split(lower_case(name), ':');
  if (fields.size() < 2) throw std::invalid_argument("'" + name + "' is not ROUTINE:SIZE");
  Call call = named_routine(fields[0]);
  call.alpha = Scalar::one(call.precision);
  Index padding = 0;
  for (const std::string& option : std::vector(fields.begin() + 2, fields.end())) {
    if (option.starts_with("pad=")) {
      padding = parse_size(option.substr(4), 0);
    } else if (call.routine == Routine::gemm && option.starts_with("beta=")) {
      call.beta = scalar(call.precision, parse_number(option.substr(5)));
    } else if (call.routine == Routine::gemm && option.size() == 2 && option.find_first_not_of("ntc") > 1) {
      call.op_a = parse_op(option[0]);
      call.op_b = parse_op(option[1]);
    } else {
      throw std::invalid_argument(fields[0] + " has no option '" + option + "'");
    }
  }
  std::vector<std::string> sizes = split(fields[1], 'x');
  if (sizes.size() == 1) sizes.assign(3, std::string(sizes[0]));
  if (sizes.size() != 3) throw std::invalid_argument("'" + fields[1] + "' is neither N nor MxNxK");
  give_shapes(call, parse_size(sizes[0], 1), parse_size(sizes[1], 1), parse_size(sizes[2], 1), padding);
  return {lower_case(name), call};
}

}  // namespace gpublas::bench
