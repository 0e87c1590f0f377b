#include "workflows/view/server.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <cstring>
#include <list>
#include <mutex>
#include <optional>
#include <thread>

#include "core/execution.h"
#include "core/option_types.h"
#include "smalti/error.h"
#include "workflows/view/connection.h"
#include "workflows/view/pages.h"
#include "workflows/view/peer.h"

namespace smalti::view {
namespace {

using namespace std::chrono_literals;

constexpr const char* kLoopback = "127.0.0.1";
constexpr int kMostBodyBytes = 1 << 20;
constexpr int kWorkers = 16;

/// The connection that this thread is serving.
thread_local Connection* current = nullptr;

std::string random_token() {
  std::array<std::uint8_t, 16> bytes;
  if (getentropy(bytes.data(), bytes.size()) != 0) throw Error("cannot get random numbers");
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

/// In a time that does not tell how much of `text` was right.
bool starts_with_secret(std::string_view text, std::string_view secret) {
  if (secret.empty() || text.size() < secret.size()) return false;
  int difference = 0;
  for (std::size_t i = 0; i < secret.size(); ++i) difference |= text[i] ^ secret[i];
  return difference == 0;
}

/// Without its other headers, the library neither unpacks, compresses nor cuts out ranges.
void strip(httplib::Request& request) {
  httplib::Headers kept;
  for (const char* name : {"Host", "Content-Length"}) {
    const auto [first, last] = request.headers.equal_range(name);
    kept.insert(first, last);
  }
  request.headers = std::move(kept);
  request.ranges.clear();
}

void refuse(httplib::Response& response, int status, const std::string& why) {
  response.status = status;
  response.set_content(why, "text/plain; charset=utf-8");
}

void send(Reply reply, httplib::Response& response) {
  if (!reply.stream) {
    response.body = std::move(reply.body);
    response.set_header("Content-Type", reply.type);
    return;
  }
  response.set_header("Content-Disposition", "attachment; filename=" + reply.file_name);
  response.set_chunked_content_provider(
      reply.type, [stream = std::move(reply.stream)](std::size_t, httplib::DataSink& sink) {
        try {
          stream([&, connection = current](std::string_view text) {
            if (connection->abandoned || !sink.write(text.data(), text.size())) throw Cancelled();
          });
        } catch (const std::exception&) {
          return false;  // Without its last chunk, the browser knows that the download failed.
        }
        sink.done();
        return true;
      });
}

}  // namespace

class Server::State : private httplib::Server {
 public:
  State(Routes routes, int port, Context context)
      : routes_(std::move(routes)), context_(std::move(context)), port_(port) {
    new_task_queue = [] { return new httplib::ThreadPool(kWorkers); };
    // The library's own choice is SO_REUSEPORT, which lets another program share the port.
    set_socket_options([](socket_t socket) {
      const int yes = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    });
    set_tcp_nodelay(true);
    set_default_headers(
        {{"Content-Security-Policy",
          "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; "
          "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"},
         {"Cross-Origin-Resource-Policy", "same-origin"},
         {"X-Content-Type-Options", "nosniff"},
         {"Referrer-Policy", "no-referrer"},
         // Patients' pictures must not stay behind in the browser's cache.
         {"Cache-Control", "no-store"}});
    set_pre_routing_handler([this](const httplib::Request& request, httplib::Response& response) {
      if (!admit(request, response)) return HandlerResponse::Handled;
      if (request.method == "POST") return HandlerResponse::Unhandled;  // It reads the body first.
      answer(request, response);
      return HandlerResponse::Handled;
    });
    Post(".*", [this](const auto& request, auto& response) { answer(request, response); });

    if (port == 0) port_ = bind_to_any_port(kLoopback);
    // The second listen() lengthens the library's queue of 5, which a browser overflows.
    if (port_ < 0 || (port != 0 && !bind_to_port(kLoopback, port)) ||
        ::listen(svr_sock_, SOMAXCONN) != 0) {
      throw Error(fmt::format("cannot listen on {}:{}: {}", kLoopback, port, std::strerror(errno)));
    }
  }

  std::string address() const { return address_of(root_); }

  std::string issue_ticket() {
    const std::lock_guard lock(mutex_);
    ticket_ = "/open/" + random_token();
    ticket_end_ = std::chrono::steady_clock::now() + kTicketLife;
    return address_of(ticket_);
  }

  void run() {
    const std::jthread watcher([this](const std::stop_token& ended) {
      for (; !ended.stop_requested(); std::this_thread::sleep_for(20ms)) {
        const bool stopping = context_.cancel != nullptr && *context_.cancel;
        if (stopping && svr_sock_ != INVALID_SOCKET) stop();
        const std::lock_guard lock(mutex_);
        for (Connection* connection : connections_) {
          connection->check_client();
          if (stopping) connection->abandoned = true;
        }
      }
    });
    if (!listen_after_bind()) throw Error("cannot accept connections");
  }

