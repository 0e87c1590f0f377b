// Takes a job's nuclei as a stream, and makes all its outputs and statistics.
#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <vector>

#include "io/nuclei/source.h"
#include "io/packet.h"
#include "smalti/image.h"
#include "smalti/nuclei.h"
#include "smalti/nuclei_results.h"

namespace smalti {

class ResultSink {
 public:
  /// One that only packs needs no way to the outputs, and does not check them.
  enum class Task { kWrite, kPack };

  /// Reads the regions and declares the outputs, none of which may be the slide, a region or one of
  /// `other_inputs`. Throws InputError for anything wrong with the options, and touches no file
  /// until nuclei arrive.
  ResultSink(const NucleiResultOptions& options, NucleiSource source,
             const std::vector<std::filesystem::path>& other_inputs = {}, Task task = Task::kWrite);
  /// Without finish(), leaves no output.
  ~ResultSink();

  /// False only if no nucleus centred in these full-resolution pixels is of use: they lie outside
  /// the region and the normal region. Any thread may call it at any time.
  bool wants(const Rectangle& pixels) const;

  /// The next nuclei, in batches of any size, one call at a time. Those outside the region are
  /// dropped here. It uses the job's threads through parallel_for().
  void add(std::span<const Nucleus> nuclei);

  /// add() in two halves, for sinks with the same options and source on different machines. Any
  /// threads may pack() at once, which does all that needs no file. Parcels are appended in order.
  Bytes pack(std::span<const Nucleus> nuclei) const;
  void append(std::span<const std::byte> parcel);

  /// Completes the outputs, and moves them into place together.
  NucleiStatistics finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// The outputs, then the overlay and the map.
std::vector<std::string> paths_of(const NucleiResultOptions& options);
/// The files of the regions that are given.
std::vector<std::filesystem::path> regions_of(const NucleiResultOptions& options);
/// Whether its extension is that of an output.
bool is_result_name(const std::filesystem::path& path);

}  // namespace smalti
