// What the parsers call, and the fuzzer does without: threads, libvips and OpenSlide.
#include "core/execution.h"
#include "core/memory.h"
#include "io/photo/formats.h"
#include "io/slide/formats.h"
#include "smalti/error.h"

namespace smalti {

// On so small a machine, libFuzzer's limit catches whatever allocates without asking first.
double memory_limit() { return 16e6; }

void require_memory(double bytes, std::string_view) {
  if (bytes > memory_limit()) throw InputError("it is too large");
}

void keep_freed_memory(std::size_t) {}

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& body) {
  for (std::size_t i = 0; i < count; ++i) body(i);
}

Samples photo::allocate(const PhotoShape& shape) {
  return Image<float>(shape.width, shape.height, shape.channels);
}

bool slide::is_vendor_slide(const std::filesystem::path&) { return false; }

slide::Slide slide::open_vendor_slide(const std::filesystem::path&) { return {}; }

void slide::read_plain_image(const std::filesystem::path&, Slide&) {
  throw InputError("it is a plain image");
}

}  // namespace smalti
