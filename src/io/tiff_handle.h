// Opening a TIFF without libtiff's global handlers, which print.
#pragma once

#include <tiffio.h>

#include <cstdarg>
#include <filesystem>
#include <memory>
#include <new>

namespace smalti {

using TiffHandle = std::unique_ptr<TIFF, decltype(&TIFFClose)>;

inline int ignore_tiff_message(TIFF*, void*, const char*, const char*, va_list) { return 1; }

/// Null if it fails. What libtiff says of this file goes to the handlers, with `data`.
inline TiffHandle open_tiff_handle(const std::filesystem::path& path, const char* mode,
                                   TIFFErrorHandlerExtR on_error = ignore_tiff_message,
                                   TIFFErrorHandlerExtR on_warning = ignore_tiff_message,
                                   void* data = nullptr) {
  const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(
      TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
  if (!options) throw std::bad_alloc();
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), on_error, data);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), on_warning, data);
  return {TIFFOpenExt(path.c_str(), mode, options.get()), TIFFClose};
}

}  // namespace smalti
