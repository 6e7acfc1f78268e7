// Which library serves which callers on the CPU.
#pragma once

#include "host/host_blas.h"

namespace gpublas::host {

// Whether this thread is in the midst of loading and probing candidates.
bool is_searching();
// Says that the library which this thread is probing has called gpublas.
void note_call_back();

// Puts our handlers for fork and exit before those of a library that is about to be called.
void guard(const os::SharedLibrary& library);
// Whether the limit on the address space allows loading a BLAS.
bool has_room_for_a_host();

// The library that holds this function, whose name is of this naming. Null if it cannot be examined now. With
// Origin::found it is held to the standards of a search, and has no path if it fails them.
const HostBlas* host_holding(const void* function, Naming names, Origin origin = Origin::callers_own);

// For callers that have no library of their own: GPUBLAS_CPU_BLAS, else a BLAS already in the process, else an
// installed one, else one that serves no call. A naming that finds no library with its own names takes one with the
// plain ones. Null if this thread cannot search now.
const HostBlas* found_host(Naming naming, bool below_dispatcher = false);

// Stands in for a host that cannot be had now.
const HostBlas& no_host();

inline const HostBlas& host_of(const CallHead& call) {
  const HostBlas* blas = call.host != nullptr ? call.host : found_host(call.naming);
  return blas != nullptr ? *blas : no_host();
}

}  // namespace gpublas::host
