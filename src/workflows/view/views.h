// The four views, and which one a path gets.
#pragma once

#include <optional>
#include <string>

#include "smalti/filter_files.h"
#include "workflows/view/view.h"

namespace smalti::slide {
struct Slide;
}

namespace smalti::view {

enum class Kind { kSlide, kSaliency, kVolume, kDepth };

/// An empty path means that the file is not used.
struct ViewFiles {
  std::string path;
  std::optional<Kind> kind;
  std::string source;
  std::string truth;
  /// The guide, and how depth is stored. Its `input` and `output` are not used.
  DepthFiles depth;
};

/// All but `path`.
OptionTable option_table(ViewFiles& files);

/// Throws InputError for a file that cannot be shown, or an option that its view has no use for.
View open_view(const ViewFiles& files, const Context& context);

View view_result(const ViewFiles& files, const Context& context);
View view_slide(slide::Slide slide);
View view_saliency(const ViewFiles& files);
View view_volumes(const ViewFiles& files);
View view_depth(const ViewFiles& files, const Context& context);

/// The options that say where the guide is and how the frames are stored.
OptionTable depth_input_options(DepthFiles& files);

}  // namespace smalti::view
