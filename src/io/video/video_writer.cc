#include "io/video/video_writer.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <string_view>

#include "core/image_checks.h"
#include "io/extension.h"
#include "io/staging_names.h"
#include "io/video/frame_sink.h"
#include "io/video/pixel_format.h"
#include "smalti/error.h"

namespace smalti {
namespace {

using namespace video;

struct Container {
  std::string_view extension;
  const char* muxer;  ///< Null if FFmpeg is not needed.
  bool keeps_times;
};

constexpr Container kContainers[] = {{".mkv", "matroska", true}, {".nut", "nut", true},
                                     {".avi", "avi", false},     {".mp4", "mp4", true},
                                     {".mov", "mov", true},      {".y4m", nullptr, false},
                                     {".yuv", nullptr, false}};

struct Plan {
  Container container;
  const char* encoder = nullptr;
  /// As it is stored, which may have more chroma than the frames that are given.
  VideoFormat format;
};

/// Null if none that suits the container takes the frames as they are.
const char* choose_encoder(std::string_view extension, const VideoFormat& format) {
  const SampleFormat& samples = format.samples;
  const auto offer = [&](const char* encoder) {
    return can_encode(encoder, samples) ? encoder : nullptr;
  };
  constexpr int kLongestH264Side = 16384;
  const char* h264 = nullptr;
  if (has_whole_chroma(format) && std::max(format.width, format.height) <= kLongestH264Side) {
    h264 = offer(samples.model == ColourModel::kRgb ? "libx264rgb" : "libx264");
  }
  if (extension == ".mov" && samples.alpha) return offer("qtrle");
  if (extension == ".mov" || extension == ".mp4") return h264;
  if (extension != ".mkv") return offer("ffv1");
  // Both are several times as fast as FFV1. FFmpeg's decoders give H.264's grey back as YUV, and
  // PNG in the full range.
  if (h264 != nullptr && samples.model != ColourModel::kGrey) return h264;
  const bool png = samples.bits == 8 && samples.model != ColourModel::kYuv &&
                   format.tags.range != ColourTags::Range::kLimited;
  return offer(png ? "png" : "ffv1");
}

/// False if the container cannot hold the samples.
bool fit_samples(Plan& plan) {
  SampleFormat& samples = plan.format.samples;
  const std::string_view extension = plan.container.extension;
  if (extension == ".yuv") {
    const SampleFormat stored{ColourModel::kYuv, false, samples.bits, 1, 1};
    if (samples.channels() == 1) samples = stored;
    return samples == stored;
  }
  const auto fits = [&] {
    if (extension == ".y4m") return !y4m_colour_space(plan.format).empty();
    plan.encoder = choose_encoder(extension, plan.format);
    return plan.encoder != nullptr;
  };
  if (fits()) return true;
  samples.chroma_shift_x = samples.chroma_shift_y = 0;
  return fits();
}

Plan make_plan(const std::filesystem::path& path, const VideoFormat& format) {
  const bool piped = is_standard_stream(path);
  const std::string name = piped ? "stdout" : without_staging(path);
  if (piped && isatty(STDOUT_FILENO) != 0) throw InputError("cannot write a video to a terminal");
  require_image_size(format.width, format.height, name);
  const std::string extension = piped ? ".y4m" : lower_extension(path);
  const auto* container = std::ranges::find(kContainers, extension, &Container::extension);
  if (container == std::end(kContainers)) {
    throw InputError(
        fmt::format("cannot write {}: a video's name must end in {}", name, kVideoOutputs));
  }
  Plan plan{*container, nullptr, format};
  if (!fit_samples(plan)) {
    throw InputError(fmt::format("cannot write {}: {} cannot hold {} without loss{}", name,
                                 extension, describe(format.samples),
                                 can_encode("ffv1", format.samples) ? "; .mkv can" : ""));
  }
  ColourTags& tags = plan.format.tags;
  const ColourModel model = format.samples.model;
  // H.264's default is the limited range, which would have players stretch grey and RGB.
  if (model != ColourModel::kYuv && tags.range == ColourTags::Range::kUnknown) {
    tags.range = ColourTags::Range::kFull;
  }
  if (model == ColourModel::kRgb) tags.matrix = AVCOL_SPC_RGB;
  if (model != ColourModel::kRgb && tags.matrix == AVCOL_SPC_RGB)
    tags.matrix = AVCOL_SPC_UNSPECIFIED;
  if (!container->keeps_times) {
    plan.format.time_base = {format.frame_rate.denominator, format.frame_rate.numerator};
  }
  return plan;
}

/// One row of a channel, each sample the mean of the 2^shift_x by 2^shift_y pixels that it covers.
template <class T>
void gather_row(ImageView<const T> frame, int channel, int row, int shift_x, int shift_y, T* to,
                std::ptrdiff_t across) {
  const int step = frame.channels;
  const int width = frame.width;
  const T* top = frame.row(row << shift_y) + channel;
  if (shift_x == 0 && shift_y == 0) {
    return with_step(step, [=](auto from_step) {
      with_step(across, [=](auto to_step) {
        for (int x = 0; x < width; ++x) to[x * to_step] = top[x * from_step];
      });
    });
  }
  int x = 0;
  if (shift_x == 1 && shift_y <= 1 && step == 3 && across == 1) {
    const T* bottom = frame.row(std::min((row << shift_y) + shift_y, frame.height - 1)) + channel;
    for (; x < width / 2; ++x) {
      to[x] = static_cast<T>(
          (top[6 * x] + top[6 * x + 3] + bottom[6 * x] + bottom[6 * x + 3] + 2) >> 2);
    }
  }
  const int shift = shift_x + shift_y;
  for (; x < subsampled(width, shift_x); ++x) {
    int sum = 1 << (shift - 1);
    for (int v = row << shift_y; v < (row + 1) << shift_y; ++v) {
      const T* from = frame.row(std::min(v, frame.height - 1)) + channel;
      for (int u = x << shift_x; u < (x + 1) << shift_x; ++u) {
        sum += from[std::min(u, frame.width - 1) * step];
      }
    }
    to[x * across] = static_cast<T>(sum >> shift);
  }
}

}  // namespace

class VideoWriter::State {
 public:
  State(const std::filesystem::path& path, const VideoFormat& format, const Context& context)
      : given_(format), plan_(make_plan(path, format)) {
    const Container& container = plan_.container;
    sink_ = container.muxer == nullptr
                ? open_planar_sink(path, plan_.format, container.extension == ".y4m")
                : open_encoder_sink(path, plan_.format, container.muxer, plan_.encoder, context);
  }

