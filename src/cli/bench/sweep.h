// Whether automatic mode chooses well. The host alone and the three modes take short turns on the same operands in one
// process, since differences of 5% drown in the noise between processes.
#pragma once

#include <cstdio>
#include <vector>

#include "cli/problems/case.h"

namespace gpublas::bench {

using namespace problems;

// Prints a line for each case, and a summary. `csv` may be null. False if a result was wrong.
bool sweep(const std::vector<Case>& cases, double seconds_per_turn, int rounds, std::FILE* csv);

}  // namespace gpublas::bench
