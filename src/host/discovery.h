// Which library serves which callers on the CPU.
#pragma once

#include "host/host_blas.h"
#include "os/threads.h"

namespace gpublas::host {

// Lasts while this thread makes test calls. Those that come back to gpublas start no search or probe of another
// library.
class Probing {
 public:
  Probing();
  ~Probing();
  Probing(const Probing&) = delete;
  Probing& operator=(const Probing&) = delete;

 private:
  os::CallerShielded shielded_;
  bool was_searching_;
};

// Whether this thread is in the midst of loading and probing candidates.
bool is_searching();
// Says that the library which this thread is probing has called gpublas.
void note_call_back();

// Puts our handlers for fork and exit before those of a library that is about to be called.
void guard(const os::SharedLibrary& library);
// Whether the limit on the address space allows loading a BLAS.
bool has_room_for_a_host();

// The library that holds this function, which has this exported name. Null if it cannot be examined now. With
// Origin::found it is held to the standards of a search, and has no path if it fails them. A caller's own library is
// not kept loaded, so that a plugin can be closed and opened anew.
const HostBlas* host_holding(const void* function, const char* name, Origin origin = Origin::callers_own);
// After libraries have been unloaded, since another may now lie where a host did.
void forget_hosts_unless(const std::function<bool(const void* library)>& is_loaded);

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
