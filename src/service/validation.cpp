#include "service/validation.h"

#include <bit>
#include <type_traits>

namespace gpublas::service {
namespace {

void require(bool condition, const char* what) {
  if (!condition) throw Malformed(what);
}

// Calls make(type_identity<T>) for the alternative of this number.
template <class Variant, std::size_t Number = 0>
Variant alternative(std::size_t wanted, auto make) {
  if constexpr (Number == std::variant_size_v<Variant>) {
    throw Malformed("an unknown kind");
  } else {
    if (wanted != Number) return alternative<Variant, Number + 1>(wanted, make);
    return make(std::type_identity<std::variant_alternative_t<Number, Variant>>());
  }
}

bool is_aligned(const void* address, Index bytes) { return std::bit_cast<std::uintptr_t>(address) % bytes == 0; }

// In floating point, which cannot overflow and is exact for all that could fit. `beyond` is in elements.
bool fits(const Matrix& matrix, Index room, double beyond = 0) {
  if (matrix.rows < 0 || matrix.cols < 0 || matrix.ld < matrix.rows) return false;
  const double elements =
      static_cast<double>(matrix.cols - 1) * static_cast<double>(matrix.ld) + static_cast<double>(matrix.rows) + beyond;
  return matrix.rows == 0 || matrix.cols == 0 ||
         elements * static_cast<double>(matrix.element_size) <= static_cast<double>(room);
}

void require_inside(const Matrix& matrix, const Allocations& memory, double beyond = 0) {
  require(fits(matrix, memory.room_at(matrix.data), beyond), "an operand leaves the client's memory");
  require(is_aligned(matrix.data, matrix.element_size), "an operand is not aligned");
}

bool has_shape(const Matrix& matrix, Index rows, Index cols, Op op = Op::none) {
  return transposes(op) ? matrix.rows == cols && matrix.cols == rows : matrix.rows == rows && matrix.cols == cols;
}

// cuBLAS gets each size once, and takes the others to agree.
bool shapes_agree(const Call& call) {
  using enum Routine;
  const Matrix &a = call.a, &b = call.b, &c = call.c;
  const Index m = c.rows, n = c.cols, k = call.depth(), order = call.side == Side::left ? m : n;
  switch (call.routine) {
    case gemv: return m == 1 && has_shape(a, n, k, call.op_a) && has_shape(b, 1, k);
    case symv: return m == 1 && has_shape(a, n, n) && has_shape(b, 1, n);
    case trsv: return m == 1 && has_shape(a, n, n);
    case ger:
    case gerc: return has_shape(a, 1, m) && has_shape(b, 1, n) && call.op_b == Op::none;
    case gemm: return has_shape(a, m, k, call.op_a) && has_shape(b, k, n, call.op_b);
    case symm:
    case hemm: return has_shape(a, order, order) && has_shape(b, m, n);
    case syrk:
    case herk: return m == n && has_shape(a, n, k, call.op_a);
    case syr2k:
    case her2k: return m == n && has_shape(a, n, k, call.op_a) && has_shape(b, n, k, call.op_a);
    case trmm:
    case trsm: return has_shape(a, order, order);
    default: break;
  }
  const Index length = call.is_reduction() ? a.cols : n;
  return traits(call.routine).planner == PlannerKind::level1 && std::ranges::all_of(kRoles, [&](Role role) {
           return !call.traits_of(role).is_array || (role == Role::c && call.is_reduction()) ||
                  has_shape(call[role], 1, length);
         });
}

bool has_valid_options(const Call& call) {
  using enum Routine;
  return ordinal(call.routine) < kRoutines && ordinal(call.precision) < kPrecisions && call.uplo <= Uplo::lower &&
         call.side <= Side::right && call.diag <= Diag::unit && call.op_b < Op::conjugate &&
         (call.op_a < Op::conjugate || (call.op_a == Op::conjugate && is_among(call.routine, {gemv, symv, trsv, ger})));
}

Index result_bytes(const Call& reduction) {
  using enum Routine;
  if (is_among(reduction.routine, {iamax, iamin})) return sizeof(Index);
  return size_of(is_among(reduction.routine, {dot, dotc}) ? reduction.precision : real_of(reduction.precision));
}

bool is_step(Routine routine) {
  static const std::array<bool, kRoutines> kSteps = [] {
    std::array<bool, kRoutines> steps{};
    for (std::size_t each = 0; each < kRoutines; ++each) {
      for (const Routine step : describe(static_cast<Routine>(each)).steps) steps[ordinal(step)] = true;
    }
    return steps;
  }();
  return ordinal(routine) < kRoutines && kSteps[ordinal(routine)];
}

// Builds a kernel's struct from its bytes, field by field, whatever fields it has, and gives each array its room.
class KernelReader {
 public:
  KernelReader(const std::byte* bytes, const Allocations& memory) : bytes_(bytes), memory_(memory) {}

