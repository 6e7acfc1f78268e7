// Each takes its own name as argv[0], returns the exit status, and throws std::exception for bad usage.
#pragma once

namespace gpublas::cli {

int run(int argc, char** argv);
int info(int argc, char** argv);
int benchmark(int argc, char** argv);

}  // namespace gpublas::cli
