/* Makes GPU calls between a plugin's parallel regions. An operand is unreadable until it is touched, and so shows which
   threads copy it. usage: program SCENE PLUGIN [SECOND_PLUGIN] */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier, readability-identifier-naming) */
#include <cblas.h>
#include <dirent.h>
#include <dlfcn.h>
#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "regions.h"

#define CHECK(condition) check(condition, #condition, __LINE__)
#define FIND(function, library, name) CHECK((*(void**)&(function) = dlsym(library, name)) != NULL)

enum { kRows = 1024, kColumns = 8, kBytes = sizeof(double) * kRows * kRows, kBlock = 1 << 16, kMostThreads = 8 };

static void check(int holds, const char* condition, int line) {
  if (holds) return;
  fprintf(stderr, "line %d: %s\n", line, condition);
  _exit(1);
}

struct Plugin {
  void* library;
  const struct Regions* regions;
  int (*level)(void);
};
static struct Plugin plugin;
static const char* second_path;

static struct Plugin open_plugin(const char* path) {
  struct Plugin opened = {dlopen(path, RTLD_LAZY), NULL, NULL};
  CHECK(opened.library != NULL);
  FIND(opened.regions, opened.library, "regions");
  FIND(opened.level, opened.library, "omp_get_level");
  return opened;
}

static double *a, b[kRows * kColumns], c[kRows * kColumns];
static pid_t caller;
static struct Copiers { int workers, members, deepest_level; } copiers;

static void on_touch(int signal, siginfo_t* fault, void* context) {
  const size_t offset = (char*)fault->si_addr - (char*)a;
  char name[16];
  (void)signal, (void)context;
  if (offset >= kBytes) abort();
  prctl(PR_GET_NAME, name);
  if (strcmp(name, "gpublas") == 0) {
    copiers.workers = 1;
  } else {
    if (gettid() != caller) copiers.members = 1;
    if (plugin.level() > copiers.deepest_level) copiers.deepest_level = plugin.level();
  }
  mprotect((char*)a + offset / kBlock * kBlock, kBlock, PROT_READ);
  usleep(50); /* so that every thread gets a turn */
}

static void multiply(void) {
  memset(c, 0, sizeof c);
  cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, kRows, kColumns, kRows, 1, a, kRows, b, kRows, 0, c, kRows);
  for (int i = 0; i < kRows * kColumns; ++i) CHECK(c[i] == 2 * kRows);
}

static struct Copiers call_gpu(void) {
  uint64_t (*counter)(int) = NULL;
  FIND(counter, RTLD_DEFAULT, "gpublas_counter");
  const uint64_t calls = counter(0);
  copiers = (struct Copiers){0};
  caller = gettid();
  mprotect(a, kBytes, PROT_NONE);
  multiply();
  CHECK(counter(0) == calls + 1);
  return copiers;
}

/* On a busy machine the caller may do all the copying before a member gets a core. */
static int uses_team(void) {
  struct Copiers seen = call_gpu();
  for (int tries = 0; tries < 100 && !seen.members && !seen.workers && seen.deepest_level == 1; ++tries)
    seen = call_gpu();
  return seen.members && seen.deepest_level == 1 && plugin.level() == 0;
}
static int uses_no_team(void) {
  const struct Copiers seen = call_gpu();
  return !seen.members && seen.deepest_level == 0;
}

static int count_threads(void) {
  int count = -2;
  DIR* threads = opendir("/proc/self/task");
  if (threads == NULL) abort();
  while (readdir(threads) != NULL) ++count;
  closedir(threads);
  return count;
}

static int setting(const char* name) {
  int (*get)(void) = NULL;
  FIND(get, plugin.library, name);
  return get();
}
static void set(const char* name, int value) {
  int (*change)(int) = NULL;
  FIND(change, plugin.library, name);
  change(value);
}

static pid_t marked[kMostThreads];
static void mark(int number, int* own) { *own = marked[number] = gettid(); }
static void has_mark(int number, int* own) { CHECK(*own == marked[number] && *own == gettid()); }

/* A first region may have to start threads, which hides whether anything else has. */
static void form_team(int threads) {
  for (int i = 0; i < 2; ++i) plugin.regions->run(threads, mark);
}

static void copies(void) {
  form_team(0);
  for (int call = 0; call < 3; ++call) CHECK(uses_team() && !copiers.workers);
}

static void does_without(void) {
  form_team(0);
  CHECK(uses_no_team());
}

static void each_construct(void) {
  int number = 0;
  for (form_team(4); plugin.regions->construct(number); form_team(4), ++number) {
    CHECK(uses_team());
    plugin.regions->run(3, has_mark);
  }
  CHECK(number == 4);
}

static void keeps_the_team(void) {
  form_team(2);
  const int sizes[] = {3, 0, 2, 4};
  for (int i = 0; i < 4; ++i) {
    plugin.regions->run(sizes[i], mark);
    plugin.regions->run_serially();
    const int threads = count_threads();
    CHECK(uses_team() && count_threads() <= threads);
    plugin.regions->run(sizes[i], has_mark);
  }
}

static void after_serial_region(void) {
  form_team(2);
  plugin.regions->run_serially();
  plugin.regions->run(0, mark);
  const int threads = count_threads();
  call_gpu();
  CHECK(count_threads() == threads);
}

