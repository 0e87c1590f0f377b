// Who is at the other end of a connection on this machine.
#pragma once

#include <sys/types.h>

#include <optional>

namespace smalti::view {

/// The user who owns the other end of an IPv4 socket, if the kernel lists it.
std::optional<uid_t> peer_user(int socket);

}  // namespace smalti::view
