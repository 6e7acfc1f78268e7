#pragma once

namespace support {

// Whether the library is built with a sanitizer, which makes it many times slower.
inline constexpr bool kSanitized = GPUBLAS_SANITIZED;

}  // namespace support
