#include "workflows/depth/frame_output.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <type_traits>

#include "smalti/error.h"
#include "workflows/depth/samples.h"

namespace smalti::filter_files {
namespace {

namespace fs = std::filesystem;

constexpr int kFloatBits = 32;

bool is_folder_output(const fs::path& output) {
  std::error_code ignored;
  return !is_standard_stream(output) &&
         (!output.has_extension() || fs::is_directory(output, ignored));
}

/// A still's result is not numbered where the %d begins a word, or is in the still's own name too.
std::optional<NumberPattern> pattern_for(const fs::path& output, const FrameSource& source) {
  std::optional<NumberPattern> pattern = NumberPattern::parse(output);
  if (pattern && source.kind() == FrameSource::Kind::kStill &&
      (pattern->may_be_text() || NumberPattern::parse(source.name()))) {
    return std::nullopt;
  }
  return pattern;
}

bool is_pfm(const fs::path& path) { return photo_format_by_name(path) == PhotoFormat::kPfm; }

PhotoShape shape_in(const VideoFormat& format) {
  const SampleFormat& samples = format.samples;
  const SampleType wide = samples.bits == kFloatBits ? SampleType::kFloat : SampleType::kUint16;
  return {format.width, format.height, samples.channels(),
          samples.bits == 8 ? SampleType::kUint8 : wide};
}

std::string describe(const PhotoShape& shape) {
  constexpr const char* kTypes[] = {"8-bit", "16-bit", "float"};
  return fmt::format("{} x {} pixels with {} {} channel{}", shape.width, shape.height,
                     shape.channels, kTypes[static_cast<int>(shape.type)],
                     shape.channels == 1 ? "" : "s");
}

}  // namespace

bool is_video_output(const std::string& output) {
  return has_video_name(output) && !is_folder_output(output);
}

FrameOutput::FrameOutput(const FilterFiles& files, const FrameSource& source,
                         const std::vector<fs::path>& inputs, const VideoFormat& format,
                         const Context& context)
    : path_(files.output),
      source_(source),
      format_(format),
      context_(context),
      pattern_(pattern_for(path_, source)),
      files_(files.force, inputs) {
  if (path_.empty()) throw InputError("the name of the output is empty");
  if (is_video_output(files.output)) {
    kind_ = Kind::kVideo;
    if (format.samples.bits == kFloatBits) {
      throw InputError(fmt::format(
          "cannot write {}: a video cannot hold floats; PFM or TIFF files can", files.output));
    }
    require_video_output(path_, format);
    if (!is_standard_stream(path_)) files_.declare(path_);
    return;
  }
  if (is_folder_output(path_)) {
    kind_ = Kind::kFolder;
    files_.make_folder(path_);
  } else if (pattern_) {
    kind_ = Kind::kSequence;
    if (path_.has_parent_path()) files_.make_folder(path_.parent_path());
  }
  if (!photo_format_by_name(still_path(0))) {
    throw InputError(
        fmt::format("cannot write {}: the name must end in .png, .tif, .pfm, .jpg or .webp, or for "
                    "a video in {}",
                    files.output, kVideoOutputs));
  }
  PhotoShape shape = shape_in(format);
  if (is_pfm(still_path(0))) shape.type = SampleType::kFloat;
  check_photo_output(still_path(0), shape);
  for (std::int64_t i = 0; i < std::ssize(source.stills()); ++i) declare_still(i);
}

fs::path FrameOutput::still_path(std::int64_t index) const {
  const Still* still = source_.stills().empty() ? nullptr : &source_.stills()[index];
  if (kind_ == Kind::kStill) return path_;
  if (kind_ == Kind::kSequence && pattern_) {
    return pattern_->path(still != nullptr ? still->number.value_or(index + 1) : index + 1);
  }
  if (still == nullptr) return path_ / fmt::format("frame_{:06}.png", index + 1);
  fs::path name = still->path.filename();
  const std::optional<PhotoFormat> format = photo_format_by_name(name);
  if (!format || format == PhotoFormat::kJpeg) name.replace_extension(".png");
  return path_ / name;
}

void FrameOutput::declare_still(std::int64_t index) {
  if (kind_ == Kind::kStill && index > 0) {
    throw InputError(
        fmt::format("{} has several frames, but {} holds one: name a video such as "
                    "out.mkv, a sequence such as out_%04d.png, or a folder",
                    source_.name(), path_.string()));
  }
  files_.declare(still_path(index));
}

bool FrameOutput::claim(const SourceFrame& frame) {
  if (kind_ != Kind::kVideo && frame.still == nullptr) declare_still(frame.index);
  return true;
}

void FrameOutput::encode(const SourceFrame& frame, const StoredImage& image) {
  if (kind_ == Kind::kVideo) return;
  const fs::path staged = files_.stage(still_path(frame.index));
  if (is_pfm(staged)) {
    Image<float> floats;
    return write_photo(staged, to_floats(image.samples, floats));
  }
  check_photo_output(still_path(frame.index), shape_of(image.samples));
  std::visit([&](const auto& samples) { write_photo(staged, samples.view(), image.profile); },
             image.samples);
}

void FrameOutput::append(const SourceFrame& frame, const Samples& samples, FrameTime time) {
  if (kind_ != Kind::kVideo) return;
  const std::string given = describe(shape_of(samples));
  if (frame.index == 0) first_shape_ = given;
  if (given != first_shape_) {
    throw InputError(
        fmt::format("a video's frames must be alike, but the first gives {}, and {} gives {}",
                    first_shape_, frame_name(source_, frame), given));
  }
  // Not before the first frame is good, so that a refusal leaves nothing on stdout.
  if (!video_) {
    video_ = std::make_unique<VideoWriter>(is_standard_stream(path_) ? path_ : files_.stage(path_),
                                           format_, context_);
  }
  std::visit(
      [&]<class T>(const Image<T>& image) {
        if constexpr (std::is_integral_v<T>) video_->write(image.view(), time);
      },
      samples);
}

void FrameOutput::commit(std::vector<std::string>& warnings) {
  if (video_) std::ranges::copy(video_->close(), std::back_inserter(warnings));
  files_.commit();
}

}  // namespace smalti::filter_files
