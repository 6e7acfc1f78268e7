// A device writes to pinned pages without going through the page tables, so write protection does not see it. The
// system does not say which pages are pinned, so these look for whatever could hold a pin.
#pragma once

#include <cstdint>

namespace gpublas::os {

enum class Pins : std::uint8_t {
  counted,   // those that the system reports
  possible,  // and any that a driver, or I/O in flight, might hold without a report
};

// Null if the process has none of these; else what it has. It takes up to a millisecond.
const char* sign_of(Pins pins) noexcept;
// The one sign of possible pins that does not depend on what the program does; or null.
const char* why_pins_may_be_hidden();

}  // namespace gpublas::os
