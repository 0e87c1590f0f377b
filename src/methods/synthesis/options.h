// Checking the options, and fitting their windows to a volume.
#pragma once

#include "smalti/synthesis.h"

namespace smalti::synthesis {

Option kind_option(std::string help, std::optional<OutputKind>& field);
std::string kind_name(std::optional<OutputKind> kind);

/// As it is typed.
std::string window_text(const Window& window);

/// Throws InputError for a value out of range, or for options that contradict each other.
void check_options(const SynthesisOptions& options);

/// Throws InputError unless these can match several contrasts at once.
void check_several_contrasts(const SynthesisOptions& options, const Context& context);

/// The window in voxels. A patch may shrink to one thick slice; a search always reaches the next.
Extent patch_size(const std::optional<Window>& patch, const Point& spacing);
Extent search_size(const std::optional<Window>& search, const Point& spacing);

}  // namespace smalti::synthesis
