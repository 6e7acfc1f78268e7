// This process's place among those that a launcher, such as mpirun, has started on this machine.
#pragma once

namespace gpublas {

struct Ranks {
  int own = 0;
  int count = 1;
  const char* variable = nullptr;  // in which the launcher has put the rank
};

// From the launcher's variables. Without any, the process is alone.
Ranks read_ranks();

}  // namespace gpublas
