// One decoded frame.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "io/video/video_format.h"
#include "smalti/image.h"

namespace smalti {

/// Copies share the samples, and may outlive the reader. Any thread may call any function. Each
/// `out` has the size in the reader's VideoFormat, and gets the frame turned as it is displayed.
class VideoFrame {
 public:
  struct Decoded;

  /// A place for a frame: none of its functions may be called.
  VideoFrame() = default;
  explicit VideoFrame(std::shared_ptr<const Decoded> decoded) : decoded_(std::move(decoded)) {}

  FrameTime time() const;

  /// The frame's mean quantiser, on the scale of 8-bit H.264, if the codec tells it.
  std::optional<double> qp() const;

  /// The frame as it is seen, by its matrix and range: RGB if `out` has 3 channels, RGBA if 4.
  void to_rgb(ImageView<std::uint8_t> out) const;

  /// The first out.channels channels exactly as they are stored, whatever the tags say: grey, YUV
  /// or RGB, and then alpha. Chroma samples are repeated over the pixels that they cover. The
  /// type must be the one for SampleFormat::bits.
  void copy_samples(ImageView<std::uint8_t> out) const;
  void copy_samples(ImageView<std::uint16_t> out) const;

 private:
  std::shared_ptr<const Decoded> decoded_;
};

}  // namespace smalti
