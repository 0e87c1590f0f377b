#include <fmt/format.h>

#include "core/execution.h"
#include "smalti/error.h"
#include "smalti/photo_file.h"
#include "workflows/saliency/task.h"

namespace smalti {
namespace {

namespace fs = std::filesystem;

constexpr double kCutOutBytes = 8;  // A pixel, as it is and compressed.

/// Whether the crop's file can have the photo's own samples, rather than 8-bit sRGB.
bool crop_keeps_samples(const fs::path& crop, const PhotoShape& photo) {
  const std::optional<PhotoFormat> format = photo_format_by_name(crop);
  if (photo.type == SampleType::kFloat) {
    return format == PhotoFormat::kTiff || format == PhotoFormat::kPfm;
  }
  if (photo.type == SampleType::kUint16) {
    return format == PhotoFormat::kTiff || format == PhotoFormat::kPng;
  }
  // WebP has no grey, and so no use for a grey profile.
  return format && (format != PhotoFormat::kWebp || photo.channels >= 3);
}

void check_outputs(const SaliencyOutputs& outputs, const PhotoShape& photo, bool keep_samples) {
  const auto check = [](const std::string& path, const PhotoShape& shape) {
    if (!path.empty()) check_photo_output(path, shape);
  };
  check(outputs.map, {photo.width, photo.height, 1});
  check(outputs.mask, {photo.width, photo.height, 1});
  check(outputs.cutout, {photo.width, photo.height, 4});
  check(outputs.crop, {1, 1, photo.channels, keep_samples ? photo.type : SampleType::kUint8});
}

/// A photo as it is displayed and, for a crop that loses nothing, as it is stored.
class Photo {
 public:
  Photo(const fs::path& path, bool keep_samples)
      : stored_(keep_samples ? read_samples(path) : StoredImage{read_picture(path)}) {
    if (std::holds_alternative<Picture>(stored_.samples) && stored_.profile.empty()) return;
    try {
      converted_ = to_picture(stored_);
    } catch (const InputError& error) {
      throw InputError(fmt::format("cannot read {}: {}", path.string(), error.what()));
    }
  }

  PictureView picture() const {
    return converted_.empty() ? std::get<Picture>(stored_.samples) : converted_;
  }

  void write_part(const fs::path& path, const Rectangle& part) const {
    std::visit([&](const auto& all) { write_photo(path, all.view().crop(part), stored_.profile); },
               stored_.samples);
  }

 private:
  StoredImage stored_;
  Picture converted_;
};

}  // namespace

Done run_photo_task(const Task& task, const Job& job, MemoryGate& gate, const Context& context) {
  const SaliencyOutputs& wanted = task.outputs;
  const PhotoShape shape = read_photo_shape(task.input);
  const bool keep_samples = crop_keeps_samples(wanted.crop, shape);
  check_outputs(wanted, shape, keep_samples);
  const double cut_out_bytes = wanted.cutout.empty() ? 0 : kCutOutBytes;
  const auto memory =
      gate.enter(working_memory(shape) + cut_out_bytes * shape.width * shape.height);
  throw_if_cancelled(context);

  const Image<std::uint8_t> prior = read_prior(task.prior);
  const Photo photo(task.input, keep_samples);
  const PictureView picture = photo.picture();
  const SaliencyResult result = saliency(
      {picture, prior.empty() ? job.prior : prior, job.files.energy}, job.options, context);
  const SaliencyFinding finding = finding_of(result, job.files);

  Done done{{task.input, wanted, picture.width, picture.height, std::nullopt, {finding}}};
  const auto stage = [&](const fs::path& output) {
    throw_if_cancelled(context);
    return job.outputs.stage(done.staged.emplace_back(output));
  };
  if (!wanted.map.empty()) write_photo(stage(wanted.map), result.map);
  if (!wanted.mask.empty()) write_photo(stage(wanted.mask), object_mask(result));
  if (!wanted.cutout.empty()) write_photo(stage(wanted.cutout), cut_out(picture, result, context));
  if (wanted.crop.empty()) return done;

  if (!finding.crop) {
    done.item.written.crop.clear();
    done.warnings.push_back(
        fmt::format("{} shows no object, so {} was not written", task.input.string(), wanted.crop));
  } else {
    photo.write_part(stage(wanted.crop), *finding.crop);
  }
  return done;
}

}  // namespace smalti
