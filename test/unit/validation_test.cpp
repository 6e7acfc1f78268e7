// The service's checks of commands, on real ones that have been damaged at random.
#include <random>

#include "service/identity.h"
#include "unit/served.h"

namespace validation_test {
namespace {

using namespace unit;
namespace commands = service::commands;

// What a command that has passed would touch. Under AddressSanitizer, running it shows more.
struct Oracle {
  const service::Allocations& memory;
  std::span<std::byte> staging;

  void expect_inside(const Matrix& matrix) const {
    if (matrix.rows == 0 || matrix.cols == 0) return;
    const auto holds = [&](const auto& block) {
      return Matrix::of_bytes(block.first, block.second).extent().contains(matrix.extent());
    };
    assert_true(std::ranges::any_of(memory.blocks(), holds));
  }

  void operator()(const commands::Transfer& command) const {
    const Matrix pinned = valid(command, memory, staging);
    expect_inside(command.on_device);
    assert_true(Matrix::of_bytes(staging.data(), std::ssize(staging)).extent().contains(pinned.extent()));
  }
  void operator()(const commands::Multiply& command) const {
    Call call = valid(command, memory);
    for (const Role role : kRoles) {
      if (!call.has_array(role) || call[role].rows == 0 || (role == Role::c && call.is_reduction())) continue;
      call[role].data += (command.repeat.count - 1) * command.repeat.strides[role] * call[role].element_size;
      expect_inside(call[role]);
    }
    // The built-in kernels take only calls that have arithmetic to do, and steps that they can multiply.
    const auto is_plain = [&](Role role) {
      return !call.traits_of(role).is_array || (call[role].bytes() > 0 && call[role].ld < kPlenty);
    };
    if (call.is_reduction() || !std::ranges::all_of(kRoles, is_plain)) return;
    if (*routine_name(call.routine, call.precision) == '\0') return;
    if (!call.has_array(Role::a)) call.a = call.c;
    if (call.routine == Routine::syrk || call.routine == Routine::herk) call.b = call.a;
    if (level(call.routine) == 3 && (call.routine == Routine::gemm || traits(call.routine).works_in_place))
      cpu::run(call);
  }
  void operator()(const commands::Step& step) const {
    for (const SolverFacts facts = valid(step, memory).facts(); const Operand& operand : facts.operands)
      expect_inside(operand.matrix);
  }
  void operator()(const commands::ScratchFor& command) const { (*this)(command.step); }
  void operator()(const commands::RunStep& command) const {
    (*this)(command.step);
    service::require_scratch(command.scratch, 1, memory);
    expect_inside(Matrix::of_bytes(command.scratch.data, command.scratch.rows));
  }
  void operator()(const commands::RunKernel& command) const {
    assert_int_equal(valid(command, memory).arguments.index(), command.kind);
  }
  void operator()(const commands::Record& command) const {
    assert_in_range(service::valid(command.event).number, 0, gpu::kEventsPerQueue - 1);
  }
  void operator()(const auto& /*other*/) const {}
};

void damage(service::Slot& slot, std::mt19937_64& random) {
  constexpr std::array<Index, 8> kEdges{0, -1, 1, INT32_MAX, Index{1} << 32, Index{1} << 61, INT64_MAX, INT64_MIN};
  const std::size_t at = random() % (sizeof(commands::Multiply) / sizeof(Index)) * sizeof(Index);
  Index word = 0;
  std::memcpy(&word, &slot.bytes[at], sizeof word);
  switch (random() % 5) {
    case 0: word = kEdges[random() % kEdges.size()]; break;
    case 1: word ^= Index{1} << (random() % 63); break;
    case 2: word = static_cast<Index>(word + random() % 129 - 64); break;
    case 3: word ^= static_cast<Index>(random() % 64 << (8 * (random() % 8))); break;
    default: slot.kind = random() % (std::variant_size_v<service::Command> + 1);
  }
  std::memcpy(&slot.bytes[at], &word, sizeof word);
}

void damaged_commands_are_refused_or_harmless() {
  std::mt19937_64 random(7);  // NOLINT(bugprone-random-generator-seed)
  int refused = 0, passed = 0;
  const auto fuzz = [&](auto problem) {
    Served served;
    assert_int_equal(problem.run(served.client->executor), Kind::done);
    const Oracle oracle{served.serving.device->blocks, served.view.bytes().subspan(sizeof(service::Control))};
    const std::uint32_t slots = std::min(served.control().posted.load(), service::Control::kSlots);
    for (int round = 0; round < 10000; ++round) {
      service::Slot slot = served.control().slots[random() % slots];
      for (int changes = 1 + round % 3; changes > 0; --changes) damage(slot, random);
      try {
        std::visit(oracle, read_command(slot));
        ++passed;
      } catch (const service::Malformed&) {
        ++refused;
      }
    }
  };
  for (const char* name : {"sgemm:9x7x5:tn", "sgemm:3x4x2:batch=5", "chemm:7:right", "ssyr2k:6", "ctrsm:7x5x1",
                           "cgemv:9:c", "chemv:8", "sger:6", "strsv:9", "saxpy:40:pad=1", "sdot:40", "isamax:40"})
    fuzz(Problem(name));
  for (const char* name : {"dgetrf:7", "cposv:6x6x2", "dgeqrf:8x5x1", "zheevd:5", "dgeev:5"}) fuzz(LapackProblem(name));
  assert_true(refused > 10000 && passed > 10000);
}

void a_malformed_command_ends_only_its_client() {
  Served other;
  Problem problem("sgemm:20:beta=2");
  assert_int_equal(problem.run(other.client->executor), Kind::done);
  std::byte* const others = other.serving.device->blocks.blocks().begin()->first;
  const Matrix theirs = Matrix::of_bytes(others, 64);
  const std::array<std::function<void(Served&)>, 5> misdeeds{
      [&](Served& own) { own.client->device->release(others); },
      [&](Served& own) { own.client->device->download(gpu::Queue::download, theirs, Matrix::of_bytes(nullptr, 64)); },
      [&](Served& own) { own.client->device->launch(gpu::Queue::compute, shape("sgemm:4"), {}); },
      [](Served& own) {
        own.client->device->wait(gpu::Queue::compute, {gpu::Queue::upload, 1000});
      },
      [](Served& own) { own.client->device->allocate(-5); }};
  for (const auto& misdeed : misdeeds) {
    Served own;
    try {
      misdeed(own);
      own.client->device->drain();
      fail_msg("a command was not refused");
    } catch (const gpu::DeviceError& error) {
      assert_true(std::string_view(error.what()).starts_with("a malformed command"));
    }
    own.serving.await_end();
    assert_true(own.serving.is_gpu_sound);
    assert_int_equal(problem.run(other.client->executor), Kind::done);
  }
}

void a_kernel_cannot_be_led_out_of_its_clients_memory() {
  Served other, own;
  gpu::Device &theirs = *other.client->device, &device = *own.client->device;
  constexpr Index kBytes = 64;
  std::byte *const secret = theirs.allocate(kBytes), *const block = device.allocate(kBytes);
  std::fill_n(secret, kBytes, std::byte{7});
  auto* const order = reinterpret_cast<int*>(device.allocate(sizeof(int)));
  // The column that `order` names begins with the other client's first element.
  const Index distance = (std::max(secret, block) - std::min(secret, block)) / Index{sizeof(double)};
  gpu::kernels::Copy copy{};
  copy.from = {block, 1, 1, distance};
  copy.to = {block, 1, 1, 1};
  copy.factor = 1;
  *order = secret > block ? 1 : -1;
  copy.col_order = order;
  assert_true(device.load_own_kernels());
  device.launch(gpu::Queue::compute, {copy});
  device.drain();
  assert_true(*reinterpret_cast<double*>(block) == 0);
}

void a_jobs_processes_count_as_one_cgroup() {
  using service::cgroup_of_job;
  assert_true(cgroup_of_job("0::/user.slice/user-7.slice/session-2.scope\n") ==
              cgroup_of_job("0::/user.slice/user-7.slice/user@7.service/app.slice/gpublas.service\n"));
  const std::string step = "0::/system.slice/slurmstepd.scope/job_5/step_0/user";
  assert_true(cgroup_of_job(step + "/task_0\n") == cgroup_of_job(step + "/task_13\n"));
  assert_true(cgroup_of_job(step) != cgroup_of_job("0::/system.slice/slurmstepd.scope/job_6/step_0/user"));
  assert_true(cgroup_of_job("4:memory:/a\n0::/\n") != cgroup_of_job("4:memory:/b\n0::/\n"));
}

}  // namespace

int run_all() {
  const CMUnitTest tests[] = {
      TEST(damaged_commands_are_refused_or_harmless), TEST(a_malformed_command_ends_only_its_client),
      TEST(a_kernel_cannot_be_led_out_of_its_clients_memory), TEST(a_jobs_processes_count_as_one_cgroup)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}

}  // namespace validation_test
