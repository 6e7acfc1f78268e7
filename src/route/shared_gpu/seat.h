// A process that starts the GPU of its own accord takes the first free one of a few numbered seats. That tells it how
// many others came before it, as in a pool of workers, and bounds the contexts that they make.
#pragma once

#include <functional>

namespace gpublas::route::shared_gpu::seat {

// How many were taken when this process last looked; or its own number, once it has one.
int others();
bool are_all_taken();
// Whether another process has asked this too, as each does once it would gain from a start.
bool has_rivals();

// Looks, unless it has just done so. It keeps a free one if that number of others is acceptable. True if this process
// has one.
bool take(const std::function<bool(int others)>& accepts);
// The part of the GPU's memory that goes with this process's seat: all of it, if it has none.
double share_of_memory();
void give_up();

}  // namespace gpublas::route::shared_gpu::seat
