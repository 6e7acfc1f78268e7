// BLAS calls with known results. Their numbers are small and whole, so every executor gives the same bits; and all but
// dot read their output, so a part that is computed twice shows.
#pragma once

#include <functional>
#include <vector>

namespace scenes {

// Makes its call, and ends the program if the result is wrong. Any thread may use it.
using Checked = std::function<void()>;

// On matrices of this order, or vectors of as many elements: gemm first, then each other kind of offloaded routine.
template <class T>
std::vector<Checked> checked_calls(int order);

// A dgemm of any size, on constant matrices.
void product(int order);

// A dgesv, and a dgeqrf, which calls the BLAS in its turn.
void solve(int order);

}  // namespace scenes
