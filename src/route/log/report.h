// Printing the summary, or writing it as JSON, when the last process that answers for it ends.
#pragma once

#include "route/log/tally.h"

namespace gpublas::route {

// For a process that is ending.
void report_if_last(Tally& tally, bool says_if_empty);

void say_that_no_call_came();

}  // namespace gpublas::route
