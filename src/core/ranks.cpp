#include "core/ranks.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>

#include "os/process.h"

namespace gpublas {
namespace {

struct Launcher {
  const char* local_rank;
  const char* local_count;
};

// Innermost first: a torchrun inherits the variables of an mpirun, and both those of a scheduler.
constexpr std::array<Launcher, 6> kLaunchers{{
    {"LOCAL_RANK", "LOCAL_WORLD_SIZE"},  // torchrun
    {"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
    {"MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE"},
    {"MPI_LOCALRANKID", "MPI_LOCALNRANKS"},  // MPICH and Intel MPI
    {"PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE"},
    {"SLURM_LOCALID", "SLURM_STEP_TASKS_PER_NODE"},
}};

// -1 unless the text begins with a number of a plausible size.
int leading_number(const char* text) {
  constexpr long kMost = 1 << 16;
  if (text == nullptr) return -1;
  char* end = nullptr;
  const long number = std::strtol(text, &end, 10);
  return end != text && number >= 0 && number <= kMost ? static_cast<int>(number) : -1;
}

// Slurm gives the counts of all nodes, as in "4(x2),3". The largest is on the safe side.
int largest_count(const char* list) {
  int largest = leading_number(list);
  while (list != nullptr && (list = std::strchr(list, ',')) != nullptr)
    largest = std::max(largest, leading_number(++list));
  return largest;
}

}  // namespace

Ranks read_ranks() {
  for (const auto& [local_rank, local_count] : kLaunchers) {
    const int own = leading_number(os::environment(local_rank));
    const int count = largest_count(os::environment(local_count));
    if (own >= 0 && own < count) return {own, count, local_rank};
  }
  return {};
}

}  // namespace gpublas
