// Windows watches only memory that was allocated for that.
#include "os/write_watch.h"

#include "os/machine.h"

namespace gpublas::os {

const char* sign_of(Pins /*pins*/) noexcept { return "it needs Linux"; }
const char* why_pins_may_be_hidden() { return nullptr; }

std::size_t WriteWatch::page_bytes() { return kPage; }
const char* WriteWatch::system_obstacle(Pins pins) { return sign_of(pins); }
std::optional<Pages> WriteWatch::mappings_of(Pages /*pages*/) { return std::nullopt; }

// NOLINTBEGIN(readability-convert-member-functions-to-static)
const char* WriteWatch::process_obstacle(Pins pins) const { return sign_of(pins); }
bool WriteWatch::is_registered(Pages /*pages*/) const { return false; }
bool WriteWatch::watch(Pages /*pages*/, Pins /*pins*/) { return false; }
void WriteWatch::unwatch(Pages /*pages*/) const {}
bool WriteWatch::is_protected(Pages /*pages*/) const { return false; }
bool WriteWatch::is_ours(Pages /*pages*/) const { return false; }
bool WriteWatch::seems_written(Pages /*pages*/) const { return true; }
// NOLINTEND(readability-convert-member-functions-to-static)
void WriteWatch::stop() {}
void WriteWatch::leave_to_parent() {}

}  // namespace gpublas::os
