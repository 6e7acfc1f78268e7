// What the gpublas command does with services. These throw DeviceError.
#pragma once

#include <string>
#include <vector>

#include "service/description.h"
#include "service/folder.h"

namespace gpublas::service {

// For one that hangs. The process must be the one at the other end of a connection that has just been made.
void kill_service(const Folder& folder, const std::string& name, pid_t process);

// Ends each of this user's services, of any build, and returns their processes once they have gone.
std::vector<pid_t> stop_all();

std::vector<Description> describe_all();

// Replaces this process by the service that suits it.
[[noreturn]] void serve_in_foreground();

}  // namespace gpublas::service
