// Pictures for checking alignments by eye: an axial, a coronal and a sagittal row of each.
#pragma once

#include <filesystem>

#include "workflows/prepare/registration.h"
#include "workflows/synthesis/atlas.h"

namespace smalti::synthesis {

/// The source with its mask; the output, with what `cleaned` lacks in red; and the edges of
/// `cleaned` over the source.
void draw_pair(const std::filesystem::path& path, const Pair& pair, const Volume& cleaned,
               const AtlasContents& contents);

/// The template, the source as `fit` lays it there, and the edges of that over the template.
void draw_in_common_space(const std::filesystem::path& path, const Template& common,
                          const Source& source, const Registration& fit);

}  // namespace smalti::synthesis
