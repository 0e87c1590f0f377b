#include "methods/nuclei/detector.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "methods/nuclei/gpu/search.h"
#include "methods/nuclei/model.h"
#include "methods/nuclei/resampler.h"
#include "methods/nuclei/stain.h"

namespace smalti::nuclei {
namespace {

/// It changes whenever the resampling, the measure of the stain or Candidate does.
constexpr int kVersion = 2;
/// With fewer pixels than this to a birth, RowSums save time.
constexpr int kPixelsPerBirth = 64;

NucleiOptions checked(NucleiOptions options) {
  validate(option_table(options));
  return options;
}

/// The last place for a centre that lies on the slide.
std::int32_t last_place(int full_length, double scale) {
  return static_cast<std::int32_t>(std::ceil(full_length / scale * kSubpixels)) - 1;
}

}  // namespace

Detector::Detector(const Frame& frame, const NucleiOptions& options, const Context& context)
    : frame_(frame),
      options_(checked(options)),
      grid_(frame, options.tile_size.value_or(kDefaultTileSize)),
      device_(context.device) {
  std::shared_ptr<Gpu> gpu;
  if (context.device != "cpu") {
    gpu =
        std::make_shared<Gpu>(context, std::min(grid_.side(), std::max(frame.width, frame.height)));
    device_ = gpu->lease.device.label();
  }
  model_ = (options.preset == Preset::kPaper ? published_model : learned_model)(options, gpu);
  options_.min_score = model_->settings().min_score;
  options_.overlap = model_->settings().overlap;
  options_.iterations = model_->settings().iterations;
  options_.tile_size = grid_.side();
}

void Detector::set_gain(double gain) { gain_ = static_cast<int>(std::lround(gain * kUnitGain)); }

Detector Detector::with_tile_size(int side) const {
  Detector copy = *this;
  copy.grid_ = TileGrid(frame_, side);
  copy.options_.tile_size = copy.grid_.side();
  return copy;
}

std::string Detector::fingerprint() const {
  const Settings& settings = model_->settings();
  return fmt::format(
      "candidates {}; {}; {} x {} pixels of {} x {} um; tile-size {}; min-score {}; overlap {}; "
      "iterations {}; seed {}; gain {}",
      kVersion, model_->traits().name, frame_.full_width, frame_.full_height, frame_.full_pixel.x,
      frame_.full_pixel.y, grid_.side(), settings.min_score, settings.overlap, settings.iterations,
      settings.seed, gain_);
}

Rectangle Detector::window(std::size_t tile) const {
  const Rectangle core = grid_.tile(tile);
  const int margin = model_->traits().margin;
  const int alignment = model_->traits().alignment;
  return {core.x - margin, core.y - margin, round_up(core.width, alignment) + 2 * margin,
          round_up(core.height, alignment) + 2 * margin};
}

Rectangle Detector::source(std::size_t tile, const Level& level) const {
  return source_of(frame_, level, window(tile));
}

std::vector<Candidate> Detector::candidates(std::size_t tile, const Level& level,
                                            PictureView pixels) const {
  const Rectangle place = window(tile);
  Picture rgb = resample(frame_, level, place, model_->traits().surround, pixels);
  if (const int gain = gain_; gain != kUnitGain) {
    for (std::uint8_t& sample : rgb.samples()) {
      sample = std::min((sample * gain + kUnitGain / 2) / kUnitGain, 255);
    }
  }
  const std::int32_t last_x = last_place(frame_.full_width, frame_.scale_x);
  const std::int32_t last_y = last_place(frame_.full_height, frame_.scale_y);
  std::vector<Candidate> candidates;
  const std::vector<Candidate> births = model_->births(rgb, place);
  candidates.reserve(births.size());
  std::optional<RowSums> rows;
  if (std::ssize(births) * kPixelsPerBirth > std::int64_t{place.width} * place.height)
    rows.emplace(rgb);
  for (Candidate birth : births) {
    const std::optional<std::int16_t> haematoxylin =
        measure_stain(birth, rgb, rows ? &*rows : nullptr);
    if (!haematoxylin) continue;
    birth.haematoxylin = *haematoxylin;
    birth.x = std::clamp(birth.x + place.x * kSubpixels, 0, last_x);
    birth.y = std::clamp(birth.y + place.y * kSubpixels, 0, last_y);
    candidates.push_back(birth);
  }
  return candidates;
}

}  // namespace smalti::nuclei
