#include "methods/saliency/slic/slic.h"

#include "core/execution.h"
#include "core/image_checks.h"
#include "core/memory.h"
#include "methods/saliency/back_end.h"
#include "smalti/superpixels.h"

namespace smalti {

salient::Segmentation salient::segment(const LabImage& lab, const SeedGrid& grid,
                                       const Clustering& settings, std::span<Centre> centres,
                                       const Context& context) {
  Segmentation result{cluster(lab, grid, settings, centres, context)};
  result.runs = find_runs(result.labels);
  result.connection = connect(lab, grid.least_area(), result.runs);
  paint_runs(result.runs, result.labels.view());
  return result;
}

Superpixels superpixels(PictureView picture, const SuperpixelOptions& options,
                        const Context& context) {
  using namespace salient;
  SuperpixelOptions checked = options;
  validate(option_table(checked));
  require_image(picture, 4, "the picture");
  constexpr std::size_t kBytesOfPixel = 32;
  keep_freed_memory(kBytesOfPixel * picture.pixels());
  Superpixels result;
  run_job(context, [&] {
    const SeedGrid grid(picture.width, picture.height, options.count);
    std::vector<Centre> centres = seed_centres(grid);
    Survey survey = open_back_end(context)->survey(OpaquePicture(picture), grid,
                                                   {options.compactness, options.iterations},
                                                   centres, {.labels = true});
    result = {std::move(survey.segmentation.labels), survey.segmentation.connection.count};
  });
  return result;
}

}  // namespace smalti
