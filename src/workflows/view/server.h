// The HTTP server, and all of its guards.
#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "workflows/view/view.h"

namespace smalti::view {

/// Serves the built-in pages and the routes, on 127.0.0.1, under a path that is a random token.
class Server {
 public:
  static constexpr std::chrono::seconds kTicketLife{60};

  /// Starts to listen; on any free port if `port` is 0. Throws Error if it cannot.
  Server(Routes routes, int port, const Context& context);
  ~Server();

  /// With the token.
  std::string address() const;
  /// An address without the token, which leads to address() once, within kTicketLife, and for
  /// this user alone. It is for a browser's command line, which every user of the machine can read.
  std::string issue_ticket();

  /// Answers requests until the context is cancelled.
  void run();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace smalti::view
