// Where filtered frames go: a still, a numbered sequence, a folder, or a video.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/output_file.h"
#include "io/video/video_writer.h"
#include "smalti/filter_files.h"
#include "smalti/photo_file.h"
#include "workflows/depth/frame_source.h"

namespace smalti::filter_files {

/// Whether frames that are written to this path go into one video, and not into stills.
bool is_video_output(const std::string& output);

class FrameOutput {
 public:
  /// `format` is that of the first frame, as in FrameSource::format(). Throws InputError if such
  /// frames cannot be written there, one for each of the source's.
  FrameOutput(const FilterFiles& files, const FrameSource& source,
              const std::vector<std::filesystem::path>& inputs, const VideoFormat& format,
              const Context& context);

  /// The three steps of each frame: claim() and append() in order, and encode() on any thread.
  /// claim() returns true, or throws InputError if the frame has no place.
  bool claim(const SourceFrame& frame);
  void encode(const SourceFrame& frame, const StoredImage& image);
  void append(const SourceFrame& frame, const Samples& samples, FrameTime time);

  /// Puts the files in place, and adds to the warnings.
  void commit(std::vector<std::string>& warnings);

 private:
  enum class Kind { kStill, kSequence, kFolder, kVideo };

  std::filesystem::path still_path(std::int64_t index) const;
  void declare_still(std::int64_t index);

  std::filesystem::path path_;
  const FrameSource& source_;
  VideoFormat format_;
  const Context& context_;
  std::optional<NumberPattern> pattern_;
  Kind kind_ = Kind::kStill;
  OutputFiles files_;
  std::unique_ptr<VideoWriter> video_;
  std::string first_shape_;
};

}  // namespace smalti::filter_files