  template <class T>
  T read() {
    offset_ = round_up(offset_, alignof(T));
    const Index end = offset_ + Index{sizeof(T)};
    T value{};
    if constexpr (std::is_aggregate_v<T>) {
      value = with_all_fields<T>();
    } else if constexpr (std::is_same_v<T, bool>) {
      value = bytes_[offset_] != std::byte{};
    } else {
      std::memcpy(static_cast<void*>(&value), bytes_ + offset_, sizeof(T));
    }
    offset_ = end;
    confine(value);
    return value;
  }

 private:
  struct NextField {
    KernelReader& reader;
    template <class T>
    operator T() const {  // NOLINT(google-explicit-constructor)
      return reader.read<T>();
    }
  };

  template <class T>
  T with_all_fields(auto... fields) {
    if constexpr (requires(NextField next) { T{fields..., next}; }) {
      return with_all_fields<T>(fields..., NextField{*this});
    } else {
      return T{fields...};
    }
  }

  template <class T>
  void confine(T& /*number*/) const {
    static_assert(!std::is_pointer_v<T> || std::is_same_v<T, void*>, "a kernel takes an Array or a List");
  }
  template <class T, bool IsOptional>
  void confine(gpu::kernels::List<T, IsOptional>& list) const {
    if (!IsOptional || list.is_given()) require_inside(Matrix::of(list.data, 1, 1, 1), alignof(T));
    list.room = memory_.room_at(list.data);
  }
  // Whether its elements are complex is the kernel's to say.
  void confine(gpu::kernels::Array& array) const {
    const Index part = array.is_double ? sizeof(double) : sizeof(float);
    require_inside({static_cast<std::byte*>(array.data), array.rows, array.cols, array.ld, part}, part);
    array.room = memory_.room_at(array.data);
  }
  void require_inside(const Matrix& matrix, Index alignment) const {
    require(fits(matrix, memory_.room_at(matrix.data)) && is_aligned(matrix.data, alignment),
            "a kernel's array leaves the client's memory");
  }

