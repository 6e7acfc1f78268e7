// Each routine of a real library, asked about itself alone, shows that it is standard and how wide its integers are.
// usage: probe_test LIBRARY 32|64
#include "host/probe.h"

#include <string_view>

#include "host/host_blas.h"

#include "support/cmocka.h"

namespace {

using namespace gpublas;

const char* path;
bool is_wide_one;

void every_routine_tells() {
  const std::optional<os::SharedLibrary> library = os::SharedLibrary::open(path);
  if (!library) return skip();
  const host::HostBlas blas(*library, Naming::plain, host::Origin::callers_own);
  int probed = 0;
  for_each_routine([&](Routine routine, Precision precision) {
    const Symbol name = host::fortran_symbol(routine, precision);
    void* function = library->own_symbol(name.data());
    if (function == nullptr) return;
    assert_true(host::is_meant_as_standard(host::defined_by(*library), Naming::plain));
    const std::optional<host::Counterpart> named = host::counterpart_of(name.data());
    assert_true(named && named->routine == routine && named->precision == precision);
    const host::Findings found = host::probe(blas, function, routine, precision);
    if (found.returns == host::Returns::unknown) fail_msg("%s was not recognised", name.data());
    if (found.has_ilp64_integers != is_wide_one) fail_msg("%s did not show its integers", name.data());
    ++probed;
  });
  assert_true(probed > 30);
}

void other_interfaces_lead_to_the_fortran_routine() {
  for (const auto& [exported, fortran] : {std::pair("cblas_zdotc_sub", "zdotc_"),
                                          {"idamaxsub_", "idamax_"},
                                          {"scipy_cblas_dgemmt64_", "dgemmt_"},
                                          {"cblas_sgemm_batch_strided_64", "sgemm_"},
                                          {"zgemm3m_", "zgemm3m_"}}) {
    const std::optional<host::Counterpart> found = host::counterpart_of(exported);
    assert_string_equal(found ? found->name.data() : "", fortran);
  }
  assert_false(host::counterpart_of("drotg_").has_value());
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  path = argv[1];
  is_wide_one = std::string_view(argv[2]) == "64";
  const CMUnitTest tests[] = {TEST(every_routine_tells), TEST(other_interfaces_lead_to_the_fortran_routine)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
