#include "abi/install.h"

namespace gpublas::abi {

const char* install() { return "it cannot join a running program on this kind of machine"; }
void uninstall() {}
bool has_joined_late() { return false; }
void watch_other_lapack_if_able() {}

}  // namespace gpublas::abi
