// Every slide of a folder, as one job.
#pragma once

#include <string>
#include <vector>

#include "workflows/nuclei/slide_job.h"

namespace smalti::nuclei {

struct FolderOptions {
  /// The extension of the files in the folder that "output" names; "csv" if it is empty.
  std::string format;
};

OptionTable option_table(FolderOptions& options);

/// Whether `files.slide` is a folder of slides, and not the folder of one DICOM slide.
bool is_slide_folder(const NucleiFiles& files);

struct FolderReport {
  struct Slide {
    NucleiFiles files;
    NucleiReport report;
    /// An earlier run of this job, which did not get through the folder, made its outputs.
    bool earlier = false;
  };

  /// In order of name.
  std::vector<Slide> slides;
  /// Why each of the others is bad.
  std::vector<std::string> failures;
  /// What the folder holds besides slides and hidden files.
  std::vector<std::string> skipped;
  double seconds = 0;
};

/// Each of the outputs and regions in `files` is a folder, with a file named after each slide. A
/// slide's outputs appear when it is done. Every rank calls it, between rounds, with the same
/// options; only the leader's report counts.
FolderReport run_folder(cluster::Team& team, const NucleiFiles& files, const FolderOptions& folder,
                        const NucleiOptions& options, const Context& context);

}  // namespace smalti::nuclei
