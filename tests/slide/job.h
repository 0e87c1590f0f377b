// A fixture that runs the whole job on generated slides.
#pragma once

#include <gmock/gmock.h>

#include <sstream>
#include <string>
#include <vector>

#include "generated_tissue.h"
#include "slide_writer.h"
#include "smalti/nuclei_files.h"
#include "support/expect.h"
#include "support/files.h"

namespace smalti {

class JobTest : public FolderTest {
 protected:
  /// With no description, it is an SVS of 0.5 um a pixel.
  std::filesystem::path svs(PictureView picture, TiffRecipe recipe = {}) const {
    if (recipe.description.empty()) recipe.description = aperio(0.5);
    write_tiff_slide(path("slide.svs"), picture, recipe);
    return path("slide.svs");
  }

  NucleiFiles job(const std::filesystem::path& slide) const {
    return {.slide = slide,
            .results = {.outputs = {path("out.csv"), path("out.geojson")}, .force = true}};
  }

  /// The bytes of both outputs.
  std::string outputs() const {
    return read_bytes(path("out.csv")) + read_bytes(path("out.geojson"));
  }

  /// The CSV's positions and semi-axes.
  std::vector<Nucleus> written() const {
    std::istringstream lines(read_bytes(path("out.csv")));
    std::vector<Nucleus> nuclei;
    for (std::string line; std::getline(lines, line);) {
      Nucleus one;
      char comma = 0;
      if (std::istringstream(line) >> one.x >> comma >> one.y >> comma >> one.semi_major >> comma >>
          one.semi_minor) {
        nuclei.push_back(one);
      }
    }
    return nuclei;
  }

  std::vector<Nucleus> found_in(const std::filesystem::path& slide,
                                const NucleiOptions& options = {}) const {
    nuclei_files(job(slide), options);
    return written();
  }
};

}  // namespace smalti
