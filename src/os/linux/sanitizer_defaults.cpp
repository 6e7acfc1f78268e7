// GCC's AddressSanitizer stops a program if any library comes before its own, in case that one replaces malloc. A
// preloaded gpublas does come first, and replaces nothing that the sanitizer intercepts.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" [[gnu::visibility("default"), gnu::no_sanitize("address", "thread")]] const char* __asan_default_options() {
  return "verify_asan_link_order=0";
}
