#include <algorithm>
#include <string_view>

#include "abi/install.h"
#include "abi/public.h"
#include "core/counters.h"
#include "core/message.h"
#include "core/settings.h"
#include "cpu/parallel.h"
#include "host/threads.h"
#include "os/threads.h"
#include "route/log/summary.h"
#include "route/shared_gpu/warm_up.h"
#include "route/shortcut.h"
#include "service/client.h"

const char* gpublas_version() { return GPUBLAS_VERSION; }

void gpublas_version_(char* text, size_t length) {
  std::fill_n(text, length, ' ');
  std::string_view(GPUBLAS_VERSION).copy(text, length);
}

uint64_t gpublas_counter(gpublas_counter_id id) { return static_cast<uint64_t>(gpublas::Counters::total(id)); }

static_assert(gpublas::Mode{GPUBLAS_MODE_CPU} == gpublas::Mode::cpu &&
              gpublas::Mode{GPUBLAS_MODE_GPU} == gpublas::Mode::gpu);

void gpublas_set_mode(gpublas_mode mode) {
  if (static_cast<unsigned>(mode) > GPUBLAS_MODE_GPU)
    return gpublas::print_line("gpublas_set_mode: %d is not a gpublas_mode; the mode is unchanged",
                               static_cast<int>(mode));
  gpublas::set_mode(static_cast<gpublas::Mode>(mode));
  gpublas::route::update_shortcuts();
}

gpublas_mode gpublas_get_mode() { return static_cast<gpublas_mode>(gpublas::current_mode()); }

void gpublas_set_reuse(int reuse) {
  using gpublas::Reuse;
  gpublas::set_reuse(reuse == GPUBLAS_REUSE_AUTO  ? Reuse::automatic
                     : reuse == GPUBLAS_REUSE_OFF ? Reuse::off
                                                  : Reuse::on);
}

int gpublas_warm_up() { return gpublas::route::shared_gpu::warm_up() ? 1 : 0; }

void gpublas_set_num_threads(int count) {
  gpublas::cpu::limit_threads(count);
  gpublas::host::limit_threads(count > 0 ? gpublas::cpu::most_threads() : 0);
}

void gpublas_set_own_threads(int count) { gpublas::cpu::limit_threads(count); }

int gpublas_get_num_threads() { return gpublas::cpu::most_threads(); }

int gpublas_install() try {
  const gpublas::os::CallerShielded shielded;
  const char* obstacle = gpublas::abi::install();
  if (obstacle != nullptr) gpublas::print_line("gpublas_install: %s", obstacle);
  if (obstacle == nullptr) gpublas::service::launch_ahead();
  return obstacle == nullptr ? 1 : 0;
} catch (const std::exception& error) {
  gpublas::print_line("gpublas_install: %s", error.what());
  return 0;
}

void gpublas_uninstall() try {
  const gpublas::os::CallerShielded shielded;
  gpublas::abi::uninstall();
} catch (const std::exception& error) {
  gpublas::print_line("gpublas_uninstall: %s", error.what());
}

size_t gpublas_summary(char* text, size_t size) try {
  using namespace gpublas;
  const os::CallerShielded shielded;
  if (size > 0) *text = '\0';
  if (!keeps_totals()) {
    keep_totals();
    route::update_shortcuts();
    abi::watch_other_lapack_if_able();
  }
  route::Tally* tally = route::Tally::open();
  const std::string json = tally != nullptr ? route::Summary::of(*tally, route::Reading::keeps).json() : "";
  if (size > 0) text[json.copy(text, size - 1)] = '\0';
  return json.size();
} catch (const std::bad_alloc&) {
  return 0;
}
