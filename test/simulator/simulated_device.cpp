#include "simulator/simulated_device.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <utility>

#include "cpu/builtin.h"
#include "simulator/program_memory.h"
#include "simulator/solver_steps.h"

namespace gpublas::simulator {
namespace {

// All ones is a NaN in every precision.
std::byte* add_block(auto& blocks, Index bytes) {
  std::vector<std::byte> block(bytes, std::byte{0xFF});
  std::byte* address = block.data();
  blocks.emplace(address, std::move(block));
  return address;
}

bool is_inside(const auto& blocks, const Matrix& matrix) {
  require(matrix.ld >= matrix.rows, "columns overlap");
  auto after = blocks.upper_bound(matrix.data);
  if (after == blocks.begin()) return false;
  const auto& [begin, block] = *--after;
  return matrix.address(matrix.rows, matrix.cols - 1) <= begin + block.size();
}

// As cuBLAS does.
void lose_subnormals(const Call& norm) {
  with_type(norm.precision, [&]<class T>(T) {
    for (Index i = 0; i < norm.a.cols; ++i) {
      if (!std::isless(magnitude(norm.a.at<T>(0, i)), std::numeric_limits<Real<T>>::min())) return;
    }
    norm.c.at<Real<T>>(0, 0) = 0;
  });
}

// SIMULATED_WRONG names the precisions, such as "sc", in which the first element of each step's output comes out wrong.
void spoil_as_asked(const SolverCall& step) {
  const char* precisions = std::getenv("SIMULATED_WRONG");
  if (precisions == nullptr || std::strchr(precisions, "sdcz"[ordinal(step.precision)]) == nullptr) return;
  const SolverFacts facts = step.facts();
  const Matrix& output = std::ranges::find_if(facts.operands, &Operand::is_written)->matrix;
  with_type(step.precision, [&]<class T>(T) { output.at<Real<T>>(0, 0) /= 2; });
}

// A forked child has GPUs of its own. They are never destroyed, since exit handlers make calls.
std::shared_ptr<SharedMemory> memory_of(int number) {
  struct Gpus {
    long process = os::process_id();
    Gpus* parents = nullptr;
    std::array<SharedMemory, 2> memories{};
  };
  static constinit std::atomic<Gpus*> known{nullptr};
  if (Gpus* old = known; old == nullptr || old->process != os::process_id()) {
    auto* fresh = new Gpus{.parents = old};
    if (!known.compare_exchange_strong(old, fresh)) delete fresh;
  }
  return {std::shared_ptr<void>(), &known.load()->memories.at(number)};
}

}  // namespace

void SimulatedDevice::fail_after(Index operations, bool sticky) {
  failing_operation_ = operations_ + operations;
  sticky_ = sticky;
}

void SimulatedDevice::enter() {
  require(!entered_, "entered twice");
  if (was_reset_) throw gpu::DeviceReset("simulated reset");
  // A new relative speed for each queue, so that each in turn is the one that lags.
  for (Stream& each : streams_) each.eagerness = 1U << (random_() % 6);
  entered_ = true;
}

gpu::Profile SimulatedDevice::profile() {
  count_operation();
  // Slow arithmetic gives products of a few dozen rows the schedules that large ones have on a GPU.
  return {.rates = {.link = 1e6, .single_flops = 1e7, .double_flops = 2e6},
          .grain = options_.grain,
          .memory = options_.memory,
          .space = {options_.shared->id}};
}

Index SimulatedDevice::free_memory() {
  count_operation();
  return options_.memory - used_memory();
}

bool SimulatedDevice::grants(Index bytes) {
  count_operation();
  if (bytes > std::min(options_.memory - used_memory(), options_.largest_allocation)) return false;
  peak_memory_ = std::max(peak_memory_, used_memory() + bytes);
  return true;
}

std::byte* SimulatedDevice::allocate(Index bytes) {
  if (!grants(bytes)) return nullptr;
  std::byte* memory = add_block(device_, bytes);
  used_memory_ += bytes;
  return memory;
}

std::byte* SimulatedDevice::allocate_shared(Index bytes) {
  if (!grants(bytes)) return nullptr;
  SharedMemory& shared = *options_.shared;
  const std::lock_guard guard(shared.lock);
  std::byte* memory = add_block(shared.blocks, bytes);
  shared.bytes += bytes;
  return memory;
}

void SimulatedDevice::release_shared(std::byte* memory) {
  count_operation();
  SharedMemory& shared = *options_.shared;
  const std::lock_guard guard(shared.lock);
  const auto block = shared.blocks.extract(memory);
  require(!block.empty(), "released shared memory that was not allocated");
  shared.bytes -= std::ssize(block.mapped());
}

bool SimulatedDevice::is_allocated(const Matrix& matrix) const {
  if (is_inside(device_, matrix)) return true;
  const std::lock_guard guard(options_.shared->lock);
  return is_inside(options_.shared->blocks, matrix);
}

void SimulatedDevice::release(std::byte* memory) {
  count_operation();
  require(device_.contains(memory), "released memory that was not allocated");
  used_memory_ -= std::ssize(device_[memory]);
  device_.erase(memory);
}

std::byte* SimulatedDevice::allocate_pinned(Index bytes) {
  count_operation();
  return add_block(pinned_, bytes);
}

void SimulatedDevice::pin(std::byte* memory, Index bytes) {
  count_operation();
  pin_for_program(memory, bytes);
}

void SimulatedDevice::unpin(std::byte* memory) {
  count_operation();
  unpin_for_program(memory);
}

void SimulatedDevice::await_program() {
  count_operation();
  finish_programs_work();
}

bool SimulatedDevice::load_own_kernels() {
  count_operation();
  return has_own_kernels_ = true;
}

std::optional<Index> SimulatedDevice::scratch_for(const SolverCall& step) {
  count_operation();
  return scratch_bytes_of(step);
}

void SimulatedDevice::prefetch(const Matrix& managed) {
  count_operation();
  require(gpu::locate(managed.data).memory == gpu::Memory::managed, "a prefetch of memory that is not managed");
}

void SimulatedDevice::upload(gpu::Queue queue, const Matrix& pinned, const Matrix& device) {
  copy(queue, true, pinned, device);
}

void SimulatedDevice::download(gpu::Queue queue, const Matrix& device, const Matrix& pinned) {
  copy(queue, false, device, pinned);
}

Matrix SimulatedDevice::on_host(const Matrix& matrix) const {
  const gpu::Location where = gpu::locate(matrix.data);
  require(is_inside(pinned_, matrix) || (where.memory == gpu::Memory::pinned && where.holds(matrix.extent())),
          "a transfer leaves pinned memory");
  return matrix;
}

Matrix SimulatedDevice::on_device(const Matrix& matrix) const {
  if (is_allocated(matrix)) return matrix;
  const gpu::Location where = gpu::locate(matrix.data);
  const bool at_hand =
      where.memory == gpu::Memory::managed || (where.memory == gpu::Memory::device && where.gpu == options_.number);
  require(at_hand && where.holds(matrix.extent()), "an operand leaves this device's memory");
  return reachable(matrix);
}

void SimulatedDevice::copy(gpu::Queue queue, bool is_upload, const Matrix& from, const Matrix& to) {
  require(from.rows == to.rows && from.cols == to.cols, "a transfer changes shape");
  enqueue(queue, [this, from, to, up = is_upload] {
    const Matrix source = up ? on_host(from) : on_device(from);
    const Matrix target = up ? on_device(to) : on_host(to);
    for (Index col = 0; col < from.cols; ++col) {
      std::memcpy(target.address(0, col), source.address(0, col), from.rows * from.element_size);
    }
    return true;
  });
}

void SimulatedDevice::launch(gpu::Queue queue, const Call& call, const gpu::Repeat& repeat) {
  require(call.routine != Routine::gemmtr && (repeat.count == 1 || call.routine == Routine::gemm), "cuBLAS lacks this");
  ++kernels_;
  if (level(call.routine) == 3) longest_sum_ = std::max(longest_sum_, call.depth());
  enqueue(queue, [this, call, repeat] {
    for (Index i = 0; i < repeat.count; ++i) {
      Call each = call;
      for (const Role role : kRoles) {
        if (!call.has_array(role)) continue;
        each[role].data += i * repeat.strides[role] * call[role].element_size;
        each[role] = on_device(each[role]);
      }
      if (!call.has_array(Role::a)) each.a = each.c;
      if (call.routine == Routine::syrk || call.routine == Routine::herk) each.b = each.a;
      cpu::run(each);
      if (call.routine == Routine::nrm2) lose_subnormals(each);
      if (options_.spoil_blas) options_.spoil_blas(each);
    }
    return true;
  });
}

void SimulatedDevice::launch(gpu::Queue queue, const SolverCall& step, const Matrix& scratch) {
  enqueue(queue, [this, step, scratch] {
    const Matrix info = Matrix::of_bytes(step.address(step.position_of("info")), sizeof(int));
    require(is_inside(device_, scratch) && is_inside(device_, info), "a solver's scratch leaves device memory");
    for (const SolverFacts facts = step.facts(); const Operand& operand : facts.operands)
      require(operand.matrix.bytes() == 0 || is_allocated(operand.matrix), "a solver's operand leaves device memory");
    run_step(step, scratch);
    if (options_.spoil_step) options_.spoil_step(step);
    return true;
  });
}

// Backwards, since a GPU promises no order among threads.
void SimulatedDevice::launch(gpu::Queue queue, const gpu::OwnKernel& kernel) {
  require(has_own_kernels_, "our kernels have not been loaded");
  gpu::OwnKernel own = kernel;
  // It alone may write to the program's memory.
  if (auto* add = std::get_if<gpu::kernels::AddScaled>(&own.arguments))
    add->to.first.data = reachable(Matrix::of_bytes(add->to.first.data, 0)).data;
  enqueue(queue, [kernel = own] {
    const auto run = [&](const auto& body) {
      for (gpu::kernels::Count thread = kernel.threads() - 1; thread >= 0; --thread)
        run_thread(body, kernel.is_complex, thread);
    };
    std::visit(run, kernel.arguments);
    return true;
  });
}

void SimulatedDevice::record(gpu::Event event) {
  count_operation();
  stream(event.queue).events.at(event.number) = stream(event.queue).queued;
}

// As in CUDA, a wait is for the event's latest recording at the time of this call.
void SimulatedDevice::wait(gpu::Queue queue, gpu::Event event) {
  const Stream& other = stream(event.queue);
  enqueue(queue, [&other, needed = other.events.at(event.number)] { return other.finished >= needed; });
}

bool SimulatedDevice::reached(gpu::Event event) {
  if (options_.is_held && options_.is_held()) return false;
  Stream& own = stream(event.queue);
  const auto is_pending = [&] { return own.finished < own.events.at(event.number); };
  // A host that has done nothing since it last asked is only waiting, so time skips to the next step.
  const bool is_waiting = std::exchange(own.last_asked, operations_) == operations_;
  while (!run_a_little() && is_waiting && is_pending()) {
  }
  const bool is_reached = !is_pending();
  // Fruitless polls are not counted, as their number depends on how threads are scheduled.
  if (is_reached || has_failed_) count_operation();
  return is_reached;
}

void SimulatedDevice::drain() {
  count_operation();
  while (std::ranges::any_of(streams_, [this](Stream& each) { return step(each); })) {
  }
}

void SimulatedDevice::signal(gpu::Queue queue, std::uint32_t* pinned, std::uint32_t value) {
  enqueue(queue, [this, pinned, value] {
    std::atomic_ref(on_host(Matrix::of(pinned, 1, 1, 1)).at<std::uint32_t>(0, 0)) = value;
    return true;
  });
  run_a_little();
}

// The service asks before it sleeps, and nothing else would then make the time pass.
bool SimulatedDevice::is_idle() {
  if (has_failed_ && sticky_) count_operation();
  while (std::ranges::any_of(streams_, [](const Stream& each) { return !each.waiting.empty(); })) run_a_little();
  return true;
}

void SimulatedDevice::count_operation() {
  require(entered_, "used outside enter() and leave()");
  if (options_.on_operation) options_.on_operation(operations_);
  const bool fails = operations_++ == failing_operation_ || (has_failed_ && sticky_);
  if (!fails) return;
  has_failed_ = true;
  throw gpu::DeviceError("simulated fault");
}

void SimulatedDevice::enqueue(gpu::Queue queue, std::function<bool()> action) {
  count_operation();
  stream(queue).waiting.push_back(std::move(action));
  ++stream(queue).queued;
}

bool SimulatedDevice::step(Stream& stream) {
  if (stream.waiting.empty() || !stream.waiting.front()()) return false;
  stream.waiting.pop_front();
  ++stream.finished;
  return true;
}

bool SimulatedDevice::run_a_little() {
  bool stepped = false;
  for (Stream& each : streams_) stepped |= !each.waiting.empty() && random_() % 32 < each.eagerness && step(each);
  return stepped;
}

}  // namespace gpublas::simulator

