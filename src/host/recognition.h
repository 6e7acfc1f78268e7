// What a library's table of symbols says of it. A function that merely has a routine's name may take any arguments and
// do anything, so it can be neither probed nor stood in for.
#pragma once

#include <array>
#include <functional>
#include <optional>

#include "core/naming.h"
#include "core/routine.h"
#include "os/shared_library.h"

namespace gpublas::host {

// The Fortran routine that does the work of an exported symbol, as dgemm_ does for cblas_dgemm_batch.
struct Counterpart {
  Routine routine;
  Precision precision;
  Symbol name;  // a plain one
};
// Nothing for the routines on a few numbers, such as rotg, and for sdsdot.
std::optional<Counterpart> counterpart_of(const char* exported);

// Whether the library itself, and not one that it depends on, has this symbol.
using Defines = std::function<bool(const char* symbol)>;
inline Defines defined_by(const os::SharedLibrary& library) {
  return [&library](const char* symbol) { return library.own_symbol(symbol) != nullptr; };
}

// Whether its routine of this name is the BLAS's or LAPACK's, though perhaps built for other sizes of numbers.
bool is_meant_as_standard(const Defines& defines, Naming names, bool is_level3 = false);

// Whether it is OpenBLAS, oneMKL, BLIS or a dispatcher, or has one linked in.
bool is_vendors_own(const Defines& defines);
// An address in one of those, if the library is one or depends on one; else null.
const void* vendor_behind(const os::SharedLibrary& library, Naming names);

// Whether it passes calls on to a library of the user's choice, which may be gpublas.
bool is_dispatcher(const os::SharedLibrary& library);
// The symbols by which FlexiBLAS and libblastrampoline are known.
inline constexpr std::array kDispatcherMarks{"flexiblas_get_num_threads", "lbt_forward"};
// The symbol by which R is known. Only its own routines with LINPACK's names are the ones that we have.
inline constexpr const char* kMarkOfR = "R_registerRoutines";

}  // namespace gpublas::host
