// All the unit tests are one program, which is quicker to build than one for each. usage: unit_tests NAME
#include <cstdio>
// Before any test includes CMocka, whose macro fail() collides with these.
#include <filesystem>
#include <fstream>
#include <string_view>

// Meson lists them, as EACH(plan) EACH(ranks) and so on.
#define EACH(name)        \
  namespace name##_test { \
    int run_all();        \
  }
GPUBLAS_UNIT_TESTS
#undef EACH

int main(int argc, char** argv) {
  const std::string_view wanted = argc == 2 ? argv[1] : "";
#define EACH(name) \
  if (wanted == #name) return name##_test::run_all();
  GPUBLAS_UNIT_TESTS
  std::fprintf(stderr, "usage: %s NAME, for the file NAME_test.cpp\n", argv[0]);
  return 2;
}
