// What carries messages between the ranks of a job.
#pragma once

#include <functional>
#include <memory>

#include "io/packet.h"
#include "workflows/cluster/launcher.h"

namespace smalti::cluster {

/// Calls come one at a time, and none of send(), poll() and drain() waits for another rank.
class Transport {
 public:
  using Delivery = std::function<void(int from, Bytes)>;

  /// Destroying it, once drain() has returned true, ends this rank's part in good order.
  virtual ~Transport() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;

  /// Messages from one rank to another arrive in the order that they were sent.
  virtual void send(int to, Bytes bytes) = 0;
  /// Moves messages along, and delivers those that have arrived. Returns whether much is still on
  /// its way, in which case calling again soon speeds it up.
  virtual bool poll(const Delivery& deliver) = 0;

  /// After the last send(), call it between polls until it is true: every rank has then done the
  /// same, and no message is left.
  virtual bool drain() = 0;
  /// Ends every rank at once, this one too.
  virtual void abort() = 0;
};

/// Starts MPI, or throws InputError. A program gets it from smalti_mpi, or else defines its own.
std::unique_ptr<Transport> start_transport(const Launch& launch, char** arguments);

}  // namespace smalti::cluster
