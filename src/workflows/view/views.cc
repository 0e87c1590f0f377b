#include "workflows/view/views.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/execution.h"
#include "core/file_option.h"
#include "core/option_types.h"
#include "io/photo/photo_folder.h"
#include "io/slide/slide.h"
#include "smalti/error.h"
#include "smalti/nuclei_results.h"
#include "smalti/photo_file.h"
#include "smalti/volume_file.h"

namespace smalti::view {
namespace {

namespace fs = std::filesystem;

void refuse_unused(const std::string& value, std::string_view option, std::string_view shown) {
  if (!value.empty()) throw InputError(fmt::format("{} has no use for --{}", shown, option));
}

/// The name of the first that is given, or nothing.
std::string depth_option_in(const ViewFiles& files) {
  DepthFiles depth = files.depth;
  for (const Option& option : depth_input_options(depth)) {
    if (!option.get().empty()) return option.name;
  }
  return "";
}

bool is_photo_set(const fs::path& path) {
  return fs::is_directory(path) &&
         (fs::is_directory(path / "images") || !PhotoFolder(path).photos().empty());
}

/// Nothing for what is left to its content: a TIFF is a photo or a slide, and DICOM a slide or a
/// scan.
std::optional<Kind> kind_by_name(const ViewFiles& files) {
  if (!depth_option_in(files).empty()) return Kind::kDepth;
  if (is_nuclei_result(files.path)) return Kind::kSlide;
  if (files.source.empty() && is_photo_set(files.path)) return Kind::kSaliency;
  const std::optional<PhotoFormat> format = photo_format_by_name(files.path);
  return format && format != PhotoFormat::kTiff ? std::optional(Kind::kSaliency) : std::nullopt;
}

View slide_alone(const ViewFiles& files, slide::Slide slide) {
  refuse_unused(files.source, "source", "a slide alone");
  refuse_unused(files.truth, "truth", "a slide");
  return view_slide(std::move(slide));
}

View open_as(Kind kind, const ViewFiles& files, const Context& context) {
  if (kind == Kind::kDepth) {
    refuse_unused(files.source, "source", "depth");
    return view_depth(files, context);
  }
  if (const std::string option = depth_option_in(files); !option.empty()) {
    throw InputError(fmt::format("--{} is for depth", option));
  }
  if (kind == Kind::kVolume) return view_volumes(files);
  if (kind == Kind::kSaliency) {
    refuse_unused(files.source, "source", "saliency");
    return view_saliency(files);
  }
  if (!is_nuclei_result(files.path)) return slide_alone(files, slide::open_slide(files.path));
  refuse_unused(files.truth, "truth", "a slide");
  return view_result(files, context);
}

View open(const ViewFiles& files, const Context& context) {
  if (const std::optional<Kind> kind = files.kind ? files.kind : kind_by_name(files)) {
    return open_as(*kind, files, context);
  }
  if (!fs::exists(without_series(files.path))) throw InputError(files.path + " does not exist");
  slide::Slide slide;
  try {
    slide = slide::open_slide(files.path);
  } catch (const InputError& as_slide) {
    try {
      read_grid(files.path);
    } catch (const InputError& as_volume) {
      throw InputError(fmt::format(
          "{} is nothing that can be shown. Depth needs --guide, and nuclei a .sqlite.\n"
          "  As a slide or a photo: {}\n  As a volume: {}",
          files.path, as_slide.what(), as_volume.what()));
    }
    return open_as(Kind::kVolume, files, context);
  }
  return slide.plain ? open_as(Kind::kSaliency, files, context)
                     : slide_alone(files, std::move(slide));
}

/// Views keep some of a file and read the rest again, so after a change they would mix the two: old
/// planes with new scores, or old counts with a new export.
class Unchanged {
 public:
  /// Folders are passed over: they change when a shown command writes into them.
  void watch(const fs::path& path) {
    if (fs::is_regular_file(path)) times_.emplace_back(path, fs::last_write_time(path));
  }

  void require() const {
    for (const auto& [path, time] : times_) {
      std::error_code gone;
      if (fs::last_write_time(path, gone) == time || gone) continue;
      throw InputError(
          fmt::format("the file {} has changed: start 'smalti view' again", path.string()));
    }
  }

 private:
  std::vector<std::pair<fs::path, fs::file_time_type>> times_;
};

}  // namespace

OptionTable depth_input_options(DepthFiles& files) {
  OptionTable table = smalti::option_table(files);
  std::erase_if(table, [](const Option& option) {
    return option.name == "output" || option.name == "force" || option.name == "fps";
  });
  return table;
}

OptionTable option_table(ViewFiles& files) {
  OptionTable table{
      choice_option<Kind>("as", "Which view; by default, what PATH suggests", files.kind,
                          {{"slide", Kind::kSlide},
                           {"saliency", Kind::kSaliency},
                           {"volume", Kind::kVolume},
                           {"depth", Kind::kDepth}}),
      input_option("source", "FILE", "The slide of a result, if it has moved; or a volume's MR",
                   files.source),
      input_option("truth", "FILE", "The true mask or folder of masks, volume, or depth",
                   files.truth)};
  std::ranges::move(depth_input_options(files.depth), std::back_inserter(table));
  return table;
}

View open_view(const ViewFiles& files, const Context& context) try {
  Unchanged inputs;
  for (const std::string& path : {files.path, files.source, files.truth, files.depth.guide}) {
    if (path == "-" || fs::is_other(path)) {
      throw InputError(fmt::format("cannot show {}: a pipe can be read only once", path));
    }
    inputs.watch(path);
  }
  View view;
  run_job(context, [&] { view = open(files, context); });
  for (auto& entry : view.routes) {
    entry.second = [inputs, answer = std::move(entry.second)](const Request& request) {
      inputs.require();
      return answer(request);
    };
  }
  return view;
} catch (const fs::filesystem_error& error) {
  throw InputError(
      fmt::format("cannot read {}: {}", error.path1().string(), error.code().message()));
}

}  // namespace smalti::view
