#include "workflows/view/depth_cursor.h"

#include <fmt/format.h>

#include "smalti/error.h"

namespace smalti::view {

using namespace filter_files;

DepthCursor::DepthCursor(const DepthFiles& files, const std::string& truth, int threads)
    : context_{.threads = threads}, input_(files, true, context_) {
  if (!truth.empty()) {
    const InputHints hints{files.input_hints.size, files.input_hints.raw_bits};
    truth_source_ = std::make_unique<FrameSource>(FrameSource::Request{truth, hints}, context_);
    require_same_scale(source(), *truth_source_);
  }
  lockstep_ = std::make_unique<Lockstep>(
      std::vector{&input_.depth(), input_.guide(), truth_source_.get()}, context_);
}

void DepthCursor::advance() {
  if (!lockstep_->next(frames_)) {
    throw InputError(fmt::format("{} ends after frame {}", source().name(), index_));
  }
  ++index_;
  loaded_ = false;
}

std::int64_t DepthCursor::count(const Context& context) {
  const std::optional<std::int64_t> known = source().exact_frames();
  return known ? *known : input_.depth().count_frames(context);
}

void DepthCursor::load() {
  if (loaded_) return;
  input_.load(frames_, pixels_, warnings_);
  if (truth_source_) truth_.load(*truth_source_, frames_.back());
  loaded_ = true;
}

}  // namespace smalti::view
