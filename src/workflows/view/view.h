// What a view is to the server: named routes from parameters to replies. No HTTP is in here.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "smalti/context.h"

namespace smalti::view {

struct Request {
  std::map<std::string, std::string, std::less<>> parameters;
  /// Its `cancel` is set once nobody waits for the reply.
  Context context;

  /// Empty if there is none.
  std::string text(std::string_view name) const;
  /// These throw InputError unless the parameter is there and in the range.
  int integer(const std::string& name, int min, int max) const;
  double number(const std::string& name, double min, double max) const;
  /// Sets the options that are among the parameters, and returns them as a command's arguments.
  std::vector<std::string> apply(const OptionTable& options) const;
};

using TextSink = std::function<void(std::string_view)>;

struct Reply {
  std::string type;
  std::string body;
  /// In place of `body`: a download of this name, which `stream` produces piece by piece.
  std::string file_name;
  std::function<void(const TextSink&)> stream;
};

/// Threads call routes at once, each inside run_job(). InputError means a bad request or file.
using Routes = std::map<std::string, std::function<Reply(const Request&)>, std::less<>>;

struct View {
  /// The route "info" has the page's `kind` and `title`.
  Routes routes;
  std::vector<std::string> warnings;
};

/// Routes that share a state, as `routes["name"] = route(state, &State::name)`.
template <class Pointer, class Member>
auto route(const Pointer& state, Member member) {
  return [state, member](const Request& request) { return std::invoke(member, state, request); };
}

}  // namespace smalti::view
