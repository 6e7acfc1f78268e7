// Another BLAS or LAPACK library, called through an explicit handle, so that no call comes back to us.
#pragma once

#include <array>
#include <atomic>
#include <optional>

#include "core/call.h"
#include "host/fortran_call.h"
#include "host/idle_threads.h"
#include "host/recognition.h"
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
  constexpr explicit HostBlas(Origin origin = Origin::found, const char* path = nullptr) noexcept
      : path_(path), origin_(origin) {}
  HostBlas(const os::SharedLibrary& library, Naming names, Origin origin);

  // Whether run() may be called.
  [[nodiscard]] bool serves(const Call& call) const {
    void* own = function(call.routine, call.precision);
    return own != nullptr && examine(call.routine, call.precision, own) != Returns::unknown &&
           !is_dropped(call.routine, call.precision) && takes_arguments_of(call);
  }
  void run(const Call& call) const {
    const Facts& facts = facts_of(call.routine, call.precision);
    call_fortran(facts.function, call, is_ilp64(), facts.returns);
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

  // How this Fortran function returns its value; unknown if it is not the standard routine. The first use probes it.
  Returns examine(Routine routine, Precision precision, void* function) const {
    const Facts& facts = facts_of(routine, precision);
    return facts.is_examined.load(std::memory_order_acquire) ? facts.returns.load(std::memory_order_relaxed)
                                                             : examine_now(routine, precision, function);
  }
  // The same for its function with this exported name, which may be of the C interface.
  Returns examine(const char* exported) const;
  // Empty until a probe has told.
  [[nodiscard]] std::optional<bool> has_ilp64_integers() const {
    const Width width = width_;
    return width != Width::unknown ? std::optional(width == Width::ilp64) : std::nullopt;
  }
  [[nodiscard]] bool is_ilp64() const { return width_ == Width::ilp64; }

  // After a call, since only then has oneMKL loaded its threading. The library that has the threads stays loaded.
  void find_thread_control();

  // Whether its maker's name, or that of its symbols, vouches for the sizes of its numbers.
  [[nodiscard]] bool is_vendors() const { return is_vendors_; }
  // For any other library: its own slamch_ or dlamch_, which shows those sizes. Null if it has none.
  [[nodiscard]] void* lamch(Precision precision) const { return lamch_[is_double(precision) ? 1 : 0]; }
  void note_unloading() { is_unloaded_ = true; }
  [[nodiscard]] bool is_unloaded() const { return is_unloaded_; }
  [[nodiscard]] bool is_openblas() const { return is_openblas_; }
  [[nodiscard]] const ThreadControl& threads() const { return threads_; }
  [[nodiscard]] const ThreadPool* pool() const { return pool_; }
  [[nodiscard]] Origin origin() const { return origin_; }
  [[nodiscard]] bool is_callers_own() const { return origin_ == Origin::callers_own; }
  [[nodiscard]] Naming names() const { return names_; }
  // Null if there is no library.
  [[nodiscard]] const char* path() const { return path_; }

 private:
  enum class Width : std::uint8_t { unknown, lp64, ilp64 };
  struct Facts {
    void* function = nullptr;  // the Fortran one
    mutable std::atomic<Returns> returns{};
    mutable std::atomic<bool> is_dropped{false}, is_examined{false};
  };

  Returns examine_now(Routine routine, Precision precision, void* function) const;
  void learn_width(std::optional<bool> ilp64) const {
    if (ilp64) width_ = *ilp64 ? Width::ilp64 : Width::lp64;
  }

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
    if (gpublas::is_ilp64(call.naming) && !is_ilp64() &&
        (call.a.needs_64_bits() || call.b.needs_64_bits() || call.c.needs_64_bits()))
      return false;
    if (call.op_a != Op::conjugate && call.op_b != Op::conjugate) return true;
    // OpenBLAS takes the letter R, for conjugation alone, where a routine has a transpose option.
    return traits(call.routine).has_transpose && is_openblas();
  }

  const char* path_ = nullptr;
  Origin origin_;
  Naming names_{};
  mutable std::atomic<Width> width_{Width::unknown};
  std::atomic<bool> is_unloaded_{false};
  bool is_vendors_ = false;
  bool is_openblas_ = false;
  bool depends_on_us_ = false;
  std::optional<os::SharedLibrary> library_;
  std::array<void*, 2> lamch_{};
  const ThreadPool* pool_ = nullptr;
  ThreadControl threads_;
  std::array<std::array<Facts, kPrecisions>, kRoutines> facts_{};
};

}  // namespace gpublas::host
