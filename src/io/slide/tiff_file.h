// libtiff, as this folder uses it.
#pragma once

#include <tiffio.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

#include "io/slide/slide.h"
#include "io/tiff_handle.h"

namespace smalti::slide {

/// An open TIFF, for one thread at a time. It prints nothing, and throws InputError with libtiff's
/// own complaint.
class TiffFile {
 public:
  explicit TiffFile(const std::filesystem::path& path);
  TiffFile(const TiffFile&) = delete;
  TiffFile& operator=(const TiffFile&) = delete;

  TIFF* get() const { return tiff_.get(); }
  /// Moves to the directory at this offset in the file.
  void go_to(std::uint64_t directory);
  /// Throws if `succeeded` is false, or if libtiff has reported an error since the last check.
  void check(bool succeeded);

  /// T must be the type that libtiff gives the tag. T{} if the directory has no value for it.
  template <class T>
  T field(std::uint32_t tag) const {
    T value{};
    TIFFGetFieldDefaulted(get(), tag, &value);
    return value;
  }
  std::string description() const;

 private:
  std::string error_;  // First, since opening the file writes to it.
  TiffHandle tiff_;
};

/// The grid of the current directory, which must be tiled.
TileGrid tiff_grid(const TiffFile& tiff);

/// The value of white in the 16-bit colours of the current directory, which must be tiled. Cameras
/// put 8, 10, 12 or 14 bits there, and it takes every tile to show that. Throws InputError if they
/// are in tiles that cannot be scaled.
int sixteen_bit_white(const std::filesystem::path& path, TiffFile& tiff);

/// The current directory, which must be tiled. `white` matters to 16-bit colours alone.
std::unique_ptr<Level> make_tiff_level(const std::filesystem::path& path, TiffFile& tiff,
                                       int white);

}  // namespace smalti::slide
