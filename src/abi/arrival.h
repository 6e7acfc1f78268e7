#pragma once

namespace gpublas::abi {

// For a thread that is inside the loader, once the GOT entries of the new modules are filled.
void redirect_new_modules() noexcept;

}  // namespace gpublas::abi
