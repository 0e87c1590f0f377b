#include "workflows/synthesis/result_files.h"

#include <fmt/format.h>

#include "core/memory.h"
#include "core/option_types.h"
#include "smalti/error.h"
#include "workflows/prepare/head_mask.h"
#include "workflows/synthesis/mu_map.h"

namespace smalti {

OptionTable option_table(MuMap& map) {
  return {
      text_option("mu-map", "FILE", "Also write the attenuation at 511 keV, per cm", map.file),
      option_table(map.attenuation).front(),
      number_option("mu-fwhm", "Smooth the mu-map with a Gaussian of this FWHM, in mm", map.fwhm, 0,
                    50),
      text_option("mu-reference", "FILE", "Put the mu-map on this image's grid, such as the PET's",
                  map.reference),
  };
}

namespace synthesis {
namespace {

/// A small mask leaves too little tissue to judge by, but the atlas's air then tells.
bool is_in_hounsfield_units(const Volume& result, float background) {
  return (background > -1100 && background < -900) || in_hounsfield_units(result);
}

}  // namespace

ResultFiles::ResultFiles(const SynthesisFiles& files, OutputKind kind, const Grid& stored,
                         OutputFiles& outputs)
    : files_(files), outputs_(outputs), mu_grid_(stored) {
  check_volume_output(files.output);
  outputs.declare(files.output);
  declare_mu_map(kind);
}

void ResultFiles::declare_mu_map(OutputKind kind) {
  MuMap wanted = files_.mu_map;
  validate(option_table(wanted));
  if (wanted.file.empty()) {
    if (wanted.reference.empty() && wanted.fwhm == 0 &&
        wanted.attenuation.kvp == AttenuationOptions().kvp) {
      return;
    }
    throw InputError("--kvp, --mu-fwhm and --mu-reference need --mu-map");
  }
  if (kind != OutputKind::kCt) throw InputError("--mu-map needs --kind ct");
  check_volume_output(wanted.file);
  outputs_.declare(wanted.file);
  if (wanted.reference.empty()) return;

  const Grid reference = read_grid(wanted.reference);
  require_memory(static_cast<double>(voxel_count(reference.size) * sizeof(float)),
                 "a mu-map on the grid of " + wanted.reference);
  if (!overlaps(mu_grid_, reference)) {
    throw InputError(fmt::format("{}: by its header it lies outside the target", wanted.reference));
  }
  mu_grid_ = reference;
}

void ResultFiles::write(const Volume& result, VoxelType type, float background,
                        const Context& context) {
  if (const MuMap& wanted = files_.mu_map; !wanted.file.empty()) {
    if (!is_in_hounsfield_units(result, background)) {
      throw InputError(fmt::format(
          "--mu-map needs an atlas in Hounsfield units (HU), but this one's air is {:g}, not -1000",
          background));
    }
    write_volume(outputs_.stage(wanted.file), make_mu_map(result, wanted, mu_grid_, context));
  }
  write_volume(outputs_.stage(files_.output), result, type);
}

void ResultFiles::commit() { outputs_.commit(); }

}  // namespace synthesis
}  // namespace smalti
