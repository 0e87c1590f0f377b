#include "io/photo/libvips.h"

#include <mutex>
#include <string>

#include "core/fork.h"
#include "smalti/error.h"

namespace smalti::photo {

void start_libvips() {
  require_usable(Runtime::kLibvips, "libvips");
  static std::once_flag started;
  std::call_once(started, [] {
    g_log_set_handler(
        "VIPS", G_LOG_LEVEL_WARNING, [](const gchar*, GLogLevelFlags, const gchar*, gpointer) {},
        nullptr);
    if (VIPS_INIT("smalti") != 0)
      throw Error(std::string("cannot start libvips: ") + vips_error_buffer());
    vips_cache_set_max(0);
    vips_concurrency_set(1);
  });
}

}  // namespace smalti::photo
