#include "io/photo/libvips.h"

#include <mutex>

#include "smalti/error.h"

namespace smalti::photo {

void start_libvips() {
  static std::once_flag started;
  std::call_once(started, [] {
    g_log_set_handler(
        "VIPS", G_LOG_LEVEL_WARNING, [](const gchar*, GLogLevelFlags, const gchar*, gpointer) {},
        nullptr);
    if (VIPS_INIT("smalti") != 0) throw Error("cannot start libvips: " + take_libvips_error());
    vips_cache_set_max(0);
    vips_concurrency_set(1);
  });
}

std::string take_libvips_error() {
  const GlibMemory log(vips_error_buffer_copy(), g_free);
  std::string text = static_cast<const char*>(log.get());
  text.erase(text.find_last_not_of('\n') + 1);
  return text.substr(text.rfind('\n') + 1);
}

}  // namespace smalti::photo
