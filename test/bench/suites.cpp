#include "bench/suites.h"

namespace gpublas::bench {
namespace {

std::vector<std::string> each_at(const std::vector<std::string>& routines, const std::vector<std::string>& sizes) {
  std::vector<std::string> names;
  for (const std::string& routine : routines) {
    for (const std::string& size : sizes) names.emplace_back(routine).append(":").append(size);
  }
  return names;
}

}  // namespace

const std::map<std::string, std::vector<std::string>>& suites() {
  static const std::map<std::string, std::vector<std::string>> kSuites{
      {"headline", each_at({"sgemm", "dgemm"}, {"2048", "4096", "8192", "16384"})},
      {"small", each_at({"sgemm", "dgemm"}, {"4", "64", "256", "512", "1024", "2048"})},
      {"complex", each_at({"cgemm", "zgemm"}, {"2048", "4096"})},
      {"shapes", each_at({"dgemm"}, {"4096:tn", "4096:nt", "4097", "4096:pad=8", "4096:beta=1", "8192x8192x256",
                                     "512x512x65536"})},
      {"level1", each_at({"sdot", "saxpy", "snrm2", "isamax"}, {"4096", "1e8"})},
  };
  return kSuites;
}

std::vector<Target> targets() {
  return {
      {"sgemm and dgemm, 2048 to 16384", suites().at("headline"), "nvblas", 2.8},
      {"sgemm 16384", {"sgemm:16384"}, "resident", 0.8},
      {"dgemm 16384", {"dgemm:16384"}, "resident", 0.8},
  };
}

}  // namespace gpublas::bench
