#include "workflows/synthesis/result_files.h"

#include <fmt/format.h>

#include "core/file_option.h"
#include "core/memory.h"
#include "core/option_types.h"
#include "io/volume/dicom_attributes.h"
#include "io/volume/layout.h"
#include "smalti/error.h"
#include "workflows/prepare/resample.h"
#include "workflows/synthesis/mu_map.h"

namespace smalti {

OptionTable option_table(MuMap& map) {
  return {
      output_option("mu-map", "FILE", "Also write the attenuation at 511 keV, per cm", map.file),
      option_table(map.attenuation).front(),
      number_option("mu-fwhm", "Smooth the mu-map with a Gaussian of this FWHM, in mm", map.fwhm, 0,
                    50),
      input_option("mu-reference", "FILE", "Put the mu-map on this image's grid, such as the PET's",
                   map.reference),
  };
}

namespace synthesis {
namespace {

/// Python's paths drop the slash, so a folder that exists counts too. Throws InputError for a name
/// that is neither a folder's nor a volume's.
bool names_a_folder(const std::string& output) try {
  if (output.ends_with('/')) return true;
  check_volume_output(output);
  return false;
} catch (const InputError& error) {
  if (std::error_code missing; std::filesystem::is_directory(output, missing)) return true;
  throw InputError(fmt::format("{}, or in / for a folder of DICOM files", error.what()));
}

/// Axial slices, with rows that run towards the left and columns towards the back, which planning
/// systems insist on.
Grid axial(const Grid& stored) {
  Grid grid = canonical(stored);
  Affine reversed = kFlipLps;
  for (int axis = 0; axis < 2; ++axis) reversed.rows[axis][3] = grid.size[axis] - 1;
  grid.to_world = grid.to_world * reversed;
  return grid;
}

/// A DICOM target keeps its slices. Voxels move only if neither order has square slices.
Grid grid_of_series(const Grid& stored, bool is_dicom) {
  const Grid preferred = is_dicom ? stored : axial(stored);
  for (const Grid& grid : {preferred, stored}) {
    if (const Grid square = dicom::with_square_slices(grid); same_grid(square, grid)) return square;
  }
  return dicom::with_square_slices(preferred);
}

}  // namespace

ResultFiles::ResultFiles(const SynthesisFiles& files, OutputKind kind, const Grid& stored,
                         OutputFiles& outputs)
    : files_(files),
      outputs_(outputs),
      target_(read_dicom_attributes(files.target)),
      series_grid_(grid_of_series(stored, target_.has_value())),
      mu_grid_(stored) {
  if (names_a_folder(files.output)) {
    declare_series(kind);
  } else {
    outputs.declare(files.output);
  }
  declare_mu_map(kind);
}

void ResultFiles::declare_series(OutputKind kind) {
  if (kind != OutputKind::kCt) {
    throw InputError("a DICOM output is a CT series, so it needs --kind ct; name a NIfTI file");
  }
  series_.emplace(files_.output, series_grid_.size[2], outputs_,
                  std::vector<std::filesystem::path>{files_.mu_map.file, files_.uncertainty});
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
  if (const auto other = read_dicom_attributes(wanted.reference); other && target_) {
    const std::string_view own = target_->text(dicom::kFrameOfReference);
    const std::string_view its = other->text(dicom::kFrameOfReference);
    if (!own.empty() && !its.empty() && own != its) {
      throw InputError(fmt::format(
          "{}: its DICOM frame of reference is not the target's, so their positions cannot be "
          "compared. Register it to the target, or give it as NIfTI if you know that they agree",
          wanted.reference));
    }
  }
  require_memory(static_cast<double>(voxel_count(reference.size) * sizeof(float)),
                 "a mu-map on the grid of " + wanted.reference);
  if (!overlaps(mu_grid_, reference)) {
    throw InputError(fmt::format("{}: by its header it lies outside the target", wanted.reference));
  }
  mu_grid_ = reference;
}

void ResultFiles::check_units(std::span<const Subject> subjects) {
  const auto odd = std::ranges::find_if(subjects, [](const Subject& subject) {
    return !subject.report.failure && !subject.in_hounsfield_units();
  });
  in_hounsfield_units_ = odd == subjects.end();
  if (in_hounsfield_units_ || files_.mu_map.file.empty()) return;
  throw InputError(fmt::format(
      "--mu-map needs an atlas in Hounsfield units (HU), but the air round subject {} is {:g}, not "
      "about -1000",
      odd->report.name, odd->background));
}

void ResultFiles::write(const Volume& result, VoxelType type, const Context& context) {
  if (const MuMap& wanted = files_.mu_map; !wanted.file.empty()) {
    write_volume(outputs_.stage(wanted.file), make_mu_map(result, wanted, mu_grid_, context));
  }
  if (!series_) return write_volume(outputs_.stage(files_.output), result, type);
  const Volume slices = resample(result, series_grid_, {}, Interpolation::kLinear);
  series_->stage(dicom::CtFiles(slices, in_hounsfield_units_, target_));
}

}  // namespace synthesis
}  // namespace smalti
