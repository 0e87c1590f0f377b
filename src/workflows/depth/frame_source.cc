#include "workflows/depth/frame_source.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/execution.h"
#include "io/extension.h"
#include "smalti/error.h"
#include "workflows/depth/file_options.h"
#include "workflows/depth/samples.h"

namespace smalti::filter_files {
namespace {

namespace fs = std::filesystem;

VideoFormat format_of(const PhotoShape& shape, Fraction rate) {
  VideoFormat format = VideoFormat{shape.width, shape.height}.for_pictures(shape.channels);
  format.samples.bits = 8 << static_cast<int>(shape.type);
  format.frame_rate = rate;
  format.time_base = {rate.denominator, rate.numerator};
  return format;
}

[[noreturn]] void refuse_lengths(const FrameSource& first, std::int64_t first_frames,
                                 const FrameSource& second, std::int64_t second_frames) {
  throw InputError(fmt::format("{} has {} frame{}, but {} has {}", first.name(), first_frames,
                               first_frames == 1 ? "" : "s", second.name(), second_frames));
}

}  // namespace

FrameSource::FrameSource(const Request& request, const Context& context)
    : name_(is_standard_stream(request.path) ? "stdin" : request.path) {
  const fs::path path = request.path;
  if (path.empty()) throw InputError("the name of an input is empty");
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  const std::optional<NumberPattern> pattern = NumberPattern::parse(path);
  if (fs::is_directory(status) && !is_standard_stream(path)) {
    kind_ = Kind::kFolder;
    stills_ = list_folder(path, skipped_);
  } else if (pattern && !fs::exists(status)) {
    kind_ = Kind::kSequence;
    stills_ = list_sequence(*pattern, name_);
  } else if (!has_video_name(path) &&
             (photo_format_by_name(path) || photo_format_by_content(path))) {
    kind_ = Kind::kStill;
    stills_ = {{path}};
  } else {
    open_video(request, context);
    return;
  }
  format_ = format_of(read_photo_shape(stills_.front().path), request.rate);
}

void FrameSource::open_video(const Request& request, const Context& context) {
  const InputHints& hints = request.hints;
  VideoSource source{request.path, std::nullopt, hints.stream, request.want_qp};
  raw_ = lower_extension(request.path) == ".yuv";
  if (raw_ && hints.size.empty()) {
    throw InputError(fmt::format("{} is raw YUV: give its size, as in --{}size 1920x1080", name_,
                                 request.option_prefix));
  }
  if (raw_) {
    const auto [width, height] = parse_size("size", hints.size);
    source.raw = {width, height, hints.raw_bits.value_or(8), request.rate};
  }
  video_ = std::make_unique<VideoReader>(source, context);
  video_file_ = is_standard_stream(request.path) ? "/dev/stdin" : request.path;
  format_ = video_->format();
  if (request.must_name_stream && !hints.stream && video_->video_streams() > 1) {
    throw InputError(fmt::format("{} has {} video streams: choose one with --{}stream, from 0",
                                 name_, video_->video_streams(), request.option_prefix));
  }
}

std::vector<fs::path> FrameSource::files() const {
  if (video_) return {video_file_};
  std::vector<fs::path> paths(stills_.size());
  std::ranges::transform(stills_, paths.begin(), &Still::path);
  return paths;
}

std::optional<std::int64_t> FrameSource::expected_frames() const {
  return video_ ? video_->expected_frames() : std::ssize(stills_);
}

std::optional<std::int64_t> FrameSource::exact_frames() const {
  return has_own_times() ? std::nullopt : expected_frames();
}

bool FrameSource::next(SourceFrame& frame) {
  if (video_) {
    frame.video = {};
    std::optional<VideoFrame> decoded = video_->read();
    if (!decoded) return false;
    frame = {frames_read_, decoded->time(), nullptr, std::move(*decoded)};
  } else {
    if (frames_read_ == std::ssize(stills_)) return false;
    // A gap in the numbers is not taken for a pause: they may count anything.
    frame = {frames_read_, {frames_read_, 1}, &stills_[frames_read_]};
  }
  ++frames_read_;
  return true;
}

std::int64_t FrameSource::count_frames(const Context& context) {
  for (SourceFrame frame; next(frame);) throw_if_cancelled(context);
  return frames_read_;
}

void FrameSource::load_samples(const SourceFrame& frame, int channels, StoredImage& out) const {
  if (frame.still != nullptr) {
    out = read_samples(frame.still->path);
  } else if (format_.samples.bits == 8) {
    frame.video.copy_samples(
        reshape<std::uint8_t>(out.samples, format_.width, format_.height, channels));
  } else {
    frame.video.copy_samples(
        reshape<std::uint16_t>(out.samples, format_.width, format_.height, channels));
  }
}

void FrameSource::load_picture(const SourceFrame& frame, Picture& out) const {
  if (frame.still != nullptr) {
    out = read_picture(frame.still->path);
  } else {
    frame.video.to_rgb(reshape(out, format_.width, format_.height, 3));
  }
}

std::unique_ptr<FrameSource> open_guide(const FilterFiles& files, const Context& context) {
  if (files.guide.empty()) return nullptr;
  const FrameSource::Request request{files.guide, inherit(files.guide_hints, files.input_hints),
                                     parse_rate(files.fps), "guide-"};
  return std::make_unique<FrameSource>(request, context);
}

Lockstep::Lockstep(std::vector<FrameSource*> sources, const Context& context)
    : sources_(std::move(sources)), context_(context) {
  const FrameSource& first = *sources_.front();
  const std::optional<std::int64_t> frames = first.exact_frames();
  for (const FrameSource* other : std::span(sources_).subspan(1)) {
    const auto other_frames = other != nullptr ? other->exact_frames() : std::nullopt;
    if (!frames || !other_frames) continue;
    if (*frames != *other_frames) refuse_lengths(first, *frames, *other, *other_frames);
    if (!first.stills().empty() && !other->stills().empty()) {
      require_in_step(first.stills(), other->stills());
    }
  }
}

bool Lockstep::next(std::span<SourceFrame> frames) {
  FrameSource& first = *sources_.front();
  const bool more = first.next(frames[0]);
  for (std::size_t i = 1; i < sources_.size(); ++i) {
    if (sources_[i] == nullptr || sources_[i]->next(frames[i]) == more) continue;
    const std::int64_t first_frames = first.count_frames(context_);
    refuse_lengths(first, first_frames, *sources_[i], sources_[i]->count_frames(context_));
  }
  return more;
}

std::vector<fs::path> Lockstep::files() const {
  std::vector<fs::path> paths;
  for (const FrameSource* source : sources_) {
    if (source != nullptr) std::ranges::copy(source->files(), std::back_inserter(paths));
  }
  return paths;
}

std::optional<std::int64_t> Lockstep::expected_frames() const {
  for (const FrameSource* source : sources_) {
    if (source != nullptr && source->expected_frames()) return source->expected_frames();
  }
  return std::nullopt;
}

void require_one_stdin(const std::vector<std::string>& paths) {
  if (std::ranges::count(paths, "-") > 1) throw InputError("only one input can come from stdin");
}

void require_same_size(const std::string& name, const PhotoShape& shape, const std::string& other,
                       const PhotoShape& other_shape) {
  if (shape.width == other_shape.width && shape.height == other_shape.height) return;
  throw InputError(fmt::format("{} is {} x {} pixels, but {} is {} x {}", name, shape.width,
                               shape.height, other, other_shape.width, other_shape.height));
}

std::string frame_name(const FrameSource& source, const SourceFrame& frame) {
  return frame.still != nullptr ? frame.still->path.string() : source.name();
}

}  // namespace smalti::filter_files
