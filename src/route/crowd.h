// How many of the program's threads are in calls large enough to be priced, and where.
#pragma once

#include <cstdint>

#include "route/choice/question.h"

namespace gpublas::route::crowd {

// Lasts as long as such a call. A thread counts once, though the host's LAPACK may call the BLAS.
class Member {
 public:
  explicit Member(bool counts);
  ~Member();
  Member(const Member&) = delete;
  Member& operator=(const Member&) = delete;

 private:
  bool counts_;
};

// Lasts while a member has a GPU, or waits for one.
class AtGpu {
 public:
  AtGpu();
  ~AtGpu();
  AtGpu(const AtGpu&) = delete;
  AtGpu& operator=(const AtGpu&) = delete;

 private:
  bool counts_;
};

// Lasts while a call that occupies the GPU for so many seconds is there.
class GpuWork {
 public:
  explicit GpuWork(double seconds);
  ~GpuWork();
  GpuWork(const GpuWork&) = delete;
  GpuWork& operator=(const GpuWork&) = delete;

 private:
  std::int64_t nanoseconds_;
};

// The most that there have been of late, since threads also work between their calls. At least 1.
int size();
Load load();

// The threads that copy for a call, its caller included, if it may have so many.
int copying_threads(int allowed);

}  // namespace gpublas::route::crowd
