#include "support/real_gpu.h"

int main() { return support::has_real_gpu() ? 0 : 1; }
