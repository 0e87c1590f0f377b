// Writing a stream of nuclei to a file, in constant memory.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "io/nuclei/source.h"
#include "smalti/nuclei.h"

namespace smalti {

/// The file's bytes depend on the nuclei alone, not on batches or threads. Every function throws
/// Error if writing fails.
class NucleiWriter {
 public:
  virtual ~NucleiWriter() = default;
  /// Requires nuclei that are rounded(). Batches of thousands use the job's threads.
  virtual void write(std::span<const Nucleus> nuclei) = 0;
  /// The file is complete only once this has returned.
  virtual void finish() = 0;
};

std::unique_ptr<NucleiWriter> make_csv_writer(const std::filesystem::path& path);
std::unique_ptr<NucleiWriter> make_geojson_writer(const std::filesystem::path& path,
                                                  const NucleiSource& source, bool compressed);
/// Hands the text to `take` in pieces.
std::unique_ptr<NucleiWriter> make_geojson_writer(const std::function<void(std::string_view)>& take,
                                                  const NucleiSource& source);
/// Requires a file that is empty or missing.
std::unique_ptr<NucleiWriter> make_database_writer(const std::filesystem::path& path,
                                                   const NucleiSource& source);

}  // namespace smalti
