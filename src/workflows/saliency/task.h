// One input of `smalti saliency`, and what is done with it.
#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "io/output_file.h"
#include "io/photo/memory_gate.h"
#include "smalti/saliency_files.h"

namespace smalti {

inline constexpr std::array kEachOutput = {&SaliencyOutputs::map, &SaliencyOutputs::mask,
                                           &SaliencyOutputs::cutout, &SaliencyOutputs::crop};

struct Task {
  std::filesystem::path input;
  bool video = false;
  SaliencyOutputs outputs;      ///< Files, never folders.
  std::filesystem::path prior;  ///< Its own, if any.
};

/// What all the tasks of a job share.
struct Job {
  const SaliencyFiles& files;
  const SaliencyOptions& options;
  OutputFiles& outputs;
  ImageView<const std::uint8_t> prior;  ///< For tasks that have none of their own.
};

struct Done {
  SaliencyItem item;
  std::vector<std::filesystem::path> staged;  ///< Outputs that are yet to be committed.
  std::vector<std::string> warnings;
};

/// The outputs that are single files must have been declared.
Done run_photo_task(const Task& task, const Job& job, MemoryGate& gate, const Context& context);
Done run_video_task(const Task& task, const Job& job, const Context& context);

/// An empty image for an empty path.
Image<std::uint8_t> read_prior(const std::filesystem::path& path);

/// `pixel_aspect` is a pixel's width over its height.
SaliencyFinding finding_of(const SaliencyResult& result, const SaliencyFiles& files,
                           double pixel_aspect = 1);

}  // namespace smalti
