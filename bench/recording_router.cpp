// Takes the router's place in a library for recording traces; traces.py runs it. TRACE_SIDES, such as "cg", gives the
// sides that calls take in turn. Each call of a lone thread is printed as a line that begins with "trace".
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "route/choice/router.h"

namespace gpublas::route {
namespace {

constinit std::atomic<std::size_t> calls{0};

}  // namespace

// NOLINTBEGIN(readability-convert-member-functions-to-static)
Choice Router::choose(const Question& /*call*/) {
  constexpr double kRepaysAnyStart = 1e3;
  const char* given = std::getenv("TRACE_SIDES");
  const std::string_view sides = given != nullptr && *given != '\0' ? given : "c";
  return {sides[calls % sides.size()] == 'g' ? Reason::gpu_trial : Reason::cpu_trial, {.cpu = kRepaysAnyStart}};
}

void Router::observe(const Question& call, Side side, double seconds) {
  if (call.callers > 1) return;
  ++calls;
  std::fprintf(stderr, "trace %" PRIu64 " %" PRIu64 " %g %g %c %g\n", call.kind, call.broad_class, call.modelled.cpu,
               call.modelled.gpu, side == Side::gpu ? 'g' : 'c', seconds);
}
// NOLINTEND(readability-convert-member-functions-to-static)

}  // namespace gpublas::route
