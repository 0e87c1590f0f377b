#include "workflows/view/depth_cursor.h"

#include <fmt/format.h>

#include "core/execution.h"
#include "smalti/error.h"
#include "workflows/depth/samples.h"

namespace smalti::view {

using namespace filter_files;

DepthCursor::DepthCursor(const DepthFiles& files, const std::string& truth, int threads)
    : context_{.threads = threads} {
  sources_[kDepth] = std::make_unique<FrameSource>(
      FrameSource::Request{.path = files.input, .hints = files.input_hints, .want_qp = true},
      context_);
  sources_[kGuide] = open_guide(files, context_);
  if (!truth.empty()) {
    const InputHints hints{files.input_hints.size, files.input_hints.raw_bits};
    sources_[kTruth] = std::make_unique<FrameSource>(FrameSource::Request{truth, hints}, context_);
  }
  lockstep_ = std::make_unique<Lockstep>(
      std::vector{sources_[kDepth].get(), sources_[kGuide].get(), sources_[kTruth].get()},
      context_);
  if (!files.packed) return;
  depth_part_ = files.packed == Packing::kDepthColour ? Part::kLeft : Part::kRight;
  guide_part_ = files.packed == Packing::kDepthColour ? Part::kRight : Part::kLeft;
}

void DepthCursor::advance() {
  if (!lockstep_->next(frames_)) {
    throw InputError(fmt::format("{} ends after frame {}", source().name(), index_));
  }
  ++index_;
  loaded_ = false;
  const SourceFrame& frame = frames_[kDepth];
  if (frame.still != nullptr) return;
  if (const std::optional<double> qp = frame.video.qp()) stream_qp_ = qp;
}

std::int64_t DepthCursor::count(const Context& context) {
  const std::optional<std::int64_t> known = source().exact_frames();
  return known ? *known : sources_[kDepth]->count_frames(context);
}

void DepthCursor::load() {
  if (loaded_) return;
  depth_.load(source(), frames_[kDepth], depth_part_);
  const Role colour = sources_[kGuide] ? kGuide : kDepth;
  sources_[colour]->load_picture(frames_[colour], picture_);
  if (sources_[kTruth]) truth_.load(*sources_[kTruth], frames_[kTruth]);
  loaded_ = true;
}

PictureView DepthCursor::guide() const {
  return picture_.view().crop(
      part_of(picture_.width(), picture_.height(), guide_part_, source().name()));
}

DepthSummary DepthCursor::filter(DepthFilter& with, Samples& result) const {
  const PictureView colour = guide();
  return std::visit(
      [&]<class T>(const Image<T>& image) {
        return with.next(DepthFrame<T>{image, colour, stream_qp_, bits()},
                         reshape<T>(result, colour.width, colour.height, 1));
      },
      depth());
}

}  // namespace smalti::view
