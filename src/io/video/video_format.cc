#include "io/video/video_format.h"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>

#include "io/extension.h"

namespace smalti {

bool has_video_name(const std::filesystem::path& path) {
  constexpr std::string_view kExtensions[] = {
      ".264",  ".265",  ".3gp",  ".asf",  ".av1",  ".avc", ".avi", ".dv",   ".flv",
      ".h264", ".h265", ".hevc", ".ivf",  ".m2ts", ".m2v", ".m4v", ".mjpg", ".mjpeg",
      ".mkv",  ".mov",  ".mp4",  ".mpeg", ".mpg",  ".mts", ".mxf", ".nut",  ".obu",
      ".ogv",  ".ts",   ".vob",  ".webm", ".wmv",  ".y4m", ".yuv"};
  return is_standard_stream(path) || std::ranges::count(kExtensions, lower_extension(path)) > 0;
}

std::string describe(const SampleFormat& samples) {
  std::string model = samples.model == ColourModel::kGrey ? "grey" : "RGB";
  if (samples.model == ColourModel::kYuv) {
    const int across = 4 >> samples.chroma_shift_x;
    model = fmt::format("YUV 4:{}:{}", across, samples.chroma_shift_y > 0 ? 0 : across);
  }
  return fmt::format("{}-bit {}{}", samples.bits, model, samples.alpha ? " with alpha" : "");
}

}  // namespace smalti
