// The only file that includes MPI. An error in MPI itself ends the whole job, as is its default.
#include <fmt/format.h>
#include <mpi.h>

#include <climits>
#include <list>
#include <optional>
#include <set>
#include <utility>

#include "smalti/error.h"
#include "workflows/cluster/transport.h"

namespace smalti::cluster {
namespace {

/// More bytes than this on their way need both ends to poll many times.
constexpr std::size_t kMany = 2 << 20;

struct Transfer {
  int peer = 0;
  Bytes bytes;
  MPI_Request request = MPI_REQUEST_NULL;
};

bool is_done(MPI_Request& request) {
  int done = 0;
  MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  return done != 0;
}

class MpiTransport final : public Transport {
 public:
  MpiTransport() {
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &thread_level_);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
  }
  // It would wait for ranks that may be dead.
  ~MpiTransport() override {
    if (drained_ || size_ == 1) MPI_Finalize();
  }

  bool allows_threads() const { return thread_level_ >= MPI_THREAD_SERIALIZED; }
  int rank() const override { return rank_; }
  int size() const override { return size_; }

  void send(int to, Bytes bytes) override {
    if (bytes.size() > INT_MAX) throw Error("a message is too long for MPI; lower --tile-size");
    Transfer& out = outgoing_.emplace_back(Transfer{to, std::move(bytes)});
    // This kind completes only once it has been received, which drain() relies on.
    MPI_Issend(out.bytes.data(), static_cast<int>(out.bytes.size()), MPI_BYTE, to, 0,
               MPI_COMM_WORLD, &out.request);
  }

  bool poll(const Delivery& deliver) override {
    while (start_receiving()) continue;
    std::size_t under_way = 0;
    outgoing_.remove_if([&](Transfer& out) {
      if (is_done(out.request)) return true;
      under_way += out.bytes.size();
      return false;
    });
    std::set<int> behind;  // Ranks of which an earlier message is not whole yet.
    incoming_.remove_if([&](Transfer& in) {
      if (behind.contains(in.peer) || !is_done(in.request)) {
        behind.insert(in.peer);
        under_way += in.bytes.size();
        return false;
      }
      deliver(in.peer, std::move(in.bytes));
      return true;
    });
    return under_way > kMany;
  }

  bool drain() override {
    if (!outgoing_.empty()) return false;
    if (!barrier_) MPI_Ibarrier(MPI_COMM_WORLD, &barrier_.emplace());
    return drained_ = is_done(*barrier_) && incoming_.empty();
  }

  void abort() override { MPI_Abort(MPI_COMM_WORLD, 1); }

 private:
  bool start_receiving() {
    int found = 0;
    MPI_Message message = MPI_MESSAGE_NULL;
    MPI_Status status;
    // A probe that fails may be what fetches the message.
    for (int tries = 0; tries < 2 && found == 0; ++tries) {
      MPI_Improbe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, &message, &status);
    }
    if (found == 0) return false;
    int count = 0;
    MPI_Get_count(&status, MPI_BYTE, &count);
    Transfer& in = incoming_.emplace_back(Transfer{status.MPI_SOURCE, Bytes(count)});
    MPI_Imrecv(in.bytes.data(), count, MPI_BYTE, &message, &in.request);
    return true;
  }

  int thread_level_ = 0;
  int rank_ = 0;
  int size_ = 1;
  std::list<Transfer> outgoing_;
  std::list<Transfer> incoming_;
  std::optional<MPI_Request> barrier_;
  bool drained_ = false;
};

}  // namespace

std::unique_ptr<Transport> start_transport(const Launch& launch, char** /*arguments*/) {
  auto mpi = std::make_unique<MpiTransport>();
  if (launch.size && mpi->size() != *launch.size) {
    refuse_launch(fmt::format(
        "{} copies were started, but MPI joins {}; use srun --mpi=pmix, or the mpirun of the MPI "
        "that Smalti was built with",
        *launch.size, mpi->size()));
  }
  if (!mpi->allows_threads()) refuse_launch("this MPI cannot be used by a program with threads");
  return mpi;
}

}  // namespace smalti::cluster
