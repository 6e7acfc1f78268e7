#pragma once

#include <cstdint>

namespace support {

enum class Interface : std::uint8_t { fortran, column_major, row_major };

}  // namespace support
