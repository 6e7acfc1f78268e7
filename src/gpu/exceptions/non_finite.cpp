#include "gpu/exceptions/non_finite.h"

#include <cstring>

#include "gpu/read_pattern.h"

namespace gpublas::gpu {
namespace {

template <class Bits>
Specials specials_among(const std::byte* data, Index bytes, int fraction_bits) {
  const Bits infinity = ~Bits{0} >> 1 >> fraction_bits << fraction_bits, quiet = Bits{1} << (fraction_bits - 1);
  Specials all = 0;
  for (Index offset = 0; offset < bytes; offset += Index{sizeof(Bits)}) {
    Bits bits = 0;
    std::memcpy(&bits, data + offset, sizeof bits);
    bits = bits << 1 >> 1;
    if (bits >= infinity) all |= bits == infinity ? kInfinity : (bits & quiet) != 0 ? kQuietNan : kSignallingNan;
  }
  return all;
}

}  // namespace

// Adding one to an exponent carries into the sign only if the exponent is all ones.
bool are_finite(const std::byte* data, Index bytes, Precision precision) {
  typedef std::uint64_t Words __attribute__((vector_size(16)));
  const std::uint64_t exponents = is_double(precision) ? 0x7FF0000000000000 : 0x7F8000007F800000;
  const std::uint64_t ones = exponents & ~(exponents << 1), signs = exponents + ones;
  const Index part = bytes / (kWays * kLine) * kLine;
  Words carries{};
  for (Index offset = 0; offset < part; offset += kLine) {
    for (Index way = 0; way < kWays; ++way) {
      const std::byte* line = data + way * part + offset;
      __builtin_prefetch(line + kAhead);
      for (Index i = 0; i < kLine; i += Index{sizeof(Words)}) {
        Words words;
        std::memcpy(&words, line + i, sizeof words);
        carries |= (words & exponents) + ones;
      }
    }
  }
  return ((carries[0] | carries[1]) & signs) == 0 &&
         specials_in(data + kWays * part, bytes - kWays * part, precision) == 0;
}

Specials specials_in(const std::byte* data, Index bytes, Precision precision) {
  return is_double(precision) ? specials_among<std::uint64_t>(data, bytes, 52)
                              : specials_among<std::uint32_t>(data, bytes, 23);
}

}  // namespace gpublas::gpu
