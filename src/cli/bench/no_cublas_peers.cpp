#include <stdexcept>

#include "cli/bench/peer.h"

namespace gpublas::bench {

std::vector<Variant> cublas_variants() {
  const auto absent = []() -> std::unique_ptr<Runner> { throw std::runtime_error("this build has no CUDA support"); };
  return {{"copy", "", absent}, {"resident", "", absent}, {"floor", "", absent}};
}

}  // namespace gpublas::bench
