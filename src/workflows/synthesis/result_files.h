// The forms in which a result leaves: a volume file or a DICOM series, and an attenuation map.
#pragma once

#include <optional>
#include <span>

#include "io/dicom/series_output.h"
#include "io/output_file.h"
#include "smalti/synthesis_files.h"
#include "smalti/volume_file.h"
#include "workflows/synthesis/subject.h"

namespace smalti::synthesis {

class ResultFiles {
 public:
  /// Declares files.output and the mu-map, or throws InputError for whatever would stop them from
  /// being written. `stored` is the grid of the target's file. Declare other outputs after these.
  ResultFiles(const SynthesisFiles& files, OutputKind kind, const Grid& stored,
              OutputFiles& outputs);

  /// Learns whether the result will be in Hounsfield units. Throws InputError if a mu-map is wanted
  /// and it will not.
  void check_units(std::span<const Subject> subjects);

  /// Stages them. The result lies on the stored grid.
  void write(const Volume& result, VoxelType type, const Context& context);

 private:
  void declare_series(OutputKind kind);
  void declare_mu_map(OutputKind kind);

  const SynthesisFiles& files_;
  OutputFiles& outputs_;
  std::optional<dicom::DataSet> target_;  // If it is DICOM.
  std::optional<dicom::SeriesOutput> series_;
  Grid series_grid_;
  Grid mu_grid_;
  bool in_hounsfield_units_ = false;
};

}  // namespace smalti::synthesis
