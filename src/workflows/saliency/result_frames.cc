#include "workflows/saliency/result_frames.h"

#include <fmt/format.h>

#include <algorithm>

#include "io/file_writer.h"
#include "smalti/error.h"
#include "smalti/photo_file.h"

namespace smalti {
namespace {

namespace fs = std::filesystem;

std::optional<NumberPattern> sequence_of(const fs::path& output) {
  return photo_format_by_name(output) ? NumberPattern::parse(output) : std::nullopt;
}

}  // namespace

bool is_one_file(const fs::path& output) {
  return !is_standard_stream(output) && !sequence_of(output);
}

ResultFrames::ResultFrames(fs::path output, const VideoFormat& format, OutputFiles& files,
                           const Context& context)
    : output_(std::move(output)), files_(files), pattern_(sequence_of(output_)) {
  if (pattern_) {
    check_photo_output(output_, {format.width, format.height, format.samples.channels()});
    files.make_folder(pattern_->folder());
    check_old_sequence(*pattern_);
    // The other frames wait beside the first, so that nothing need be kept for each.
    files.declare(pattern_->path(1));
    staging_ = files.stage(pattern_->path(1)).parent_path();
    return;
  }
  if (photo_format_by_name(output_)) {
    throw InputError(
        fmt::format("cannot write {}: a video needs a video such as out.mkv, or a sequence such as "
                    "out/%05d.png",
                    output_.string()));
  }
  require_video_output(output_, format);
  video_ = std::make_unique<VideoWriter>(is_one_file(output_) ? files.stage(output_) : output_,
                                         format, context);
}

void ResultFrames::check_old_sequence(const NumberPattern& pattern) {
  std::error_code error;
  for (const std::int64_t number : pattern.numbers_on_disk(error)) {
    files_.check(pattern.path(number));
    last_old_number_ = number;
  }
  if (error) fail_to_write(output_, error.value());
}

void ResultFrames::encode(PictureView frame, std::int64_t index) const {
  if (pattern_) write_photo(staging_ / pattern_->path(index + 1).filename(), frame);
}

void ResultFrames::append(PictureView frame, FrameTime time) {
  if (video_) video_->write(frame, time);
  ++frames_;
}

std::vector<std::string> ResultFrames::close() {
  if (video_) return video_->close();
  if (last_old_number_ <= frames_) return {};
  return {fmt::format("the files of {} after number {} are older, and not of this video",
                      output_.string(), frames_)};
}

void ResultFrames::commit() {
  if (is_one_file(output_)) files_.commit({{output_}});
  for (std::int64_t number = 1; pattern_ && number <= frames_; ++number) {
    const fs::path frame = pattern_->path(number);
    if (number > 1) files_.declare(frame);
    files_.stage(frame);
    files_.commit({{frame}});
  }
}

}  // namespace smalti
