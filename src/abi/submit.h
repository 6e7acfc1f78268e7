// The trivial cases of Levels 2 and 3 are settled here, so that no executor can disagree on them.
#pragma once

#include "abi/caller.h"

namespace gpublas::abi {

inline bool has_output(const Call& call) { return call.c.rows > 0 && call.c.cols > 0; }

template <class T>
bool has_product(const Call& call) {
  return has_output(call) && call.depth() > 0 && call.alpha.as<T>() != T(0);
}

template <class T>
void submit(const Caller& caller, Call& call) {
  if (has_product<T>(call)) [[likely]] {
    caller.dispatch(call);
  } else if (has_output(call)) {
    caller.scale_output(call);
  }
}

}  // namespace gpublas::abi
