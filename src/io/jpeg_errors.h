// Turning libjpeg's errors, and its warnings of damage, into a jump with a message.
#pragma once

#include <array>
#include <csetjmp>
#include <cstdio>
// After <cstdio>, which they need.
extern "C" {
#include <jerror.h>
#include <jpeglib.h>
}

namespace smalti::jpeg {

/// One program holds several builds of the library, whose types share their names. So Owner is a
/// type of the including file alone.
template <class Owner>
struct Errors : jpeg_error_mgr {
  Errors() : jpeg_error_mgr() {
    jpeg_std_error(this);
    error_exit = fail;
    emit_message = warn;
  }

  [[noreturn]] static void fail(j_common_ptr jpeg) {
    auto* const self = static_cast<Errors*>(jpeg->err);
    self->format_message(jpeg, self->message.data());
    std::longjmp(self->escape, 1);
  }

  /// The library only warns where it makes up the pixels that damage has cost.
  static void warn(j_common_ptr jpeg, int level) {
    const int code = jpeg->err->msg_code;
    if (level < 0 && code != JWRN_JFIF_MAJOR && code != JWRN_NOT_SEQUENTIAL) fail(jpeg);
  }

  std::jmp_buf escape{};
  std::array<char, JMSG_LENGTH_MAX> message{};
};

}  // namespace smalti::jpeg
