#include "methods/nuclei/lighting.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "smalti/error.h"

namespace smalti::nuclei {
namespace {

constexpr int kSampledRows = 32;
/// Bright things that are shorter than this on average, in micrometres, are not a field of glass.
constexpr double kLongestSpot = 40;
/// A white() between the first two is raised to the third, which is usual. Well-exposed tissue
/// reaches 225 even without glass.
constexpr int kDimmestWhite = 80;
constexpr int kLeastGoodWhite = 210;
constexpr double kUsualWhite = 248;
/// Below this, a pixel may be a black surround.
constexpr int kLit = 40;

}  // namespace

Lighting::Lighting(PictureView picture) { add(picture, picture.height / kSampledRows + 1); }

void Lighting::add(PictureView pixels, int step) {
  static constexpr std::array<std::uint8_t, 3> kGlass = {255, 255, 255};
  const int next = pixels.channels < 3 ? 0 : 1;
  const bool has_alpha = pixels.channels % 2 == 0;
  for (int y = 0; y < pixels.height; y += step) {
    std::vector<std::uint8_t>& row = rows_.emplace_back(pixels.width);
    for (int x = 0; x < pixels.width; ++x) {
      const std::uint8_t* samples = &pixels(x, y);
      if (has_alpha && samples[pixels.channels - 1] == 0) samples = kGlass.data();
      const int red = samples[0];
      const int green = samples[next];
      const int blue = samples[next + next];
      const int least = std::min(red, std::min(green, blue));
      const int most = std::max(red, std::max(green, blue));
      const int middle = red + green + blue - least - most;
      const bool has_colour = most - least > 12;
      dark_ += static_cast<int>(most < 70);
      dim_ += static_cast<int>(most < 70 || least < 30);
      lit_ += static_cast<int>(most >= kLit || has_colour);
      coloured_ += static_cast<int>(has_colour);
      brightfield_ += static_cast<int>(least >= 180 || (least >= 50 && most >= 120 && has_colour));
      glowing_ += static_cast<int>(most > 3 * middle && most >= 160 && most > red);
      ++levels_[most];
      ++whites_[std::min({5 * least, 5 * most / 2, 255})];
      row[x] = static_cast<std::uint8_t>(most);
    }
    pixels_ += pixels.width;
  }
}

int Lighting::percentile(int percent) const {
  int level = 0;
  for (std::int64_t seen = levels_[0]; 100 * seen < percent * pixels_;) seen += levels_[++level];
  return level;
}

/// The level that the brightest thousandth of what is lit reaches.
int Lighting::white() const {
  constexpr int kBurnt = 250;
  const std::int64_t lit = std::reduce(levels_.begin() + kLit, levels_.begin() + kBurnt);
  const std::int64_t burnt = std::reduce(levels_.begin() + kBurnt, levels_.end());
  // A little that is pure white may be a scale bar or a label. More is glass.
  if (20 * burnt >= lit) return 255;
  int level = kBurnt - 1;
  for (std::int64_t seen = levels_[level]; 1000 * seen < lit;) seen += levels_[--level];
  return level;
}

bool Lighting::is_bright() const { return percentile(75) >= kLeastGoodWhite; }

double Lighting::gain() const {
  const int level = white();
  if (level < kDimmestWhite || level >= kLeastGoodWhite) return 1;
  const std::int64_t brightfield = std::reduce(whites_.begin() + level, whites_.end());
  return 3 * brightfield >= lit_ ? kUsualWhite / level : 1;
}

/// Stain makes things darker than their field, and fluorescence only brighter.
bool Lighting::has_spots_on_a_flat_field(double pixel) const {
  const int field = percentile(50);
  if (percentile(1) < field - 30) return false;
  const auto stands_out = [field](int level) { return level >= field + 30; };
  double bright = 0;  // In micrometres, as is `reach`.
  double reach = 0;
  double spots = 0;
  for (const std::vector<std::uint8_t>& row : rows_) {
    const auto first = std::ranges::find_if(row, stands_out);
    if (first == row.end()) continue;
    const auto last = std::find_if(row.rbegin(), row.rend(), stands_out).base();
    reach += static_cast<double>(last - first) * pixel + kLongestSpot;
    bright += static_cast<double>(std::count_if(first, last, stands_out)) * pixel;
    bool after_field = false;
    for (const int level : row) {
      if (after_field && level >= field + 70) ++spots;
      after_field = level < field + (after_field ? 70 : 15);
    }
  }
  // The field lies between the spots, which a surround does not.
  return bright < kLongestSpot * spots && 2 * bright < reach;
}

/// However dim brightfield is, its rows seldom fall to a fifth of its white.
bool Lighting::has_a_lit_field(double pixel) const {
  const int least = white() / 5;
  double lit = 0;
  double runs = 0;
  for (const std::vector<std::uint8_t>& row : rows_) {
    for (std::size_t x = 0; x < row.size(); ++x) {
      if (row[x] < least) continue;
      lit += pixel;
      if (x == 0 || row[x - 1] < least) ++runs;
    }
  }
  return lit >= kLongestSpot * runs;
}

bool Lighting::is_fluorescent(double pixel) const {
  if (is_grey() && has_spots_on_a_flat_field(pixel)) return true;
  const bool dark_field = 2 * dim_ >= pixels_ && 10 * dark_ >= pixels_;
  // What glows all over is solid ink.
  const bool glows = 100 * glowing_ >= pixels_ && 10 * glowing_ < 9 * pixels_;
  // Without colour, a stain with light through it shows by its level alone.
  const std::int64_t brightfield =
      is_grey() ? std::reduce(levels_.begin() + 120, levels_.end()) : brightfield_;
  if (10 * brightfield >= lit_ || !(dark_field || glows)) return false;
  return gain() == 1 || !has_a_lit_field(pixel);
}

void Lighting::require_brightfield(std::string_view name, double pixel) const {
  if (!is_fluorescent(pixel)) return;
  throw InputError(std::string(name) +
                   " shows light on a dark field, as fluorescence does, or is far underexposed; "
                   "nuclei are found in brightfield pictures only");
}

bool Lighting::has_contrast() const { return percentile(99) - percentile(1) >= 20; }

std::vector<std::string> Lighting::warnings(std::int64_t nuclei, double applied_gain) const {
  std::vector<std::string> doubts;
  // A sample of bare glass has no colour either.
  if (is_grey() && 20 * (pixels_ - brightfield_ - dark_) > lit_) {
    doubts.emplace_back(
        "the picture is grey, and nuclei are told by their colour; counts, sizes and densities of "
        "haematoxylin are unreliable");
  } else if (applied_gain != 1) {
    doubts.push_back(fmt::format(
        "the picture is underexposed, with a white of {:.0f} in 255, and was brightened",
        kUsualWhite / applied_gain));
  }
  if (nuclei == 0) {
    doubts.emplace_back(
        "tissue was searched and no nucleus was found; check the pixel size, the exposure, and "
        "that the stain has haematoxylin");
  }
  return doubts;
}

}  // namespace smalti::nuclei
