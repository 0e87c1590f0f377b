// The forms in which a result leaves: a volume file or a DICOM series, and an attenuation map.
#pragma once

#include "io/output_file.h"
#include "smalti/synthesis_files.h"
#include "smalti/volume_file.h"

namespace smalti::synthesis {

class ResultFiles {
 public:
  /// Declares files.output and the mu-map, or throws InputError for whatever would stop them from
  /// being written. `stored` is the grid of the target's file. Declare other outputs after these.
  ResultFiles(const SynthesisFiles& files, OutputKind kind, const Grid& stored,
              OutputFiles& outputs);

  /// Stages them. The result lies on the stored grid, and is `background` outside the head.
  void write(const Volume& result, VoxelType type, float background, const Context& context);

  /// Commits all the outputs.
  void commit();

 private:
  void declare_mu_map(OutputKind kind);

  const SynthesisFiles& files_;
  OutputFiles& outputs_;
  Grid mu_grid_;
};

}  // namespace smalti::synthesis
