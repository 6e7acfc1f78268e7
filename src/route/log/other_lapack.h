// The routines of LAPACK that gpublas lacks, and that can take most of a program's time.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>

#include "core/naming.h"
#include "core/routine.h"

namespace gpublas::route {

// Without the letter of their precision. All are subroutines, whose arguments are addresses and hidden lengths.
inline constexpr auto kOtherLapack = std::to_array<std::string_view>(
    {"bdsdc",  "bdsqr",  "bdsvdx", "gbbrd",  "gbsv",  "gbsvx",  "gbtrf", "gbtrs",  "gebrd",  "gedmd",  "gedmdq",
     "gehrd",  "gejsv",  "gelq",   "gelqf",  "gelst", "gemlq",  "gemqr", "geqlf",  "geqpf",  "geqr",   "geqrfp",
     "gerfs",  "gerqf",  "gesvdq", "gesvdx", "gesvj", "gesvx",  "getc2", "getrf2", "getsls", "gges",   "gges3",
     "ggesx",  "ggev",   "ggev3",  "ggevx",  "ggglm", "gghd3",  "gghrd", "gglse",  "ggqrf",  "ggrqf",  "ggsvd",
     "ggsvd3", "hbev",   "hbevd",  "hbevx",  "hbgv",  "hbgvd",  "hesvx", "hetrd",  "hetri2", "hgeqz",  "hsein",
     "hseqr",  "lauum",  "orcsd",  "orgbr",  "orghr", "orglq",  "orgrq", "orgtr",  "ormbr",  "ormhr",  "ormlq",
     "ormrz",  "ormtr",  "pbsv",   "pbtrf",  "pbtrs", "pftrf",  "pftri", "posvx",  "sbev",   "sbevd",  "sbevx",
     "sbgv",   "sbgvd",  "spsv",   "sptrf",  "stebz", "stedc",  "stegr", "stein",  "stemr",  "steqr",  "sterf",
     "stev",   "stevd",  "stevr",  "sysvx",  "sytrd", "sytri2", "tgevc", "tgsen",  "tgsyl",  "tpmqrt", "tpqrt",
     "trevc",  "trevc3", "trsen",  "trsyl3", "tzrzf", "uncsd",  "ungbr", "unghr",  "unglq",  "ungrq",  "ungtr",
     "unmbr",  "unmhr",  "unmlq",  "unmrz",  "unmtr"});
static_assert(std::ranges::is_sorted(kOtherLapack));

inline constexpr std::string_view kPrecisionLetters = "sdcz";
inline constexpr std::size_t kOtherRoutines = kOtherLapack.size() * kPrecisionLetters.size();

// The number of the routine that has this symbol, in any naming. One that gpublas has come to export has none.
inline std::optional<std::size_t> other_routine(std::string_view symbol) {
  if (!symbol.ends_with('_')) return std::nullopt;
  const Symbol plain = plain_name(symbol);
  const std::string_view name(plain.data());
  const std::size_t precision = name.size() > 2 ? kPrecisionLetters.find(name.front()) : name.npos;
  if (precision == name.npos) return std::nullopt;
  const auto found = std::ranges::equal_range(kOtherLapack, name.substr(1, name.size() - 2));
  if (found.empty()) return std::nullopt;
  bool is_ours = false;
  for_each_routine([&](Routine routine, Precision own) {
    is_ours = is_ours || name.substr(0, name.size() - 1) == routine_name(routine, own);
  });
  if (is_ours) return std::nullopt;
  return (found.begin() - kOtherLapack.begin()) * kPrecisionLetters.size() + precision;
}

inline std::string name_of_other_routine(std::size_t number) {
  return kPrecisionLetters[number % kPrecisionLetters.size()] +
         std::string(kOtherLapack[number / kPrecisionLetters.size()]);
}

}  // namespace gpublas::route
