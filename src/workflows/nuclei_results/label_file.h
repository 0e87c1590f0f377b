// Label images: 0 for the background, and one value for each nucleus.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>

#include "smalti/image.h"
#include "smalti/nuclei.h"

namespace smalti {

/// Labels count from 1, in the nuclei's order. A pixel in two ellipses goes to the one that it lies
/// deeper in.
Image<std::uint32_t> draw_labels(std::span<const Nucleus> nuclei, int width, int height);

/// A PNG or TIFF of 16-bit grey. With labels over 65,535, a TIFF has 32-bit floats, and a PNG has
/// colours that stand for R + 256 G + 65536 B. Throws InputError for labels that those cannot hold.
void write_labels(const std::filesystem::path& path, const Image<std::uint32_t>& labels);

/// Reads those, and any other lossless image of whole numbers or of colours on black. Throws
/// InputError for a JPEG, and for a mask that gives several nuclei the same value.
Image<std::uint32_t> read_labels(const std::filesystem::path& path);

}  // namespace smalti
