#include <getopt.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <optional>
#include <system_error>

#include "cli/bench/report.h"
#include "cli/bench/suites.h"
#include "cli/bench/sweep.h"
#include "cli/commands.h"
#include "cli/text.h"

namespace gpublas::bench {
namespace {

constexpr const char* kBenchUsage =
    R"(usage: gpublas bench [--peers LIST] [--rounds N] [--seconds S] [--csv FILE] [CASE | SUITE]...
       gpublas bench --sweep [--rounds N] [--seconds S] [--csv FILE] [CASE | SUITE]...

  CASE       ROUTINE:SIZE[:OPTION]..., such as dgemm:4096, sgemm:1000x800x500:tn:beta=1:pad=8,
             dtrsm:2048:right:upper:t or sdot:1e8; for Level 3, gemv, symv, hemv, trsv, ger,
             real axpy, swap, dot, nrm2, asum and iamax, and LAPACK, where K counts right-hand sides or reflectors
  OPTION     also fresh (a new output for each run), batch=N (gemm); for LAPACK, values (no vectors), rank=N
             and options by name, as in dsyevr:4096:range=i:il=1:iu=10; for gpublas alone,
             row (row-major sgemm or dgemm), pinned (all operands) and promised (the first);
             with --sweep, mixed (a threaded host call comes first)
  SUITE      headline (the default with a GPU), small (the default without), sizes, variants, level3,
             beyond-gemm, shapes, batches, streamed, promised, long, lapack, lapack-all, drivers, more-drivers,
             lapack-sweep (for --sweep), and for --peers builtin,openblas:
             kernels-gemm, kernels-level3, gemv and level1
  --peers    from gpublas,openblas,nvblas,copy,resident,floor (the default), and gpublas with other settings:
             forced-gpu, builtin, 4-threads, capped (2 GiB), twice (GPU 0 listed twice),
             and the precisions exact, emulated and tf32
  --sweep    race automatic mode against the forced modes and OpenBLAS; by default over the suite `sweep`
  --seconds  how long to repeat each case (default 0.5, or 0.01 a turn in a sweep)
  --rounds   how many turns each peer gets, of which the best counts (default 1); in a sweep, the median (default 7)
  --csv      where to write the figures
)";

struct Options {
  std::string peers = "gpublas,openblas,nvblas,copy,resident,floor";
  std::optional<double> seconds;
  bool sweep = false;
  std::optional<int> rounds;
  std::string csv;
  std::vector<std::string> names;
};

Options parse_options(int argc, char** argv) {
  constexpr std::array<option, 7> kOptions{{{"peers", required_argument, nullptr, 'p'},
                                            {"seconds", required_argument, nullptr, 's'},
                                            {"rounds", required_argument, nullptr, 'r'},
                                            {"csv", required_argument, nullptr, 'c'},
                                            {"sweep", no_argument, nullptr, 'w'},
                                            {"help", no_argument, nullptr, 'h'},
                                            {}}};
  Options options;
  // With a short option, any word that began with its letter would pass for it.
  for (int letter = 0; (letter = getopt_long_only(argc, argv, "", kOptions.data(), nullptr)) != -1;) {
    switch (letter) {
      case 'p': options.peers = cli::lower_case(optarg); break;
      case 's': options.seconds = cli::parse_number(optarg); break;
      case 'r': options.rounds = static_cast<int>(std::clamp(std::ceil(cli::parse_number(optarg)), 1.0, 1e9)); break;
      case 'w': options.sweep = true; break;
      case 'c': options.csv = optarg; break;
      default: std::fputs(kBenchUsage, letter == 'h' ? stdout : stderr); std::exit(letter == 'h' ? 0 : 2);
    }
  }
  options.names.assign(argv + optind, argv + argc);
  if (options.sweep && options.names.empty()) options.names = {"sweep"};
  return options;
}

// Asked in a child: peers forked from a process that has started CUDA could not use it.
bool child_has_gpu() {
  if (fork() == 0) _exit(has_gpu() ? 0 : 1);
  int status = 1;
  wait(&status);
  return status == 0;
}

std::vector<Case> chosen_cases(std::vector<std::string> names) {
  if (names.empty()) names.emplace_back(child_has_gpu() ? "headline" : "small");
  std::vector<Case> cases;
  for (const std::string& name : names) {
    const auto suite = suites().find(cli::lower_case(name));
    for (const std::string& each : suite != suites().end() ? suite->second : std::vector{name}) {
      if (std::ranges::count(cases, cli::lower_case(each), &Case::name) == 0) cases.push_back(parse_case(each));
    }
  }
  return cases;
}

std::vector<Variant> chosen_variants(const std::string& peers) {
  std::vector<Variant> all = library_variants();
  std::ranges::copy(cublas_variants(), std::back_inserter(all));
  std::vector<Variant> chosen;
  for (const std::string& peer : cli::split(peers, ',')) {
    if (std::ranges::count(all, peer, &Variant::peer) == 0)
      throw std::invalid_argument("there is no peer '" + peer + "'");
    std::ranges::copy_if(all, std::back_inserter(chosen), [&](const Variant& each) { return each.peer == peer; });
  }
  return chosen;
}

bool run(const Options& options) {
  const std::vector<Case> cases = chosen_cases(options.names);
  if (!options.sweep && std::ranges::any_of(cases, &Case::mixed))
    throw std::invalid_argument("mixed cases need --sweep");
  const std::vector<Variant> variants = chosen_variants(options.peers);
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> csv(
      options.csv.empty() ? nullptr : std::fopen(options.csv.c_str(), "w"), std::fclose);
  if (!options.csv.empty() && !csv) throw std::system_error(errno, std::generic_category(), options.csv);
  const auto finish_csv = [&] {
    if (csv && (std::fflush(csv.get()) != 0 || std::ferror(csv.get()) != 0))
      throw std::system_error(errno, std::generic_category(), options.csv);
  };
  if (options.sweep) {
    const bool is_sound = sweep(cases, options.seconds.value_or(0.01), options.rounds.value_or(7), csv.get());
    finish_csv();
    return is_sound;
  }
  Report report(cases);
  for (int round = 0; round < options.rounds.value_or(1); ++round) {
    for (const Variant& variant : variants) report.add(variant, measure(variant, cases, options.seconds.value_or(0.5)));
  }
  report.print();
  if (csv) {
    report.write_csv(csv.get());
    finish_csv();
    std::printf("The figures are also in %s\n", options.csv.c_str());
  }
  return report.is_sound();
}

}  // namespace
}  // namespace gpublas::bench

int gpublas::cli::benchmark(int argc, char** argv) { return bench::run(bench::parse_options(argc, argv)) ? 0 : 1; }
