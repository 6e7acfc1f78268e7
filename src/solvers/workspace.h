// One attempt at a LAPACK call on one device. It owns the memory, the transfers, the verdicts of the checks and the
// rule that the caller's inputs are as they were unless commit() returns. Work is queued in the order of the calls.
#pragma once

#include <initializer_list>
#include <optional>
#include <span>
#include <vector>

#include "gpu/executor.h"
#include "gpu/kernels/own_kernel.h"
#include "solvers/matrices.h"
#include "solvers/report.h"
#include "solvers/saved_input.h"
#include "solvers/task.h"
#include "solvers/transfers.h"

namespace gpublas::solvers {

// These end an attempt, as do gpu::DeviceError and, for want of memory, std::bad_alloc.
struct Declined : std::exception {};     // the host alone can answer
struct Rejected : std::exception {};     // another route might pass the check
struct NeedsDouble : std::exception {};  // single precision would be less accurate than the host

struct CopyOptions {
  Band band{};  // of the target
  double factor = 1;
  double kept = 0;        // the target times this is added
  double negligible = 0;  // smaller elements become zeros
  double ceiling = 0;     // if given, so do those that are not below it, NaN among them
  Op op = Op::none;
  Matrix row_order{};  // integers: the source's row for each of the target's
  Matrix col_order{};
  Matrix row_factors{};  // doubles: one more factor for each of the target's rows
  Matrix col_factors{};
};

class Workspace {
 public:
  // `precision` is the call's own, or the double one of its kind.
  Workspace(const gpu::Loan& loan, const Task& task, Precision precision, Report& report);
  ~Workspace();
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;

  [[nodiscard]] Precision precision() const { return precision_; }
  [[nodiscard]] Precision callers_precision() const { return task_.call.precision; }
  [[nodiscard]] Index tile_edge() const { return loan_.state.grain().tile_edge; }

  // Memory is never given back during an attempt.
  DeviceMatrix allocate(Index rows, Index cols, Precision precision);
  DeviceMatrix allocate(Index rows, Index cols) { return allocate(rows, cols, precision_); }
  DeviceMatrix allocate_integers(Index count) { return allocate(count, 1, Precision::s); }  // of a float's size
  DeviceMatrix allocate_for(const Operand& output);
  DeviceMatrix zeros(Index rows, Index cols, Precision precision);
  // Memory that is valid only until the next step, or the next temporary.
  DeviceMatrix temporary(Index rows, Index cols, Precision precision);

  // The part that the routine reads. A solver must not change what it uploads from a constant operand.
  DeviceMatrix upload(const Operand& input);
  void upload(const Operand& input, const DeviceMatrix& place);
  // For a solver that changes it, whatever the operand.
  DeviceMatrix upload_copy(const Operand& input);
  // The same, but put off until finish_uploads(), so that the work that is queued in between runs meanwhile.
  DeviceMatrix upload_meanwhile(const Operand& input);
  void upload_meanwhile(const Operand& input, const DeviceMatrix& place);
  void finish_uploads();
  DeviceMatrix upload(std::span<const int> integers);
  // A column of doubles.
  DeviceMatrix upload(std::span<const double> numbers);
  // A column in the working precision, which may take only the real parts.
  DeviceMatrix upload(std::span<const std::complex<double>> numbers);

  // A routine of the device's LAPACK, made by a function in core/solver_arguments.h.
  void run(const SolverCall& step) { run(step, precision_); }
  void run(SolverCall step, Precision precision);
  // A routine of the device's BLAS; solvers/products.h makes these calls.
  void run(const Call& call, const gpu::Repeat& repeat = {});
  void run(const gpu::OwnKernel& kernel);
  void fill(const DeviceMatrix& matrix, double value);
  void copy(const DeviceMatrix& from, const DeviceMatrix& to, const CopyOptions& options = {});

  DeviceMatrix copy_of(const DeviceMatrix& matrix, const CopyOptions& options = {});

  // A compact copy in double precision, which is what read() would first have to make.
  DeviceMatrix gathered(const DeviceMatrix& matrix);

  // These wait for the device.
  CpuMatrix read(const DeviceMatrix& matrix, Made made = Made::lately);
  std::vector<int> read_integers(const Matrix& integers);
  // Whether every step since this was last asked has given info = 0.
  [[nodiscard]] bool have_steps_succeeded();
  void require_success() { require(have_steps_succeeded()); }

  static void require(bool condition);
  // A check passes if its error is at most all of its limit. One that does not is counted.
  [[nodiscard]] bool passes(Check check, double share_of_limit);
  void reject_unless_passes(Check check, double share_of_limit);

  struct Result {
    DeviceMatrix matrix;
    Operand output;
  };
  // Later work changes only `rest`, the last rows or the last columns of this result. So the other part can leave while
  // the next read waits for that work. For one result at most.
  void deliver_all_but(const Result& result, const Region& rest);
  // Writes the part of each output that the routine writes.
  void commit(std::initializer_list<Result> results, int info = 0);

 private:
  static constexpr int kMostSteps = 64;

  [[nodiscard]] gpu::Device& device() const { return loan_.state.device(); }
  DeviceMatrix reuse(std::span<std::byte>& memory, Index rows, Index cols, Precision precision);
  void add_up_runs(const Call& product, const DeviceMatrix& total, Index run_terms);
  void start_saving();
  void begin_overwriting();
  void deliver();
  DeviceMatrix in_callers_precision(const Result& result);

  const gpu::Loan& loan_;
  const Task& task_;
  Precision precision_;
  Report& report_;
  Transfers transfers_;
  SavedInput saved_;
  std::vector<Operand> uploaded_;
  std::vector<Result> to_upload_;
  std::optional<Result> to_deliver_;
  std::optional<std::pair<int, Region>> undelivered_;  // the position of that output, and its rest
  bool is_overwriting_ = false;
  std::span<std::byte> temporary_, for_runs_;
  DeviceMatrix infos_;
  int steps_ = 0;  // whose infos have not been read
};

// 0, 1, 2 and so on.
std::vector<int> ascending(Index count);
// Where each of those stands in a rearrangement of them.
std::vector<int> inverse_of(const std::vector<int>& order);

// The caller's integers, narrowed. One that does not fit becomes -1.
std::vector<int> integers_of(const Operand& input);

}  // namespace gpublas::solvers