static void call_from_first(int number, int* own) {
  has_mark(number, own);
  if (number == 0) CHECK(!call_gpu().members && copiers.deepest_level <= 1);
}
static void nested(void) {
  set("omp_set_max_active_levels", 2);
  form_team(4);
  plugin.regions->run(4, call_from_first);
  plugin.regions->run(1, call_from_first);
  CHECK(uses_team());
}

static void limits(void) {
  const struct {
    const char* name;
    int lowered, usual;
  } changes[] = {{"omp_set_num_threads", 2, 4}, {"omp_set_dynamic", 1, 0}, {"omp_set_max_active_levels", 0, 1}};
  for (int i = 0; i < 3; ++i) {
    form_team(0);
    set(changes[i].name, changes[i].lowered);
    CHECK(uses_no_team());
    set(changes[i].name, changes[i].usual);
    plugin.regions->run(0, has_mark);
  }
}

static void unseen_growth(void) {
  form_team(2);
  plugin.regions->run_unseen(dlsym(plugin.library, "GOMP_parallel"), 4, mark);
  CHECK(uses_no_team());
  plugin.regions->run(4, has_mark);
}

static void binding_clause(void) {
  form_team(0);
  plugin.regions->run_spread();
  CHECK(uses_no_team());
}

/* A caller with another rounding would not get the GPU. */
static void change_floats(int number, int* own) {
  mark(number, own);
  if (number > 0) fesetround(FE_UPWARD);
  feclearexcept(FE_ALL_EXCEPT);
  feraiseexcept(FE_DIVBYZERO);
}
static void has_changed_floats(int number, int* own) {
  has_mark(number, own);
  CHECK(fegetround() == (number > 0 ? FE_UPWARD : FE_TONEAREST));
  CHECK(fetestexcept(FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW) == FE_DIVBYZERO);
}
static void state(void) {
  form_team(3);
  plugin.regions->run(3, change_floats);
  CHECK(uses_team());
  plugin.regions->run(3, has_changed_floats);
  CHECK(setting("omp_get_max_threads") == 4 && setting("omp_get_dynamic") == 0);
}

static void call_alone(void) { CHECK(uses_no_team()); }

/* The child wants helpers once the service has given it the parent's share of the cores. */
static void go_on_in_child(void) {
  if (fork() != 0) _exit(0);
  alarm(60);
  do call_alone();
  while (!copiers.workers);
}

static void forks(void) {
  copies();
  if (fork() == 0) _exit(0);
  CHECK(wait(NULL) > 0);
  copies();
  go_on_in_child();
}

static void never_starts_a_team(void) {
  plugin.regions->run(1, mark);
  plugin.regions->run_serially();
  call_alone();
  go_on_in_child();
  copies();
}

static void pauses(void) {
  enum { kHard = 2 };
  copies();
  set("omp_pause_resource_all", kHard);
  const int threads = count_threads();
  CHECK(uses_no_team() && count_threads() <= threads);
}

static void* with_own_team(void* unused) {
  call_alone();
  copies();
  return unused;
}
static void other_threads(void) {
  pthread_t thread = 0;
  copies();
  CHECK(pthread_create(&thread, NULL, with_own_team, NULL) == 0 && pthread_join(thread, NULL) == 0);
  CHECK(uses_team());
}

static void lets_it_sleep(void) {
  form_team(0);
  call_gpu();
  usleep(100000);
  call_alone();
}

static void two_runtimes(void) {
  const struct Plugin first = plugin;
  copies();
  plugin = open_plugin(second_path);
  CHECK(plugin.level != first.level);
  call_gpu();
  copies();
  plugin = first;
  copies();
}

static void team_of_the_host(void) {
  enum { kCpu = 1, kGpu = 2 };
  void (*set_mode)(int) = NULL;
  FIND(set_mode, RTLD_DEFAULT, "gpublas_set_mode");
  set_mode(kCpu);
  for (int i = 0; i < 2; ++i) multiply();
  set_mode(kGpu);
  CHECK(uses_team());
}

#define SCENE(name) \
  { #name, name }
static const struct {
  const char* name;
  void (*play)(void);
} kScenes[] = {
    SCENE(copies),
    SCENE(does_without),
    SCENE(each_construct),
    SCENE(keeps_the_team),
    SCENE(after_serial_region),
    SCENE(nested),
    SCENE(limits),
    SCENE(unseen_growth),
    SCENE(binding_clause),
    SCENE(state),
    SCENE(forks),
    SCENE(never_starts_a_team),
    SCENE(pauses),
    SCENE(other_threads),
    SCENE(lets_it_sleep),
    SCENE(two_runtimes),
    SCENE(team_of_the_host),
};

int main(int count, char** arguments) {
  const struct sigaction touch = {.sa_sigaction = on_touch, .sa_flags = SA_SIGINFO};
  CHECK(count > 2 && sigaction(SIGSEGV, &touch, NULL) == 0);
  plugin = open_plugin(arguments[2]);
  second_path = arguments[3];
  a = mmap(NULL, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (int i = 0; i < kRows * kRows; ++i) a[i] = 2;
  for (int i = 0; i < kRows * kColumns; ++i) b[i] = 1;
  call_alone();
  for (size_t i = 0; i < sizeof kScenes / sizeof *kScenes; ++i) {
    if (strcmp(kScenes[i].name, arguments[1]) != 0) continue;
    kScenes[i].play();
    puts("passed");
    return 0;
  }
  return 2;
}
