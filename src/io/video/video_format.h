// What a video's frames are like, and when they are shown.
//
// FFmpeg is loaded when the first VideoReader or VideoWriter is made, so a program that links this
// library and is given only stills does not pay for it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace smalti {

struct Fraction {
  int numerator = 0;
  int denominator = 1;

  double value() const { return static_cast<double>(numerator) / denominator; }
};

enum class ColourModel { kGrey, kYuv, kRgb };

/// How a frame's samples are stored. Samples of 8 bits are std::uint8_t here, and those of 9 to 16
/// bits lie in the low bits of a std::uint16_t.
struct SampleFormat {
  ColourModel model = ColourModel::kGrey;
  bool alpha = false;
  int bits = 8;
  /// In YUV, a chroma sample covers 2^x by 2^y pixels.
  int chroma_shift_x = 0;
  int chroma_shift_y = 0;

  int channels() const { return (model == ColourModel::kGrey ? 1 : 3) + (alpha ? 1 : 0); }
  bool operator==(const SampleFormat&) const = default;
};

/// How a player is told to show the samples. The numbers are ITU-T H.273's, where 2 is "unknown".
struct ColourTags {
  enum class Range { kUnknown, kLimited, kFull };
  Range range = Range::kFull;
  int matrix = 2;
  int primaries = 2;
  int transfer = 2;
  /// Where chroma samples lie: H.273's number plus 1, or 0 if unknown.
  int chroma_location = 0;
};

struct VideoFormat {
  /// As displayed, after any rotation.
  int width = 0;
  int height = 0;
  SampleFormat samples;
  ColourTags tags;
  /// The unit of FrameTime, in seconds.
  Fraction time_base{1, 25};
  /// Frames a second; only nominal if the rate varies.
  Fraction frame_rate{25, 1};
  /// A pixel's width over its height; 0 if unknown.
  Fraction pixel_aspect;

  /// The same size and timing, for full-range 8-bit pictures with 1 (grey), 3 or 4 channels.
  VideoFormat for_pictures(int channels) const {
    VideoFormat format = *this;
    format.samples = {channels < 3 ? ColourModel::kGrey : ColourModel::kRgb, channels % 2 == 0};
    format.tags = {};
    if (channels >= 3) format.tags = {.primaries = tags.primaries, .transfer = tags.transfer};
    return format;
  }
};

/// In units of VideoFormat::time_base.
struct FrameTime {
  std::int64_t start = 0;
  std::int64_t duration = 1;
};

/// "-", which stands for stdin or stdout.
inline bool is_standard_stream(const std::filesystem::path& path) { return path == "-"; }

/// Whether the path is "-" or has the extension of a video format, in either case. It looks at no
/// file and loads no library.
bool has_video_name(const std::filesystem::path& path);

/// Such as "10-bit YUV 4:2:0".
std::string describe(const SampleFormat& samples);

}  // namespace smalti
