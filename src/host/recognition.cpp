#include "host/recognition.h"

#include <algorithm>
#include <string_view>

namespace gpublas::host {
namespace {

constexpr std::array kVendorMarks{"openblas_get_num_threads", "MKL_Get_Max_Threads", "bli_thread_get_num_threads",
                                  kDispatcherMarks[0], kDispatcherMarks[1]};
// The standard routines call these, and no other code has a use for the names.
constexpr std::array kAuxiliaries{"xerbla_", "lsame_", "cblas_xerbla", "ilaenv_"};

}  // namespace

std::optional<Counterpart> counterpart_of(const char* exported) {
  const Symbol plain = plain_name(exported);
  std::string_view stem = plain.data();
  const auto cut = [&](std::string_view ending) { stem.remove_suffix(stem.ends_with(ending) ? ending.size() : 0); };
  if (constexpr std::string_view kPrefix = "cblas_"; stem.starts_with(kPrefix)) stem.remove_prefix(kPrefix.size());
  for (const char* ending : {"_", "_strided", "_batch", "sub", "_"}) cut(ending);
  Symbol name{};
  name[stem.copy(name.data(), name.size() - 2)] = '_';
  cut("3m");
  std::optional<Counterpart> found;
  for_each_routine([&](Routine routine, Precision precision) {
    const std::string_view own = routine_name(routine, precision);
    if (own == stem || (routine == Routine::gemmtr && own.substr(0, own.size() - 1) == stem))
      found = {routine, precision, name};
  });
  return found;
}

bool is_meant_as_standard(const Defines& defines, Naming names, bool is_level3) {
  if (names != Naming::plain || std::ranges::any_of(kAuxiliaries, defines) || is_vendors_own(defines)) return true;
  // Programs bundle a product with a few routines for vectors. Nobody chooses both names by chance.
  return is_level3 && (defines("idamax_") || defines("isamax_"));
}

bool is_vendors_own(const Defines& defines) { return std::ranges::any_of(kVendorMarks, defines); }

const void* vendor_behind(const os::SharedLibrary& library, Naming names) {
  for (const char* mark : kVendorMarks) {
    for (const Naming naming : {names, Naming::plain}) {
      if (const void* address = library.symbol(symbol_in(naming, mark).data())) return address;
    }
  }
  return nullptr;
}

bool is_dispatcher(const os::SharedLibrary& library) {
  return std::ranges::any_of(kDispatcherMarks, [&](const char* mark) { return library.symbol(mark) != nullptr; });
}

}  // namespace gpublas::host
