// An entry point's arguments, kept for a replay. It is one class for each signature, since one for each symbol would
// take half as long again to compile.
#pragma once

#include <type_traits>

#include "host/binding.h"
#include "route/replay.h"

namespace gpublas::abi {

template <class Result, class OnOriginal>
class AsCalled final : public route::Replay {
 public:
  explicit AsCalled(OnOriginal on_original) : on_original_(on_original) {}

  // The value of `(call, as_called)` has the call's result, unless it was replayed. A comma takes a void call too.
  template <class Ours>
  friend AsCalled& operator,(Ours ours, AsCalled& self) {
    if (!self.is_done()) self.result_ = ours;
    return self;
  }
  [[nodiscard]] Result result() const { return static_cast<Result>(result_); }

 private:
  void run() override {
    if constexpr (std::is_void_v<Result>) {
      on_original_();
    } else {
      result_ = on_original_();
    }
  }

  OnOriginal on_original_;
  std::conditional_t<std::is_void_v<Result>, bool, Result> result_{};
};

template <class Result, class... Arguments>
auto as_called(const host::Binding& binding, Arguments... arguments) {
  const auto on_original = [&binding, arguments...] {
    return binding.call_host<Result>(binding.original, arguments...);
  };
  return AsCalled<Result, decltype(on_original)>(on_original);
}

}  // namespace gpublas::abi