  const std::byte* bytes_;
  const Allocations& memory_;
  Index offset_ = 0;
};

}  // namespace

Index Allocations::remove(std::byte* memory) {
  const auto block = blocks_.extract(memory);
  require(!block.empty(), "memory is released that was not allocated");
  return block.mapped();
}

Index Allocations::room_at(const void* address) const {
  if (auto own = blocks_.upper_bound(static_cast<const std::byte*>(address)); own != blocks_.begin()) {
    const auto& [begin, bytes] = *--own;
    if (const Index room = room_in(begin, bytes, address); room > 0) return room;
  }
  for (const SharedBlocks::Reference& block : borrowed_) {
    if (const Index room = block->room_at(address); room > 0) return room;
  }
  SharedBlocks::Reference block = shared_ != nullptr ? shared_->holding(address) : nullptr;
  return block ? borrowed_.emplace_back(std::move(block))->room_at(address) : 0;
}

bool Allocations::is_asked_to_return() const {
  return std::ranges::any_of(borrowed_, [](const SharedBlocks::Reference& block) { return block->is_released.load(); });
}

Command read_command(const Slot& slot) {
  const std::uint64_t kind = static_cast<const volatile std::uint64_t&>(slot.kind);
  return alternative<Command>(kind, [&]<class Each>(std::type_identity<Each>) {
    Each command{};
    std::memcpy(static_cast<void*>(&command), slot.bytes.data(), sizeof command);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    return command;
  });
}

gpu::Queue valid(gpu::Queue queue) {
  require(ordinal(queue) < gpu::kQueues.size(), "an unknown queue");
  return queue;
}

gpu::Event valid(commands::Event event) {
  require(event.number >= 0 && event.number < gpu::kEventsPerQueue, "an unknown event");
  return {valid(event.queue), event.number};
}

Matrix valid(const commands::Transfer& transfer, const Allocations& memory, std::span<std::byte> staging) {
  const auto& [queue, is_upload, on_device, offset, ld] = transfer;
  valid(queue);
  require(on_device.element_size > 0 && on_device.rows > 0 && on_device.cols > 0, "an empty transfer");
  require(fits(on_device, memory.room_at(on_device.data)), "a transfer leaves the client's memory");
  require(offset >= 0 && offset < std::ssize(staging), "a transfer begins outside the channel");
  const Matrix pinned{&staging[offset], on_device.rows, on_device.cols, ld, on_device.element_size};
  require(fits(pinned, std::ssize(staging) - offset), "a transfer leaves the channel");
  return pinned;
}

Call valid(const commands::Multiply& command, const Allocations& memory) {
  Call call = command.call;
  const auto& [count, strides] = command.repeat;
  require(command.queue == gpu::Queue::compute || command.queue == gpu::Queue::second_compute, "a kernel's queue");
  require(has_valid_options(call), "a BLAS call's options");
  require(count == 1 || (count > 1 && call.routine == Routine::gemm), "a batch of other than products");
  require(shapes_agree(call), "a BLAS call's shapes disagree");
  for (const Role role : kRoles) {
    if (role == Role::c && call.is_reduction()) {
      require_inside({call.c.data, 1, 1, 1, result_bytes(call)}, memory);
    } else if (call.traits_of(role).is_array) {
      require(call[role].element_size == size_of(call.precision) && strides[role] >= 0, "an operand's steps");
      require_inside(call[role], memory, static_cast<double>(count - 1) * static_cast<double>(strides[role]));
    }
  }
  call.host = nullptr;
  if (call.routine == Routine::rotm) call.b.point_at(command.rotation.data());
  return call;
}

SolverCall valid(const commands::Step& step, const Allocations& memory) {
  // As for the calls that clients send here, which also keeps the descriptions' integer arithmetic in range.
  constexpr Index kMostSize = 1 << 24;
  require(is_step(step.routine) && ordinal(step.precision) < kPrecisions, "an unknown step");
  const SolverCall call{.routine = step.routine, .precision = step.precision, .arguments = step.arguments};
  for (const Argument& argument : call.arguments)
    require(argument.value >= 0 && argument.value <= kMostSize, "a step's sizes");
  const SolverFacts facts = call.facts();
  require(facts.first_bad == 0, "a step's arguments");
  for (const Operand& operand : facts.operands) {
    // cuSOLVER writes a real matrix's imaginary parts straight after the real ones.
    const bool has_second_half =
        step.routine == Routine::geev && !is_complex(step.precision) && operand.position == call.position_of("w");
    require_inside(operand.matrix, memory, has_second_half ? static_cast<double>(operand.matrix.rows) : 0);
  }
  require_inside(Matrix::of(static_cast<const int*>(call.address(call.position_of("info"))), 1, 1, 1), memory);
  return call;
}

void require_scratch(const Matrix& scratch, std::optional<Index> needed, const Allocations& memory) {
  require(needed && scratch.rows >= *needed && scratch.rows <= memory.room_at(scratch.data) &&
              is_aligned(scratch.data, size_of(Precision::z)),
          "a step's scratch");
}

gpu::OwnKernel valid(const commands::RunKernel& command, const Allocations& memory) {
  constexpr gpu::kernels::Count kMostThreads = 1LL << 38;
  require(command.threads > 0 && command.threads <= kMostThreads, "a kernel's threads");
  KernelReader reader(command.arguments.data(), memory);
  const auto read = [&]<class Kernel>(std::type_identity<Kernel>) { return reader.read<Kernel>(); };
  return {alternative<decltype(gpu::OwnKernel::arguments)>(command.kind, read), command.is_complex != 0,
          command.threads};
}

}  // namespace gpublas::service
