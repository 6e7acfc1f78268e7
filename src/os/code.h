// Reading another library's machine code.
#pragma once

#include <cstdint>
#include <initializer_list>

namespace gpublas::os {

// The variable of its own library that a short function assigns to, and that now holds one of these values. Null unless
// there is exactly one; and on any system but Linux on x86-64.
std::uint32_t* variable_set_by(const void* function, std::initializer_list<std::uint32_t> values);

}  // namespace gpublas::os
