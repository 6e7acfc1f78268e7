// Another BLAS or LAPACK library, called through an explicit handle, so that no call comes back to us.
#pragma once

#include <array>
#include <optional>

#include "core/call.h"
#include "host/fortran_call.h"
#include "host/hush.h"
#include "host/threads.h"
#include "os/shared_library.h"

namespace gpublas::host {

// How a library came to be a host.
enum class Origin : std::uint8_t {
  callers_own,       // the loader would have bound the caller to it
  named,             // in GPUBLAS_CPU_BLAS
  found,             // for callers that have none, or are linked to us
  below_dispatcher,  // the same for calls that a dispatcher has sent us, and so not a dispatcher
};

class HostBlas {
 public:
  // Serves no call.
  constexpr explicit HostBlas(Origin origin = Origin::found, const char* path = nullptr)
      : path_(path), origin_(origin) {}
  HostBlas(const os::SharedLibrary& library, Naming names, Origin origin);

  // Whether run() may be called.
  [[nodiscard]] bool serves(const Call& call) const {
    return function(call.routine, call.precision) != nullptr && takes_arguments_of(call);
  }
  void run(const Call& call) const {
    const Facts& facts = facts_of(call.routine, call.precision);
    call_fortran(facts.function, call, is_wide(), facts.returns);
  }

  // Whether its function of the same name as our entry point may be given that one's arguments.
  [[nodiscard]] bool takes_as_called(const Call& call) const {
    if (is_dropped(call.routine, call.precision)) return false;
    if (!is_callers_own()) return takes_arguments_of(call);
    // Libraries get these wrong.
    return !has_increment(call, [&](Index ld) { return ld == 0 || (ld < 0 && call.routine == Routine::nrm2); });
  }

  [[nodiscard]] bool is_dropped(Routine routine, Precision precision) const {
    return facts_of(routine, precision).is_dropped;
  }
  // Whether it has no argument on which libraries differ.
  static bool is_ordinary(const Call& call) {
    return !has_increment(call, [](Index ld) { return ld <= 0; }) && call.op_a != Op::conjugate &&
           call.op_b != Op::conjugate;
  }

  // Null if it has none.
  [[nodiscard]] void* function(Routine routine, Precision precision) const {
    return facts_of(routine, precision).function;
  }
  // By its plain name, such as "cblas_ddot".
  [[nodiscard]] void* function(const char* plain_name) const;
  [[nodiscard]] Returns returns(Routine routine, Precision precision) const {
    return facts_of(routine, precision).returns;
  }
  // A LAPACK calls its BLAS's snrm2, so its own functions return a float in the same way.
  [[nodiscard]] Returns returns_of_lapack() const { return returns(Routine::nrm2, Precision::s); }
  // Empty if the probes could not tell.
  [[nodiscard]] std::optional<bool> has_wide_integers() const { return wide_; }
  [[nodiscard]] bool is_wide() const { return wide_.value_or(false); }

  // What the probes find.
  void set_wide_integers(std::optional<bool> wide) { wide_ = wide; }
  void set_returns(Routine routine, Precision precision, Returns returns);
  // After a call, since only then has oneMKL loaded its threading.
  void find_thread_control() {
    if (!library_) return;
    threads_ = ThreadControl(*library_, names_);
    team_ = enrol_team(*library_, threads_);
  }
  void drop(Routine routine, Precision precision) {
    facts_[ordinal(routine)][ordinal(precision)].function = nullptr;
    facts_[ordinal(routine)][ordinal(precision)].is_dropped = true;
  }

  [[nodiscard]] bool is_openblas() const { return is_openblas_; }
  [[nodiscard]] const ThreadControl& threads() const { return threads_; }
  [[nodiscard]] const Team* team() const { return team_; }
  [[nodiscard]] Origin origin() const { return origin_; }
  [[nodiscard]] bool is_callers_own() const { return origin_ == Origin::callers_own; }
  [[nodiscard]] Naming names() const { return names_; }
  // Null if there is no library.
  [[nodiscard]] const char* path() const { return path_; }

 private:
  struct Facts {
    void* function = nullptr;  // the Fortran one
    Returns returns = Returns::plainly;
    bool is_dropped = false;
  };

  [[nodiscard]] const Facts& facts_of(Routine routine, Precision precision) const {
    return facts_[ordinal(routine)][ordinal(precision)];
  }

  // An absent operand has no columns.
  template <class IsOdd>
  static bool has_increment(const Call& call, IsOdd is_odd) {
    const auto has_one = [&](const Matrix& operand) { return is_odd(operand.ld) && operand.cols > 0; };
    return level(call.routine) < 3 && (has_one(call.a) || has_one(call.b) || has_one(call.c));
  }

  [[nodiscard]] bool takes_arguments_of(const Call& call) const {
    // Libraries differ from Netlib on these.
    if (has_increment(call, [](Index ld) { return ld <= 0; })) return false;
    if (gpublas::is_wide(call.naming) && !is_wide() &&
        (call.a.needs_64_bits() || call.b.needs_64_bits() || call.c.needs_64_bits()))
      return false;
    if (call.op_a != Op::conjugate && call.op_b != Op::conjugate) return true;
    // OpenBLAS takes the letter R, for conjugation alone, where a routine has a transpose option.
    return traits(call.routine).has_transpose && is_openblas();
  }

  const char* path_ = nullptr;
  Origin origin_;
  Naming names_{};
  std::optional<bool> wide_;
  bool is_openblas_ = false;
  bool depends_on_us_ = false;
  std::optional<os::SharedLibrary> library_;
  const Team* team_ = nullptr;
  ThreadControl threads_;
  std::array<std::array<Facts, kPrecisions>, kRoutines> facts_{};
};

// Whether it passes calls on to a library of the user's choice, which may be gpublas.
bool is_dispatcher(const os::SharedLibrary& library);
// The symbols by which FlexiBLAS and libblastrampoline are known.
inline constexpr std::array kDispatcherMarks{"flexiblas_get_num_threads", "lbt_forward"};

}  // namespace gpublas::host
