/* What a plugin does with its OpenMP runtime. */
#pragma once

struct Regions {
  /* Each thread of a region calls `visit` with its number and its threadprivate variable. 0 threads is the default. */
  void (*run)(int threads, void (*visit)(int number, int* own));
  /* The same, started through a pointer from dlsym. */
  void (*run_unseen)(void* parallel, int threads, void (*visit)(int number, int* own));
  /* Runs the construct of this number on three threads. 0 if there is no such. */
  int (*construct)(int number);
  void (*run_serially)(void);
  void (*run_spread)(void);
};
