#include "methods/synthesis/options.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/option_types.h"
#include "methods/synthesis/job.h"
#include "smalti/error.h"

namespace smalti {
namespace {

constexpr int kUsualSearch = 9;
constexpr int kUsualPatch = 3;

std::optional<Window> parse_window(std::string_view text, int largest) {
  std::vector<int> sizes;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t stop = std::min(text.find('x', start), text.size());
    const std::optional<int> size = parse_integer(text.substr(start, stop - start));
    if (!size || *size < 1 || *size > largest || *size % 2 == 0) return std::nullopt;
    sizes.push_back(*size);
    start = stop + 1;
  }
  if (sizes.size() == 1) return Window(sizes[0]);
  if (sizes.size() == 3) return Window(sizes[0], sizes[1], sizes[2]);
  return std::nullopt;
}

Option window_option(const std::string& name, std::string help, std::optional<Window>& field,
                     int largest) {
  return {name, "N|XxYxZ", std::move(help),
          [&field] { return field ? synthesis::window_text(*field) : ""; },
          [&field, name, largest](std::string_view text) {
            const std::optional<Window> window = parse_window(text, largest);
            if (!window) {
              reject_option(name, fmt::format("odd, from 1 to {} (one size, or three)", largest),
                            text);
            }
            field = *window;
          }};
}

Extent fit_window(const Window& window, const Point& spacing, int least_radius) {
  if (!window.follows_spacing) return window.size;
  const int radius = window.size[0] / 2;
  const double finest = *std::min_element(spacing.begin(), spacing.end());
  Extent size;
  for (int i = 0; i < 3; ++i) {
    // Halves round up, even where the last bit of a spacing puts them just short.
    const int scaled = static_cast<int>(radius * finest / spacing[i] + 0.51);
    size[i] = 2 * std::max(scaled, std::min(radius, least_radius)) + 1;
  }
  return size;
}

}  // namespace

OptionTable option_table(SynthesisOptions& options) {
  return {
      preset_option(options.preset),
      synthesis::kind_option("What the atlas outputs are; labels are voted on, the others averaged",
                             options.kind),
      window_option(
          "search",
          fmt::format("The search window, odd and usually {}; one size shrinks across thick slices",
                      kUsualSearch),
          options.search, synthesis::kLargestSearch),
      window_option("patch", fmt::format("The patch, likewise; usually {}", kUsualPatch),
                    options.patch, synthesis::kLargestPatch),
      number_option("sigma",
                    "The paper preset's noise level, in the target's units; estimated if not given",
                    options.sigma, 1e-9, 1e12),
      number_option("beta", "Larger values give poorer matches more weight", options.beta, 1e-6,
                    1e6),
  };
}

namespace synthesis {

Option kind_option(std::string help, std::optional<OutputKind>& field) {
  return choice_option<OutputKind>(
      "kind", std::move(help), field,
      {{"ct", OutputKind::kCt}, {"mr", OutputKind::kMr}, {"labels", OutputKind::kLabels}});
}

std::string kind_name(std::optional<OutputKind> kind) { return kind_option("", kind).get(); }

std::string window_text(const Window& window) {
  return window.follows_spacing ? fmt::to_string(window.size[0])
                                : fmt::to_string(fmt::join(window.size, "x"));
}

void check_options(const SynthesisOptions& options) {
  SynthesisOptions checked = options;
  validate(option_table(checked));
  if (options.preset == Preset::kPaper) return;
  if (options.sigma) {
    throw InputError("sigma belongs to the paper preset; the default needs no noise level");
  }
  // The best match weighs exp(-4 / beta), which must leave room below it in a float.
  if (options.beta < 0.1) throw InputError("beta must be at least 0.1 with the default preset");
}

void check_several_contrasts(const SynthesisOptions& options, const Context& context) {
  if (options.preset == Preset::kPaper) throw InputError("the paper preset matches one contrast");
  require_processor("several contrasts", context);
}

Extent patch_size(const std::optional<Window>& patch, const Point& spacing) {
  return fit_window(patch.value_or(kUsualPatch), spacing, 0);
}

Extent search_size(const std::optional<Window>& search, const Point& spacing) {
  return fit_window(search.value_or(kUsualSearch), spacing, 1);
}

}  // namespace synthesis
}  // namespace smalti