int gpublas::gpu::count_devices() { return 2; }

void gpublas::gpu::require_gpu() {}
bool gpublas::gpu::suits_service() noexcept { return std::getenv("SIMULATED_SERVICE") != nullptr; }
bool gpublas::gpu::is_exclusive(int /*number*/) { return false; }
gpublas::gpu::LibraryFolders gpublas::gpu::library_folders(std::span<const std::string> /*programs*/) { return {}; }

const char* gpublas::gpu::open_solver(Routine /*routine*/, Precision /*precision*/) noexcept { return nullptr; }

std::vector<std::pair<std::string, std::string>> gpublas::gpu::describe_system() {
  return {{"GPU 0", "simulated"}, {"GPU 1", "simulated"}};
}

// Whole programs ask for a fault through the environment.
std::unique_ptr<gpublas::gpu::LocalDevice> gpublas::gpu::open_device(int number, const DeviceOptions& /*options*/) {
  static std::atomic<unsigned> opened = 0;
  auto device =
      std::make_unique<simulator::SimulatedDevice>(simulator::Options{.seed = ++opened,
                                                                      .number = number,
                                                                      .spoil_step = simulator::spoil_as_asked,
                                                                      .shared = simulator::memory_of(number)});
  if (const char* operation = std::getenv("SIMULATED_FAULT"); operation != nullptr && number == 0) {
    device->fail_after(std::strtol(operation, nullptr, 10), std::getenv("SIMULATED_STICKY") != nullptr);
  }
  return device;
}