 private:
  std::string address_of(std::string_view path) const {
    return fmt::format("http://{}:{}{}", kLoopback, port_, path);
  }

  /// A template, since later versions of the library also want both ends' addresses.
  template <class Self>
  static bool serve(Self& self, Connection& connection) {
    bool closed = false;
    if constexpr (requires { self.process_request(connection, true, closed, strip); }) {
      return self.process_request(connection, true, closed, strip);
    } else {
      return self.process_request(connection, "", 0, "", 0, true, closed, strip);
    }
  }

  /// One request a connection, so that the rest of a refused one is never taken for another.
  bool process_and_close_socket(socket_t socket) override {
    Connection connection(socket);
    current = &connection;
    std::unique_lock lock(mutex_);
    const auto entry = connections_.insert(connections_.end(), &connection);
    lock.unlock();
    const bool served = serve(*this, connection);
    lock.lock();
    connections_.erase(entry);
    current = nullptr;
    return served;
  }

  bool redeem_ticket(std::string_view path) {
    const std::lock_guard lock(mutex_);
    if (!starts_with_secret(path, ticket_)) return false;
    // Any user may have read it, and be quicker than the browser. Root can read the files anyway,
    // and owns the relay from a browser outside a virtual machine such as WSL.
    const std::optional<uid_t> user = peer_user(current->socket());
    if (user != geteuid() && user != uid_t{0}) return false;
    ticket_.clear();
    return std::chrono::steady_clock::now() < ticket_end_;
  }

  /// If not, the response is complete.
  bool admit(const httplib::Request& request, httplib::Response& response) {
    const auto stop_with = [&](int status, const std::string& why) {
      refuse(response, status, why);
      return false;
    };
    // Any other name is a web site's, which its owner has pointed at this machine.
    const std::string host = request.get_header_value("Host");
    if (request.get_header_value_count("Host") != 1 ||
        (host != fmt::format("{}:{}", kLoopback, port_) &&
         host != fmt::format("localhost:{}", port_))) {
      return stop_with(403, "The Host header is not this server's.");
    }
    if (!starts_with_secret(request.path, root_)) {
      if (starts_with_secret(request.path + "/", root_) || redeem_ticket(request.path)) {
        response.set_redirect(root_);
        return false;
      }
      return stop_with(403, "Open the whole address that 'smalti view' printed.");
    }
    if (request.method == "GET" || request.method == "HEAD") return true;
    if (request.method != "POST") return stop_with(405, "Only GET and POST are served.");
    if (!request.has_header("Content-Length")) return stop_with(411, "A POST needs a length.");
    const int length = parse_integer(request.get_header_value("Content-Length")).value_or(-1);
    if (length < 0 || length > kMostBodyBytes) {
      return stop_with(413, fmt::format("A request may have up to {} bytes.", kMostBodyBytes));
    }
    current->allow_body(length);
    return true;
  }

  void answer(const httplib::Request& request, httplib::Response& response) const try {
    const std::string name = request.path.substr(root_.size());
    if (const std::optional<Reply> page = find_page(name.empty() ? "index.html" : name)) {
      return send(*page, response);
    }
    const auto found = name.starts_with("api/") ? routes_.find(name.substr(4)) : routes_.end();
    if (found == routes_.end()) return refuse(response, 404, "There is no such page.");

    httplib::Params parameters = request.params;
    httplib::detail::parse_query_text(request.body, parameters);
    const Request asked{{parameters.begin(), parameters.end()},
                        {.threads = context_.threads, .cancel = &current->abandoned}};
    current->check_client();  // It may have left while it waited for a thread.
    Reply reply;
    run_job(asked.context, [&] { reply = found->second(asked); });
    send(std::move(reply), response);
  } catch (const InputError& error) {
    refuse(response, 400, error.what());
  } catch (const std::bad_alloc&) {
    refuse(response, 500, "out of memory");
  } catch (const std::exception& error) {
    refuse(response, 500, error.what());
  }

  const Routes routes_;
  const Context context_;
  const std::string root_ = fmt::format("/{}/", random_token());
  int port_;
  std::mutex mutex_;  // For the rest.
  std::list<Connection*> connections_;
  std::string ticket_;
  std::chrono::steady_clock::time_point ticket_end_;
};

Server::Server(Routes routes, int port, const Context& context)
    : state_(std::make_unique<State>(std::move(routes), port, context)) {}

Server::~Server() = default;

std::string Server::address() const { return state_->address(); }

std::string Server::issue_ticket() { return state_->issue_ticket(); }

void Server::run() { state_->run(); }

}  // namespace smalti::view
