// The public headers, for the files that define their symbols. Everything else in the library is hidden.
#pragma once

#pragma GCC visibility push(default)
#include <cblas.h>
#include <cblas_64.h>
#include <f77blas.h>
#include <f77blas_64.h>
#include <f77lapack.h>
#include <f77lapack_64.h>
#include <gpublas.h>

// Netlib's CBLAS sets this during row-major calls, and handlers written for it then renumber the arguments.
extern "C" int RowMajorStrg;  // NOLINT(readability-identifier-naming)
// Netlib's CBLAS and its error handlers share this one too. We never read it.
extern "C" int CBLAS_CallFromC;  // NOLINT(readability-identifier-naming)
// A Fortran function that returns a string.
extern "C" void gpublas_version_(char* text, size_t length);
#pragma GCC visibility pop
