// Tiny harmless calls that show how a library must be called, and what it gets wrong.
#pragma once

#include "host/host_blas.h"

namespace gpublas::host {

// Finds the width of its integers and how its functions return their values, and drops routines with known faults.
void learn_conventions(HostBlas& blas);

// LAPACK's ilaver writes three integers, and so shows how wide they are.
bool writes_wide_integers(void* ilaver);

// Drops the products that it gets wrong. For a library that no caller chose.
void check_products(HostBlas& blas);

// Whether it is OpenBLAS, or its dgemm is at least twice as fast as three plain loops. Netlib's reference code is not.
bool is_optimised(const HostBlas& blas);

}  // namespace gpublas::host
