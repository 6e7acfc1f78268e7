// Work that makes the GPU ready, on a thread of its own, while the CPU serves the program. There is one errand at a
// time, and it goes in stages, so that a fork or an exit has only the present stage to wait for.
#pragma once

namespace gpublas::route::shared_gpu::errand {

using Work = void (*)();

// False if there is one already, or none may begin now. `work` must not throw.
bool begin(Work work);
// Null if there is none.
Work under_way();
// On the errand's thread: it takes other work's name, and does that.
void go_on_with(Work work);
// Of the present work. False if it takes longer than so many seconds.
bool await_end(double patience);

// Whether this thread is an errand's, and whether it should then leave out its other stages.
bool is_this_thread();
bool is_called_off();

// Waits for the present stage, within reason. No errand begins until allow() has been called as often.
void call_off(double patience);
void allow();
void forget_in_child();

}  // namespace gpublas::route::shared_gpu::errand
