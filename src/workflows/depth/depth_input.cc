#include "workflows/depth/depth_input.h"

#include <fmt/format.h>

#include "core/execution.h"
#include "smalti/error.h"
#include "workflows/depth/file_options.h"
#include "workflows/depth/samples.h"

namespace smalti::filter_files {

DepthInput::DepthInput(const DepthFiles& files, bool want_qp, const Context& context) {
  if (files.guide.empty() != files.packed.has_value()) {
    throw InputError("give either --guide, or --packed if the colour is beside the depth");
  }
  require_one_stdin({files.input, files.guide});
  depth_ = std::make_unique<FrameSource>(FrameSource::Request{.path = files.input,
                                                              .hints = files.input_hints,
                                                              .rate = parse_rate(files.fps),
                                                              .want_qp = want_qp},
                                         context);
  guide_ = open_guide(files, context);
  if (!files.packed) return;
  depth_part_ = files.packed == Packing::kDepthColour ? Part::kLeft : Part::kRight;
  guide_part_ = files.packed == Packing::kDepthColour ? Part::kRight : Part::kLeft;
}

Rectangle DepthInput::guide_area() const {
  const VideoFormat& format = colour().format();
  return part_of(format.width, format.height, guide_part_, colour().name());
}

void DepthInput::load(Frames frames, DepthPixels& pixels,
                      std::vector<std::string>& warnings) const {
  const SourceFrame& frame = frames[0];
  const auto load_depth = [&] {
    pixels.plane.load(*depth_, frame, depth_part_);
    if (frame.still == nullptr) pixels.stream_qp = frame.video.qp();
    if (frame.index == 0) warn_of_colour(*depth_, frame, depth_part_, warnings);
  };
  Picture& picture = pixels.picture;
  if (!guide_ && frame.still != nullptr) {
    load_depth();
    picture = to_picture(pixels.plane.stored());
  } else {
    parallel_for(2, [&](std::size_t task) {
      task == 0 ? load_depth() : colour().load_picture(colour_frame(frames), picture);
    });
  }
  pixels.guide = picture.view().crop(part_of(picture.width(), picture.height(), guide_part_,
                                             frame_name(colour(), colour_frame(frames))));
}

DepthSummary DepthInput::filter(DepthFilter& with, Frames frames, const DepthPixels& pixels,
                                Samples& result) try {
  // FFmpeg gives none for the last frame of MPEG-1 and 2.
  if (pixels.stream_qp) stream_qp_ = pixels.stream_qp;
  const int bits = coded_bits(*depth_, pixels.plane.depth());
  return std::visit(
      [&]<class T>(const Image<T>& image) {
        return with.next(DepthFrame<T>{image, pixels.guide, stream_qp_, bits},
                         reshape<T>(result, pixels.guide.width, pixels.guide.height, 1));
      },
      pixels.plane.depth());
} catch (const InputError& error) {
  throw InputError(fmt::format("{} with {}: {}", frame_name(*depth_, frames[0]),
                               frame_name(colour(), colour_frame(frames)), error.what()));
}

}  // namespace smalti::filter_files
