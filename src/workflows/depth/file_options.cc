#include "workflows/depth/file_options.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>

#include "core/file_option.h"
#include "core/option_types.h"

namespace smalti {
namespace filter_files {

std::pair<int, int> parse_size(std::string_view name, std::string_view text) {
  const std::size_t cross = std::min(text.find_first_of("xX"), text.size());
  const int width = parse_integer(text.substr(0, cross)).value_or(0);
  const int height = parse_integer(text.substr(std::min(cross + 1, text.size()))).value_or(0);
  if (width < 1 || height < 1) reject_option(name, "a size such as 1920x1080", text);
  return {width, height};
}

Fraction parse_rate(std::string_view text) {
  constexpr double kSlowest = 0.001;
  constexpr double kFastest = 1000;
  if (const std::size_t slash = text.find('/'); slash != text.npos) {
    const Fraction rate{parse_integer(text.substr(0, slash)).value_or(0),
                        parse_integer(text.substr(slash + 1)).value_or(0)};
    if (rate.denominator > 0 && rate.value() >= kSlowest && rate.value() <= kFastest) return rate;
    reject_option("fps", "a rate such as 30, 29.97 or 30000/1001", text);
  }
  double rate = 0;
  number_option("fps", "", rate, kSlowest, kFastest).set(text);
  const auto thousandths = static_cast<int>(std::lround(1000 * rate));
  const int divisor = std::gcd(thousandths, 1000);
  return {thousandths / divisor, 1000 / divisor};
}

InputHints inherit(InputHints guide, const InputHints& input) {
  if (guide.size.empty()) guide.size = input.size;
  if (!guide.raw_bits) guide.raw_bits = input.raw_bits;
  return guide;
}

}  // namespace filter_files

namespace {

/// `check` throws InputError for a text that is not valid.
template <class Check>
Option checked(Option option, const Check& check) {
  option.set = [set = option.set, check](std::string_view text) {
    check(text);
    set(text);
  };
  return option;
}

void add_hints(OptionTable& table, const std::string& prefix, const std::string& whose,
               InputHints& hints) {
  const std::string size = prefix + "size";
  const std::string usual = prefix.empty() ? "" : ", if it differs";
  table.push_back(checked(
      text_option(size, "WxH", "The size of " + whose + " in raw YUV 4:2:0" + usual, hints.size),
      [size](std::string_view text) { filter_files::parse_size(size, text); }));
  table.push_back(integer_option(
      prefix + "raw-bits",
      "The bits a sample of " + whose + " in raw YUV" + (prefix.empty() ? "; usually 8" : usual),
      hints.raw_bits, 8, 16));
  table.push_back(integer_option(prefix + "stream", "Which video stream is " + whose + ", from 0",
                                 hints.stream, 0, 1000));
}

}  // namespace

OptionTable option_table(FilterFiles& files) {
  OptionTable table{
      output_option("output", "OUT",
                    "A still, a sequence such as out_%04d.png, a folder, a lossless video such as "
                    "out.mkv, or - for Y4M on stdout",
                    files.output),
      flag_option("force", "Replace outputs that exist", files.force),
      input_option("guide", "GUIDE", "The picture or video whose edges are kept", files.guide)};
  add_hints(table, "", "the input", files.input_hints);
  add_hints(table, "guide-", "the guide", files.guide_hints);
  table.push_back(checked(
      text_option("fps", "RATE", "Frames a second of raw YUV, sequences and folders", files.fps),
      filter_files::parse_rate));
  return table;
}

OptionTable option_table(DepthFiles& files) {
  OptionTable table = option_table(static_cast<FilterFiles&>(files));
  table.push_back(choice_option<Packing>(
      "packed", "There is no separate guide: each frame has these halves, left and right",
      files.packed,
      {{"colour-depth", Packing::kColourDepth}, {"depth-colour", Packing::kDepthColour}}));
  return table;
}

OptionTable option_table(DepthScoreFiles& files) {
  OptionTable table{
      input_option("mask", "MASK", "Score only where this picture or video is bright", files.mask),
      input_option("guide", "COLOUR",
                   "Also score a view that is rendered from this picture or video", files.guide)};
  add_hints(table, "", "the depth", files.hints);
  add_hints(table, "guide-", "the guide", files.guide_hints);
  return table;
}

}  // namespace smalti
