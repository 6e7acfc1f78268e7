/* A library of its own. Opened as a global one, it tells gpublas of each later load, as a preloaded gpublas hears of
   them. gpublas's own symbols stay private, since making them global could not be undone. */
#include <stddef.h>

void (*gpublas_on_load)(void);

/* NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming) */
void __gmon_start__(void) {
  void (*const on_load)(void) = __atomic_load_n(&gpublas_on_load, __ATOMIC_ACQUIRE);
  if (on_load != NULL) on_load();
}
