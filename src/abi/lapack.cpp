// The entry points of every LAPACK routine. Their checks come from routines/lapack.ini and linpack.ini.
#include <limits>

#include "abi/entry.h"
#include "core/solver_arguments.h"
#include "route/dispatch_solver.h"

namespace gpublas::abi {
namespace {

Index integer_at(const void* address, Naming naming) {
  return is_ilp64(naming) ? *static_cast<const Index*>(address) : *static_cast<const int*>(address);
}

// An option may also be a digit.
char letter_at(const void* address) {
  const char given = *static_cast<const char*>(address);
  return given >= 'a' ? decode(&given) : given;
}

// What the structs of core/solver_arguments.h read in a dry run. Inlined, it leaves only their comparisons.
template <std::size_t Count>
struct AsPassed {
  Precision precision;
  Naming naming;
  std::array<const void*, Count> addresses;

  [[nodiscard]] const void* address(int position) const { return addresses[position]; }
  [[nodiscard]] char letter(int position) const { return letter_at(address(position)); }
  [[nodiscard]] Index integer(int position) const { return integer_at(address(position), naming); }
  [[nodiscard]] Index bound(int position) const { return address(position) != nullptr ? integer(position) : 0; }
  [[nodiscard]] double real(int position) const { return real_at(address(position), precision); }
};

auto as_passed(Precision precision, Naming naming, auto... addresses) {
  return AsPassed<sizeof...(addresses) + 1>{precision, naming, {addresses...}};  // and a function's value
}

// The host's function if the call is valid, and small or a query; else null.
template <class Arguments>
void* dry_run_solver(const host::Binding& binding, const auto& passed, bool& is_query) {
  const Arguments arguments(passed);
  if (arguments.first_bad() != 0) return nullptr;
  is_query = arguments.is_query();
  if (is_query) return binding.host_function.load(std::memory_order_acquire);
  const double multiply_adds = arguments.multiply_adds();
  const double weight = route::solver_weight(multiply_adds, passed.precision);
  const bool is_small = multiply_adds > 0 && weight < route::kQueuesInHost;
  void* host_function = is_small ? binding.host_function.load(std::memory_order_acquire) : nullptr;
  if (route::skips_routing(weight) || host_function == nullptr) return host_function;
  return route::is_sampled(weight) && route::goes_untimed(Arguments::kRoutine, passed.precision, weight) ? host_function
                                                                                                         : nullptr;
}

[[gnu::noinline]] void enter_solver(host::Binding& binding, Routine routine, Precision precision, Naming naming,
                                    std::initializer_list<const void*> addresses, void* value) {
  SolverCall call{routine, precision, binding.naming_of_call(naming)};
  for (std::size_t position = 0; const Parameter& parameter : call.parameters()) {
    const void* address = position < addresses.size() ? std::data(addresses)[position] : value;
    Argument& argument = call.arguments[position++];
    if (!parameter.is_value()) {
      argument.address = const_cast<void*>(address);
    } else if (address != nullptr) {
      argument.value = parameter.is_integer() ? integer_at(address, naming) : letter_at(address);
    }
  }
  solvers::Task task(call);
  // LAPACK's functions refuse no argument, nor do R's routines.
  const int refused = value != nullptr || is_linpack(routine) ? 0 : task.facts.first_bad;
  call.set_info(-refused);
  if (refused != 0)
    return report_bad_argument(naming_of(binding.name), routine_name(routine, precision), false, refused);
  task.call.host = &binding.host_for(call.head());
  if (task.call.host->is_callers_own()) task.call.host_function = binding.original;
  route::dispatch(task);
}

template <class Result>
Result solve(host::Binding& binding, Routine routine, Precision precision, Naming naming,
             std::initializer_list<const void*> addresses) {
  if constexpr (std::is_void_v<Result>) {
    enter_solver(binding, routine, precision, naming, addresses, nullptr);
  } else {
    Result value = std::numeric_limits<Result>::quiet_NaN();  // stays if there is no host
    enter_solver(binding, routine, precision, naming, addresses, &value);
    return value;
  }
}

}  // namespace
}  // namespace gpublas::abi

using namespace gpublas;
using namespace gpublas::abi;

#include "routines/lapack_entries.inc"
