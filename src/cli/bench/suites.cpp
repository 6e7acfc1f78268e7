#include "cli/bench/suites.h"

#include <array>

namespace gpublas::bench {
namespace {

std::vector<std::string> each_at(const std::vector<std::string>& routines, const std::vector<std::string>& sizes) {
  std::vector<std::string> names;
  for (const std::string& routine : routines) {
    for (const std::string& size : sizes) names.emplace_back(routine).append(":").append(size);
  }
  return names;
}

std::vector<std::string> joined(std::initializer_list<std::vector<std::string>> groups) {
  std::vector<std::string> names;
  for (const std::vector<std::string>& group : groups) names.insert(names.end(), group.begin(), group.end());
  return names;
}

// A plain product, and a size near it that suits no tile.
constexpr std::array<std::array<const char*, 2>, 4> kPlainCases{{{"sgemm:4096", "sgemm:4097"},
                                                                 {"sgemm:8192", "sgemm:10001"},
                                                                 {"dgemm:4096", "dgemm:4097"},
                                                                 {"dgemm:8192", "dgemm:10001"}}};

std::vector<std::string> variant_cases() {
  std::vector<std::string> names;
  for (const auto& [plain, odd] : kPlainCases)
    names = joined({names, {plain}, each_at({plain}, {"tn", "nt", "tt", "row", "pad=8", "beta=1"}), {odd}});
  return names;
}

std::vector<std::string> lapack_sweep_cases() {
  return joined({
      each_at({"dgetrf", "dgesv", "dpotrf", "dposv", "dgeqrf", "dorgqr", "dsyevd"},
              {"2", "8", "32", "128", "256", "512", "1024"}),
      each_at({"sgetrf", "zgetrf", "spotrf", "zpotrf", "cgeqrf", "zheevd"}, {"16", "192", "384", "768"}),
      each_at({"dgetrs", "dpotrs", "dgesv"}, {"4x4x1", "256x256x16", "1024x1024x1", "2048x2048x1", "2048x2048x64"}),
      each_at({"dgetrf", "dgeqrf"}, {"8192x32x1", "32x8192x1", "100000x100x1"}),
  });
}

std::vector<std::string> sweep_cases() {
  return joined({
      each_at({"sdot", "ddot", "saxpy", "daxpy", "snrm2", "dnrm2", "sasum", "dasum", "idamax", "dswap"},
              {"1", "64", "8192", "3e5", "3e5:mixed", "4e6", "4e6:mixed"}),
      each_at({"sgemv", "dgemv", "zgemv", "dsymv", "dtrsv", "dger"},
              {"1", "16", "128", "1024", "1024:mixed", "2048", "4096:mixed", "8192"}),
      each_at({"dgemv"}, {"128:t", "1024:t", "8192:t", "8192x16x1", "16x8192x1", "8192x256x1:t"}),
      each_at({"sgemm", "dgemm"},
              {"1", "4", "16", "64", "128", "192", "256", "384", "512", "768", "1024", "2048", "4096", "8192"}),
      each_at({"cgemm", "zgemm", "dsymm", "dsyrk", "zherk", "dsyr2k", "dtrmm", "strsm", "dtrsm"},
              {"2", "32", "128", "256", "512", "1024", "2048"}),
      each_at({"sgemm", "dgemm", "zgemm", "dsyrk", "dtrsm"}, {"256:mixed", "512:mixed", "1024:mixed"}),
      each_at({"dgemm"}, {"8192x8192x16", "8192x16x8192", "16x8192x8192", "8192x1x8192", "64x64x8192", "8192x64x64",
                          "256x256x8192", "4096x4096x128", "4096x128x4096", "64x64x8192:mixed", "4096x4096x128:mixed",
                          "4096x128x4096:mixed"}),
      each_at({"dtrsm"}, {"4096x16x1", "64x8192x1", "4096x16x1:mixed"}),
      each_at({"dsyrk"}, {"64x64x8192", "4096x4096x32", "4096x4096x32:mixed"}),
  });
}

}  // namespace

const std::map<std::string, std::vector<std::string>>& suites() {
  static const std::vector<std::string> kLevel3{
      "sgemm", "dgemm", "ssymm", "ssyrk", "ssyr2k", "strmm", "strsm",  "dsymm",  "dsyrk",  "dsyr2k",
      "dtrmm", "dtrsm", "cgemm", "csymm", "chemm",  "csyrk", "cherk",  "csyr2k", "cher2k", "ctrmm",
      "ctrsm", "zgemm", "zsymm", "zhemm", "zsyrk",  "zherk", "zsyr2k", "zher2k", "ztrmm",  "ztrsm"};
  static const std::map<std::string, std::vector<std::string>> kSuites{
      {"headline", each_at({"sgemm", "dgemm"}, {"2048", "4096", "8192", "16384"})},
      {"sizes", each_at({"sgemm", "dgemm"}, {"128", "256", "512", "1024", "2048", "4096", "8192", "16384"})},
      {"variants", variant_cases()},
      {"small", each_at({"sgemm", "dgemm"}, {"4", "64", "256", "512", "1024", "2048"})},
      {"sweep", sweep_cases()},
      {"lapack", {"dgetrf:8192", "dpotrf:8192", "dgeqrf:8192", "dsyevd:4096"}},
      {"lapack-all", each_at({"sgetrf", "dgetrf", "zgetrf", "dgetrs", "dgesv", "dpotrf", "zpotrf", "dpotrs", "dposv",
                              "dgeqrf", "zgeqrf", "dorgqr", "ssyevd", "dsyevd", "zheevd"},
                             {"2048"})},
      {"drivers",
       {"dgesdd:4096", "dgesdd:4096:rank=2048", "dsyevr:4096", "dsygvd:4096", "dgetri:4096", "dgelsd:16384x4096x1",
        "dgeev:4096"}},
      {"more-drivers", each_at({"dlange", "dgecon", "dsytrf", "zhetrf", "dsysv", "dsytri", "dgeqrt", "dgeqp3", "dgelsy",
                                "dgeevx", "dgees"},
                               {"2048"})},
      {"lapack-sweep", lapack_sweep_cases()},
      {"level3", each_at(kLevel3, {"4096"})},
      {"beyond-gemm",
       {"zgemm:8192", "dsyrk:8192", "dtrsm:8192", "dgemm:8192:fresh", "dgemm:16384x16384x256", "dgemm:512x512x262144"}},
      {"shapes", each_at({"dgemm"}, {"262144x512x512", "512x262144x512"})},
      {"batches", each_at({"dgemm"}, {"16:batch=50000", "64:batch=4000", "256:batch=400", "1024:batch=32"})},
      {"streamed",
       {"ddot:1e8", "ddot:1e8:pinned", "daxpy:1e8", "daxpy:1e8:pinned", "dgemv:16384", "dgemv:16384:pinned",
        "dsymv:16384", "dtrsv:16384", "dger:16384"}},
      {"promised", each_at({"dgemv", "dsymv", "dtrsv"}, {"4096:promised", "16384:promised"})},
      {"kernels-gemm", each_at({"sgemm", "dgemm"}, {"512", "1024", "2048", "4096"})},
      {"kernels-level3", each_at({kLevel3.begin() + 2, kLevel3.end()}, {"512", "2048"})},
      {"gemv", each_at({"sgemv", "dgemv", "cgemv", "zgemv"}, {"512", "512:t", "1024", "1024:t", "4096", "4096:t"})},
      {"level1", each_at({"sdot", "saxpy", "snrm2", "isamax"}, {"4096", "65536"})},
      {"long", each_at({"sdot", "snrm2", "isamax"}, {"1e8"})},
  };
  return kSuites;
}

}  // namespace gpublas::bench
