// The interface through which a call came: how its matrices lie, who hears of its bad arguments, and where it goes.
#pragma once

#include "abi/decode.h"
#include "abi/report.h"
#include "route/dispatch.h"
#include "route/shortcut.h"

namespace gpublas::abi {

class Caller {
 public:
  // `routine` is a name such as "dgemm". `naming` gives only the width of integers: a wheel's names share the body.
  static Caller fortran(Naming naming, const char* routine) { return {naming, routine, false, 0, 'C'}; }
  static Caller fortran(Naming naming, const char* routine, const char* order) {
    return {naming, routine, false, 1, decode(order)};
  }
  static Caller cblas(Naming naming, const char* routine, CBLAS_LAYOUT layout = CblasColMajor) {
    return {naming, routine, true, 1, decode(layout)};
  }

  // A caller for which a routine changes nothing and reports nothing, but sets `host_function` if the host's function
  // of the same name may take over. Inlined, such a dry run leaves only the comparisons.
  [[nodiscard]] Caller for_dry_run(host::Binding& binding, void*& host_function) const {
    Caller copy = *this;
    copy.binding_ = &binding;
    copy.host_function_ = &host_function;
    return copy;
  }
  [[nodiscard]] bool is_dry_run() const { return host_function_ != nullptr; }

  [[nodiscard]] Caller for_full_run(host::Binding& binding, route::Replay& replay) const {
    Caller copy = *this;
    copy.binding_ = &binding;
    copy.replay_ = &replay;
    return copy;
  }
  // Whether the caller's own library has served the call, and given its results.
  [[nodiscard]] bool was_replayed() const { return replay_->is_done(); }

  // Gives the call its host. The result is null unless that is the caller's own library.
  route::Replay* bind(Call& call) const {
    call.naming = binding_->naming_of_call(naming_);
    call.host = &binding_->host_for(call.head());
    return call.host->is_callers_own() ? replay_ : nullptr;
  }
  void dispatch(Call& call) const {
    if (!is_dry_run()) return route::dispatch(call, bind(call));
    call.naming = naming_;
    *host_function_ = route::forward(call, *binding_);
  }
  void scale_output(Call call) const {
    if (is_dry_run()) return;
    call.host = binding_->host;
    route::scale_output(call);
  }

  // A row-major matrix is its transpose in column-major, and these give the column-major view.
  [[nodiscard]] bool row_major() const { return layout_ == 'R'; }
  [[nodiscard]] Uplo uplo(char letter) const { return (letter == 'U') != row_major() ? Uplo::upper : Uplo::lower; }
  [[nodiscard]] Side side(char letter) const { return (letter == 'L') != row_major() ? Side::left : Side::right; }
  // The matrix X for which op(X) has these rows and columns.
  template <class T>
  [[nodiscard]] Matrix matrix(In data, Index rows, Index cols, Index ld, Op op = Op::none) const {
    const bool turned = row_major() != transposes(op);
    return Matrix::of(static_cast<const T*>(data), turned ? cols : rows, turned ? rows : cols, ld);
  }

  // Checks, in any order. Positions count from 1 in the Fortran argument list, which has no layout.
  Caller& require(int position, bool valid) {
    if (!valid) [[unlikely]] {
      first_bad_ = is_dry_run() ? 0 : std::min(first_bad_, position);
      if (is_dry_run()) asm("");  // keeps this a jump, which is cheaper than a conditional move
    }
    return *this;
  }
  Caller& either(int position, char option, char one, char other) {
    return require(position, option == one || option == other);
  }
  // R, for conjugation alone, is OpenBLAS's extension.
  Caller& trans(int position, char option) {
    return require(position, option == 'N' || option == 'T' || option == 'C' || option == 'R');
  }
  // An empty call is never forwarded, so a dry run may take every size to be positive.
  Caller& size(int position, Index size) { return require(position, size >= (is_dry_run() ? 1 : 0)); }
  Caller& increment(int position, const Matrix& vector) { return require(position, vector.ld != 0); }
  // Netlib asks for at least 1 even without rows. Other libraries take 0 then.
  Caller& leading(int position, const Matrix& matrix) { return require(position, matrix.ld >= matrix.rows); }

  // If a check failed, reports the first bad argument to the program's handler, or to ours.
  [[nodiscard]] bool passed() {
    either(0, layout_, 'C', 'R');
    if (first_bad_ == kNone) [[likely]] {
      return true;
    }
    if (!is_dry_run())
      report_bad_argument(naming_of(binding_->name), routine_, is_cblas_, first_bad_ + layout_arguments_);
    return false;
  }

 private:
  static constexpr int kNone = 99;

  Caller(Naming naming, const char* routine, bool is_cblas, std::int8_t layout_arguments, char layout)
      : routine_(routine), naming_(naming), is_cblas_(is_cblas), layout_arguments_(layout_arguments), layout_(layout) {}

  const char* routine_;
  host::Binding* binding_ = nullptr;
  void** host_function_ = nullptr;
  route::Replay* replay_ = nullptr;
  Naming naming_;
  bool is_cblas_;
  std::int8_t layout_arguments_;
  char layout_;
  int first_bad_ = kNone;
};

}  // namespace gpublas::abi
