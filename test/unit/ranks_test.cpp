// How the ranks on a machine learn their place, and share its GPUs.
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <string>

#include "os/machine.h"
#include "route/shared_gpu/device_choice.h"

#include "support/cmocka.h"

namespace ranks_test {
namespace {

using namespace gpublas;

void expect_ranks(std::initializer_list<std::pair<const char*, const char*>> variables, int own, int count) {
  clearenv();
  for (const auto& [name, value] : variables) setenv(name, value, 1);
  assert_int_equal(read_ranks().own, own);
  assert_int_equal(read_ranks().count, count);
}

void each_launcher_is_understood() {
  expect_ranks({}, 0, 1);
  expect_ranks({{"OMPI_COMM_WORLD_LOCAL_RANK", "2"}, {"OMPI_COMM_WORLD_LOCAL_SIZE", "4"}}, 2, 4);
  expect_ranks({{"MV2_COMM_WORLD_LOCAL_RANK", "0"}, {"MV2_COMM_WORLD_LOCAL_SIZE", "2"}}, 0, 2);
  expect_ranks({{"LOCAL_RANK", "7"}, {"LOCAL_WORLD_SIZE", "8"}}, 7, 8);
  expect_ranks({{"PALS_LOCAL_RANKID", "1"}, {"PALS_LOCAL_SIZE", "3"}}, 1, 3);
  expect_ranks({{"SLURM_LOCALID", "4"}, {"SLURM_STEP_TASKS_PER_NODE", "3(x12),5,2"}}, 4, 5);
  expect_ranks(
      {{"SLURM_LOCALID", "0"}, {"SLURM_STEP_TASKS_PER_NODE", "1"}, {"MPI_LOCALRANKID", "1"}, {"MPI_LOCALNRANKS", "2"}},
      1, 2);
  expect_ranks({{"OMPI_COMM_WORLD_LOCAL_RANK", "0"},
                {"OMPI_COMM_WORLD_LOCAL_SIZE", "1"},
                {"LOCAL_RANK", "3"},
                {"LOCAL_WORLD_SIZE", "4"}},
               3, 4);
}

// This process is the launcher, and its child a rank that is bound to one CPU.
void expect_cpus_of_launcher(const cpu_set_t& launchers, const cpu_set_t& ranks, int expected) {
  assert_int_equal(sched_setaffinity(0, sizeof launchers, &launchers), 0);
  const pid_t child = fork();
  if (child == 0)
    _exit(sched_setaffinity(0, sizeof ranks, &ranks) == 0 && os::cpus_of_launcher("A_RANK") == expected ? 0 : 1);
  int status = 1;
  waitpid(child, &status, 0);
  assert_int_equal(status, 0);
}

void the_cpus_to_share_are_the_launchers() {
  cpu_set_t all, one;
  sched_getaffinity(0, sizeof all, &all);
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  const int allowed = os::allowed_cpus();
  expect_cpus_of_launcher(one, one, 1);
  expect_cpus_of_launcher(all, one, allowed);
}

void nonsense_leaves_the_process_alone() {
  expect_ranks({{"SLURM_LOCALID", "0"}}, 0, 1);
  for (const char* rank : {"", "-1", "4", "x", "99999999999999999999"})
    expect_ranks({{"LOCAL_RANK", rank}, {"LOCAL_WORLD_SIZE", "4"}}, 0, 1);
}

// Each rank's GPUs, and its share of their memory in per cent.
void expect_deal(Settings chosen, int ranks, int present, const char* expected) {
  std::string text;
  for (int own = 0; own < ranks; ++own) {
    chosen.ranks = {own, ranks};
    const auto [numbers, cap] = route::choose_devices(chosen, present);
    for (const int number : numbers) text += std::to_string(number);
    text += ":" + std::to_string((cap.bytes_of(100'000) + 500) / 1000) + " ";
  }
  assert_string_equal(text.c_str(), expected);
}

void ranks_are_dealt_the_gpus_in_turn() {
  expect_deal({}, 1, 4, "0:100 ");
  expect_deal({}, 2, 4, "0:100 1:100 ");
  expect_deal({}, 4, 1, "0:20 0:20 0:20 0:20 ");
  expect_deal({}, 3, 2, "0:40 1:100 0:40 ");
  expect_deal({.devices = {.all = true}}, 1, 3, "012:100 ");
  expect_deal({.devices = {.all = true}}, 2, 4, "02:100 13:100 ");
  expect_deal({.devices = {.count = 2, .numbers = {3, 1}}}, 4, 4, "3:40 1:40 3:40 1:40 ");
  expect_deal({.devices = {.count = 2, .numbers = {1, 1}}}, 2, 4, "1:40 1:40 ");
}

void a_chosen_cap_is_each_ranks_own() {
  expect_deal({.gpu_memory = {.share = 0.3, .chosen = true}}, 2, 1, "0:30 0:30 ");
}

void reproducible_runs_keep_to_one_gpu_and_leave_room() {
  expect_deal({.devices = {.all = true}, .reproducible = true}, 1, 3, "0:50 ");
}

}  // namespace

int run_all() {
  const CMUnitTest tests[] = {
      TEST(each_launcher_is_understood),       TEST(the_cpus_to_share_are_the_launchers),
      TEST(nonsense_leaves_the_process_alone), TEST(ranks_are_dealt_the_gpus_in_turn),
      TEST(a_chosen_cap_is_each_ranks_own),    TEST(reproducible_runs_keep_to_one_gpu_and_leave_room),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}

}  // namespace ranks_test
