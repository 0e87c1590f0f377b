// Writing a stream of nuclei to a file, in constant memory.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "io/nuclei/source.h"
#include "io/packet.h"
#include "smalti/nucleus.h"

namespace smalti {

/// The file's bytes depend on the nuclei alone, not on batches or threads. Every function throws
/// Error if writing fails.
class NucleiWriter {
 public:
  virtual ~NucleiWriter() = default;
  /// Requires nuclei that are rounded(). Batches of thousands use the job's threads.
  virtual void write(std::span<const Nucleus> nuclei) = 0;
  /// The same for nuclei that its format's pack function has made ready. Only a compressed file's
  /// bytes depend on these pieces.
  virtual void append(std::span<const std::byte> packed) = 0;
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

/// These do as much of a writer's work as any thread or machine can. They require nuclei that are
/// rounded(), and at least one.
Bytes pack_csv(std::span<const Nucleus> nuclei);
Bytes pack_geojson(std::span<const Nucleus> nuclei, const NucleiSource& source, bool compressed);
Bytes pack_database(std::span<const Nucleus> nuclei);

}  // namespace smalti
