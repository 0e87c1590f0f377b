#include "workflows/view/peer.h"

#include <fmt/format.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <fstream>
#include <sstream>
#include <string>

namespace smalti::view {
namespace {

/// As /proc/net/tcp has it, and as it ends in tcp6. `get` is getsockname or getpeername.
std::string end_of(int socket, int (*get)(int, sockaddr*, socklen_t*)) {
  sockaddr_in address{};  // If the call fails it stays zero, which no connection has.
  socklen_t size = sizeof address;
  get(socket, reinterpret_cast<sockaddr*>(&address), &size);
  return fmt::format("{:08X}:{:04X}", address.sin_addr.s_addr, ntohs(address.sin_port));
}

}  // namespace

// SO_PEERCRED tells nothing for TCP.
std::optional<uid_t> peer_user(int socket) {
  constexpr std::string_view kEstablished = "01";
  const std::string ours = end_of(socket, getsockname);
  const std::string theirs = end_of(socket, getpeername);
  for (const char* path : {"/proc/net/tcp", "/proc/net/tcp6"}) {
    std::ifstream table(path);
    for (std::string line; std::getline(table, line);) {
      std::istringstream row(line);
      std::string local, remote, state, other;
      uid_t user = 0;
      row >> other >> local >> remote >> state >> other >> other >> other >> user;
      if (row && state == kEstablished && local.ends_with(theirs) && remote.ends_with(ours)) {
        return user;
      }
    }
  }
  return std::nullopt;
}

}  // namespace smalti::view
