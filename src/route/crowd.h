// How many of the program's threads are in calls large enough to be priced, and where.
#pragma once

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

// The most that there have been of late, since threads also work between their calls. At least 1.
int size();
int on_cpu();

}  // namespace gpublas::route::crowd
