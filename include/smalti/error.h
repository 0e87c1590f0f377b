// What Smalti throws. Messages are written for users: they name the input and the cause.
#pragma once

#include <stdexcept>

namespace smalti {

/// A failure that is not the input's fault, such as a full disk. The command exits with status 1.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Bad options or bad input. The command exits with status 2; Python raises ValueError.
class InputError : public Error {
 public:
  using Error::Error;
};

/// The job stopped because Context::cancel was set.
class Cancelled : public Error {
 public:
  Cancelled() : Error("cancelled") {}
};

}  // namespace smalti