  template <class T>
  void write(ImageView<const T> frame, FrameTime time) {
    const SampleFormat& samples = plan_.format.samples;
    const bool luma_only =
        frame.channels == 1 && samples.model == ColourModel::kYuv && !samples.alpha;
    if (frame.width != given_.width || frame.height != given_.height ||
        (samples.bits > 8) != (sizeof(T) == 2) ||
        (frame.channels != given_.samples.channels() && !luma_only)) {
      throw Error("a frame does not have its video's format");
    }
    const std::array<Channel, 4> channels = sink_->next_frame();
    for (int c = 0; c < samples.channels(); ++c) {
      const bool chroma = c == 1 || c == 2;
      const int shift_x = chroma ? samples.chroma_shift_x : 0;
      const int shift_y = chroma ? samples.chroma_shift_y : 0;
      for (int y = 0; y < subsampled(frame.height, shift_y); ++y) {
        T* row = reinterpret_cast<T*>(channels[c].origin + y * channels[c].down);
        if (c < frame.channels) {
          gather_row(frame, c, y, shift_x, shift_y, row, channels[c].across / sizeof(T));
        } else {
          std::fill_n(row, subsampled(frame.width, shift_x), 1 << (samples.bits - 1));
        }
      }
    }
    sink_->write(plan_.container.keeps_times ? time : on_constant_clock(time));
    ++frames_;
  }

  std::vector<std::string> close() {
    sink_->close();
    if (!moved_frames_) return {};
    return {
        fmt::format("the frame rate varies, but {} has a constant one: all frames were written, "
                    "{:.5g} a second; .mkv keeps their times",
                    plan_.container.extension, given_.frame_rate.value())};
  }

 private:
  FrameTime on_constant_clock(FrameTime time) {
    if (frames_ == 0) first_start_ = time.start;
    const double seconds =
        static_cast<double>(time.start - first_start_) * given_.time_base.value();
    if (std::llround(seconds * given_.frame_rate.value()) != frames_) moved_frames_ = true;
    return {frames_, 1};
  }

  VideoFormat given_;
  Plan plan_;
  std::unique_ptr<FrameSink> sink_;
  std::int64_t frames_ = 0;
  std::int64_t first_start_ = 0;
  bool moved_frames_ = false;
};

void require_video_output(const std::filesystem::path& path, const VideoFormat& format) {
  make_plan(path, format);
}

VideoWriter::VideoWriter(const std::filesystem::path& path, const VideoFormat& format,
                         const Context& context)
    : state_(std::make_unique<State>(path, format, context)) {}

VideoWriter::~VideoWriter() = default;

void VideoWriter::write(ImageView<const std::uint8_t> frame, FrameTime time) {
  state_->write(frame, time);
}

void VideoWriter::write(ImageView<const std::uint16_t> frame, FrameTime time) {
  state_->write(frame, time);
}

std::vector<std::string> VideoWriter::close() { return state_->close(); }

}  // namespace smalti
