// Printing the summary, or writing it as JSON, when the last process that answers for it ends.
#pragma once

#include "route/log/tally.h"

namespace gpublas::route {

// For a process that is ending.
void report_if_last(Tally& tally, bool says_if_empty);

// For a rank that has failed or was told to end. A launcher kills the others as soon as one such is gone, so the
// summary must be out by then. Ranks that live on get another, of their later calls.
void report_before_leaving(Tally& tally, bool says_if_empty);

void say_that_no_call_came();

}  // namespace gpublas::route
