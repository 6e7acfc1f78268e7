// Each takes its own name as argv[0], returns the exit status, and throws std::exception for bad usage.
#pragma once

#include "service/description.h"

namespace gpublas::cli {

int run(int argc, char** argv);
int info(int argc, char** argv);
int benchmark(int argc, char** argv);
int serve(int argc, char** argv);
int stop(int argc, char** argv);

// For `info`.
std::vector<service::Description> describe_services();

}  // namespace gpublas::cli
