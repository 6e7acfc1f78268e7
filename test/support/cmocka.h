// CMocka, for C++. Include it last: its macros, such as fail(), collide with the standard library.
#pragma once

#include <csetjmp>
#include <cstdarg>
#include <cstddef>
#include <cstdint>

extern "C" {
#include <cmocka.h>
}

// A test that needs no state.
#define TEST(...)                                                          \
  CMUnitTest {                                                             \
#__VA_ARGS__, [](void**) { __VA_ARGS__(); }, nullptr, nullptr, nullptr \
  }

// A test template, in each of the four precisions.
#define TEST_EACH_PRECISION(name) \
  TEST(name<float>), TEST(name<double>), TEST(name<std::complex<float>>), TEST(name<std::complex<double>>)

// What Meson takes as "skipped".
inline constexpr int kSkipped = 77;
