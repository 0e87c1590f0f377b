// Where the frames of one of a video's results go: a video, stdout, or a numbered sequence.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/number_pattern.h"
#include "io/output_file.h"
#include "io/video/video_writer.h"

namespace smalti {

/// Whether a video's output is neither a numbered sequence nor stdout.
bool is_one_file(const std::filesystem::path& output);

class ResultFrames {
 public:
  /// An output that is_one_file() must have been declared. Throws InputError if the output cannot
  /// hold the frames, or if a file of the sequence may not be replaced.
  ResultFrames(std::filesystem::path output, const VideoFormat& format, OutputFiles& files,
               const Context& context);

  /// Each frame goes through both: encode() on any thread, and then append() in order.
  void encode(PictureView frame, std::int64_t index) const;
  void append(PictureView frame, FrameTime time);

  /// Completes what was written, and returns warnings.
  std::vector<std::string> close();
  /// Moves it into place.
  void commit();

 private:
  void check_old_sequence(const NumberPattern& pattern);

  std::filesystem::path output_;
  OutputFiles& files_;
  std::unique_ptr<VideoWriter> video_;
  std::optional<NumberPattern> pattern_;
  std::filesystem::path staging_;
  std::int64_t frames_ = 0;
  std::int64_t last_old_number_ = 0;
};

}  // namespace smalti
