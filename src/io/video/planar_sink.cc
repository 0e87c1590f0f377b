#include <fmt/format.h>

#include <bit>
#include <string_view>
#include <vector>

#include "io/video/byte_stream.h"
#include "io/video/frame_sink.h"
#include "io/video/pixel_format.h"

namespace smalti::video {
namespace {

static_assert(std::endian::native == std::endian::little);

std::string y4m_header(const VideoFormat& format) {
  constexpr const char* kRanges[] = {"", " XCOLORRANGE=LIMITED", " XCOLORRANGE=FULL"};
  const Fraction& aspect = format.pixel_aspect;
  return fmt::format("YUV4MPEG2 W{} H{} F{}:{} Ip A{}:{} C{}{}\n", format.width, format.height,
                     format.frame_rate.numerator, format.frame_rate.denominator, aspect.numerator,
                     aspect.numerator > 0 ? aspect.denominator : 0, y4m_colour_space(format),
                     kRanges[static_cast<int>(format.tags.range)]);
}

class PlanarSink final : public FrameSink {
 public:
  PlanarSink(const std::filesystem::path& path, const VideoFormat& format, bool y4m) : file_(path) {
    const SampleFormat& samples = format.samples;
    const std::string_view marker = y4m ? "FRAME\n" : "";
    std::array<std::size_t, 4> starts{};
    std::size_t size = marker.size();
    for (int c = 0; c < samples.channels(); ++c) {
      const bool chroma = c == 1 || c == 2;
      Channel& channel = channels_[c];
      channel.across = samples.bits > 8 ? 2 : 1;
      channel.down = channel.across * subsampled(format.width, chroma ? samples.chroma_shift_x : 0);
      starts[c] = size;
      size += channel.down * subsampled(format.height, chroma ? samples.chroma_shift_y : 0);
    }
    frame_.assign(marker.begin(), marker.end());
    frame_.resize(size);
    for (int c = 0; c < samples.channels(); ++c) channels_[c].origin = &frame_[starts[c]];
    if (!y4m) return;
    const std::string header = y4m_header(format);
    file_.write({reinterpret_cast<const std::uint8_t*>(header.data()), header.size()});
  }

  std::array<Channel, 4> next_frame() override { return channels_; }
  void write(FrameTime /*time*/) override { file_.write(frame_); }
  void close() override { file_.close(); }

 private:
  ByteSink file_;
  std::vector<std::uint8_t> frame_;
  std::array<Channel, 4> channels_;
};

}  // namespace

std::string y4m_colour_space(const VideoFormat& format) {
  const auto [model, alpha, bits, shift_x, shift_y] = format.samples;
  if (model == ColourModel::kGrey && !alpha && bits != 14) {
    return bits == 8 ? "mono" : fmt::format("mono{}", bits);
  }
  if (model != ColourModel::kYuv || shift_x > 1 || shift_y > shift_x) return "";
  std::string layout = shift_x == 0 ? "444" : shift_y == 0 ? "422" : "420";
  if (alpha) return layout == "444" && bits == 8 ? "444alpha" : "";
  if (bits > 8) return fmt::format("{}p{}", layout, bits);
  if (layout != "420") return layout;
  if (format.tags.chroma_location == AVCHROMA_LOC_LEFT) return "420mpeg2";
  return format.tags.chroma_location == AVCHROMA_LOC_TOPLEFT ? "420paldv" : "420jpeg";
}

std::unique_ptr<FrameSink> open_planar_sink(const std::filesystem::path& path,
                                            const VideoFormat& format, bool y4m) {
  return std::make_unique<PlanarSink>(path, format, y4m);
}

}  // namespace smalti::video
