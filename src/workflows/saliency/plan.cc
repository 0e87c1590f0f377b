#include "workflows/saliency/plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "io/number_pattern.h"
#include "io/photo/photo_folder.h"
#include "io/video/video_format.h"
#include "smalti/error.h"
#include "smalti/photo_file.h"

namespace smalti {
namespace {

namespace fs = std::filesystem;

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

/// A file that is named twice, or named and in a folder, counts once.
std::vector<fs::path> list_inputs(const std::vector<std::string>& given, SaliencyReport& report) {
  std::vector<fs::path> inputs;
  std::set<fs::path> seen;
  const auto add = [&](const fs::path& input) {
    std::error_code error;
    const fs::path folder = fs::canonical(input.parent_path() / ".", error);
    if (seen.insert(error ? input : folder / input.filename()).second) inputs.push_back(input);
  };
  for (const std::string& input : given) {
    if (!is_folder(input)) {
      add(input);
      continue;
    }
    try {
      const PhotoFolder folder(input);
      if (folder.photos().empty()) {
        throw InputError(fmt::format(
            "{} holds no JPEG, PNG, WebP or TIFF file (its subfolders and videos are not read)",
            input));
      }
      std::ranges::for_each(folder.photos(), add);
      report.skipped.insert(report.skipped.end(), folder.others().begin(), folder.others().end());
    } catch (const InputError& error) {
      if (given.size() == 1) throw;
      report.failures.emplace_back(error.what());
    }
  }
  return inputs;
}

/// The stem that each input's results get in a folder: its own, unless another input has that too.
/// Then it is the whole file name, with a number if even that is taken.
std::vector<std::string> result_stems(const std::vector<fs::path>& inputs) {
  std::map<std::string, int> uses;
  for (const fs::path& input : inputs) ++uses[folded_name(input.stem())];
  std::set<std::string> taken;
  for (const auto& [stem, count] : uses) {
    if (count == 1) taken.insert(stem);
  }
  std::map<std::string, int> last_number;
  std::vector<std::string> stems;
  for (const fs::path& input : inputs) {
    std::string stem = input.stem();
    if (uses[folded_name(stem)] > 1) {
      const std::string name = stem = input.filename();
      int& number = last_number.try_emplace(folded_name(name), 1).first->second;
      while (!taken.insert(folded_name(stem)).second) stem = fmt::format("{}-{}", name, ++number);
    }
    stems.push_back(stem);
  }
  return stems;
}

bool names_folder(const std::string& output, bool batch) {
  if (output.empty()) return false;
  const bool plain = !fs::path(output).has_extension() || is_folder(output);
  if (plain && !is_standard_stream(output)) return true;
  if (batch && (photo_format_by_name(output) || has_video_name(output))) {
    throw InputError(fmt::format(
        "cannot write {}: with a folder or several inputs, each output is a folder", output));
  }
  return batch;
}

/// Where the name does not tell, as with a pipe or a GIF, the outputs do.
bool is_video(const fs::path& input, const SaliencyOutputs& outputs) {
  if (has_video_name(input)) return true;
  if (photo_format_by_name(input) || photo_format_by_content(input)) return false;
  return std::ranges::any_of(kEachOutput, [&](auto output) {
    return has_video_name(outputs.*output) || NumberPattern::parse(outputs.*output);
  });
}

fs::path find_prior(const PhotoFolder& priors, const std::string& folder, const fs::path& input,
                    const std::string& result_stem) {
  for (const std::string& stem : {result_stem, input.stem().string()}) {
    if (const std::optional<fs::path> prior = priors.find(stem)) return *prior;
  }
  throw InputError(fmt::format("{} has no prior in {}", input.string(), folder));
}

}  // namespace

Plan make_plan(const SaliencyFiles& files, SaliencyReport& report) {
  if (files.inputs.empty()) throw InputError("there is no input");
  Plan plan{.batch = files.inputs.size() > 1 || is_folder(files.inputs.front())};
  const std::vector<fs::path> inputs = list_inputs(files.inputs, report);
  const std::vector<std::string> stems = result_stems(inputs);
  plan.inputs = inputs;

  std::optional<PhotoFolder> priors;
  if (is_folder(files.prior)) {
    priors.emplace(files.prior);
    plan.inputs.insert(plan.inputs.end(), priors->photos().begin(), priors->photos().end());
  } else if (!files.prior.empty()) {
    plan.common_prior = plan.inputs.emplace_back(files.prior);
  }

  std::vector<std::string SaliencyOutputs::*> in_folders;
  for (const auto output : kEachOutput) {
    if (!names_folder(files.outputs.*output, plan.batch)) continue;
    in_folders.push_back(output);
    plan.folders.emplace_back(files.outputs.*output);
  }

  for (std::size_t i = 0; i < inputs.size(); ++i) {
    Task task{inputs[i], is_video(inputs[i], files.outputs), files.outputs};
    const std::string name = stems[i] + (task.video ? ".mkv" : ".png");
    for (const auto output : in_folders)
      task.outputs.*output = fs::path(task.outputs.*output) / name;
    if (!in_folders.empty() && stems[i] != task.input.stem()) {
      report.warnings.push_back(
          fmt::format("{} shares its stem with another input, so its results are named {}",
                      task.input.string(), name));
    }
    try {
      if (priors) task.prior = find_prior(*priors, files.prior, task.input, stems[i]);
      plan.tasks.push_back(std::move(task));
    } catch (const InputError& error) {
      if (!plan.batch) throw;
      report.failures.emplace_back(error.what());
    }
  }
  return plan;
}

}  // namespace smalti
