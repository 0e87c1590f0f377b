// A still, a sequence, a folder or a video, as a series of frames.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/video/video_reader.h"
#include "smalti/filter_files.h"
#include "smalti/photo_file.h"
#include "workflows/depth/sequence.h"

namespace smalti::filter_files {

/// A frame that has been reached. The costly part of getting its pixels can then run on any thread.
struct SourceFrame {
  std::int64_t index = 0;
  FrameTime time;
  const Still* still = nullptr;  ///< Null in a video.
  VideoFrame video;
};

class FrameSource {
 public:
  enum class Kind { kStill, kSequence, kFolder, kVideo };

  struct Request {
    std::string path;
    InputHints hints;
    Fraction rate{25, 1};
    /// Comes before the names of the hints in messages: "" or "guide-".
    std::string option_prefix;
    /// Whether a file with several video streams needs hints.stream.
    bool must_name_stream = true;
    bool want_qp = false;
  };

  FrameSource(const Request& request, const Context& context);

  const std::string& name() const { return name_; }
  Kind kind() const { return kind_; }
  const std::vector<Still>& stills() const { return stills_; }
  /// The names in a folder that are not those of stills.
  const std::vector<std::string>& skipped() const { return skipped_; }
  std::vector<std::filesystem::path> files() const;
  /// Of the first frame. For stills, that of a video that could hold them, but floats have 32 bits.
  const VideoFormat& format() const { return format_; }
  bool has_own_times() const { return video_ && !raw_; }
  bool has_sound() const { return video_ && video_->has_sound(); }
  std::optional<std::int64_t> expected_frames() const;
  /// If it is known before the frames are read.
  std::optional<std::int64_t> exact_frames() const;

  /// False after the last frame.
  bool next(SourceFrame& frame);
  /// Reads on to the end.
  std::int64_t count_frames(const Context& context);

  /// A video's first `channels` channels, or all of a still's, as they are stored.
  void load_samples(const SourceFrame& frame, int channels, StoredImage& out) const;
  /// As it is displayed.
  void load_picture(const SourceFrame& frame, Picture& out) const;

 private:
  void open_video(const Request& request, const Context& context);

  std::string name_;
  Kind kind_ = Kind::kVideo;
  std::vector<Still> stills_;
  std::vector<std::string> skipped_;
  std::unique_ptr<VideoReader> video_;
  std::filesystem::path video_file_;
  bool raw_ = false;
  VideoFormat format_;
  std::int64_t frames_read_ = 0;
};

/// Null if the files have no guide.
std::unique_ptr<FrameSource> open_guide(const FilterFiles& files, const Context& context);

/// Sources whose frames belong together. Throws InputError, with both lengths, as soon as it knows
/// that two differ.
class Lockstep {
 public:
  /// Null sources are left out, but keep their place. The first is not null.
  Lockstep(std::vector<FrameSource*> sources, const Context& context);

  /// One frame for each place; false after the last.
  bool next(std::span<SourceFrame> frames);
  std::vector<std::filesystem::path> files() const;
  std::optional<std::int64_t> expected_frames() const;

 private:
  std::vector<FrameSource*> sources_;
  const Context& context_;
};

/// Throws InputError if more than one path is "-".
void require_one_stdin(const std::vector<std::string>& paths);

/// Throws InputError, with both sizes, unless they are equal.
void require_same_size(const std::string& name, const PhotoShape& shape, const std::string& other,
                       const PhotoShape& other_shape);

/// The file of a still, or the source's name.
std::string frame_name(const FrameSource& source, const SourceFrame& frame);

}  // namespace smalti::filter_files
