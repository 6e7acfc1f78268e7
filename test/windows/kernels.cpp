// The benchmark's checks on the DLL, in every precision. They reach all of the kernels, where a wrong assumption about
// the stack would crash.
#include <cstdio>

#include "cli/own_library.h"
#include "cli/problems/check.h"
#include "host/fortran_call.h"

using namespace gpublas;

int main() try {
  const os::SharedLibrary library = cli::own_library();
  int checked = 0;
  const auto check = [&](const std::string& name) {
    const problems::Problem problem(problems::parse_case(name));
    const Call& call = problem.call();
    host::call_fortran(library.symbol(host::fortran_symbol(call.routine, call.precision).data()), call);
    if (!problems::check_output(problem).right) throw std::runtime_error("WRONG: " + name);
    ++checked;
  };
  for (const std::string size : {":7", ":37:pad=3", ":210"}) {
    for (const std::string precision : {"s", "d", "c", "z"}) {
      const bool real = precision == "s" || precision == "d";
      const auto each = [&](std::initializer_list<const char*> routines, std::initializer_list<const char*> options) {
        for (const char* routine : routines) {
          for (const char* option : options) check(std::string(precision).append(routine).append(size).append(option));
        }
      };
      each({"gemm", "gemmtr"}, {":nn", ":ct:beta=2"});
      each({"symm", real ? "symm" : "hemm"}, {"", ":right:upper"});
      each({"syrk", "syr2k", real ? "syrk" : "her2k", "gemv", "trsv"}, {"", ":t"});
      each({"trmm", "trsm"}, {"", ":upper", ":right:c"});
      each({real ? "symv" : "hemv", real ? "ger" : "geru"}, {""});
      if (real) each({"axpy", "swap", "dot", "nrm2", "asum"}, {""});
    }
  }
  std::printf("right: %d cases\n", checked);
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
