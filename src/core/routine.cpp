#include "core/routine.h"

#include <algorithm>
#include <string_view>

namespace gpublas {
namespace {

// "?" stands for the precision's letter, and "#" for that of its real parts.
struct Names {
  Routine routine;
  std::string_view real;
  std::string_view complex = real;
};

using enum Routine;
constexpr std::array<Names, kRoutines> kNames{{
    {axpy, "?axpy"},
    {axpby, "?axpby"},
    {scal, "?scal"},
    {rscal, "", "?#scal"},
    {copy, "?copy"},
    {swap, "?swap"},
    {rot, "?rot", "?#rot"},
    {rotm, "?rotm", ""},
    {dot, "?dot", "?dotu"},
    {dotc, "", "?dotc"},
    {dsdot, "dsdot", ""},
    {nrm2, "?nrm2", "#?nrm2"},
    {asum, "?asum", "#?asum"},
    {iamax, "i?amax"},
    {iamin, "i?amin"},
    {gemv, "?gemv"},
    {gbmv, "?gbmv"},
    {symv, "?symv", "?hemv"},
    {sbmv, "?sbmv", "?hbmv"},
    {spmv, "?spmv", "?hpmv"},
    {trmv, "?trmv"},
    {tbmv, "?tbmv"},
    {tpmv, "?tpmv"},
    {trsv, "?trsv"},
    {tbsv, "?tbsv"},
    {tpsv, "?tpsv"},
    {ger, "?ger", "?geru"},
    {gerc, "", "?gerc"},
    {syr, "?syr", "?her"},
    {spr, "?spr", "?hpr"},
    {syr2, "?syr2", "?her2"},
    {spr2, "?spr2", "?hpr2"},
    {gemm, "?gemm"},
    {gemmtr, "?gemmtr"},
    {symm, "?symm"},
    {hemm, "", "?hemm"},
    {syrk, "?syrk"},
    {herk, "", "?herk"},
    {syr2k, "?syr2k"},
    {her2k, "", "?her2k"},
    {trmm, "?trmm"},
    {trsm, "?trsm"},
    {omatcopy, "?omatcopy"},
    {getrs, "?getrs"},
    {potrs, "?potrs"},
    {ormqr, "?ormqr", "?unmqr"},
    {getrf, "?getrf"},
    {gesv, "?gesv"},
    {potrf, "?potrf"},
    {posv, "?posv"},
    {geqrf, "?geqrf"},
    {orgqr, "?orgqr", "?ungqr"},
    {syevd, "?syevd", "?heevd"},
    {syevd_values, "?syevd", "?heevd"},
}};
static_assert(std::ranges::is_sorted(kNames, {}, &Names::routine));

}  // namespace

std::array<char, 16> routine_name(Routine routine, Precision precision) {
  std::array<char, 16> name{};
  if (routine == dsdot && precision != Precision::s) return name;
  const Names& names = kNames[ordinal(routine)];
  (is_complex(precision) ? names.complex : names.real).copy(name.data(), name.size() - 1);
  std::ranges::replace(name, '?', "sdcz"[ordinal(precision)]);
  std::ranges::replace(name, '#', is_double(precision) ? 'd' : 's');
  return name;
}

}  // namespace gpublas
