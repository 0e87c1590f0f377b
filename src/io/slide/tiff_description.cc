#include "io/slide/tiff_description.h"

#include <expat.h>

#include <algorithm>
#include <charconv>
#include <memory>
#include <utility>

namespace smalti::slide {
namespace {

std::optional<double> micrometres_in(std::string_view unit) {
  // The micro sign, the Greek letter, and the ways of doing without.
  for (const std::string_view name :
       {"\u00b5m", "\u03bcm", "um", "micron", "microns", "\\u00B5m"}) {
    if (unit == name) return 1;
  }
  constexpr std::pair<std::string_view, double> kOthers[] = {
      {"pm", 1e-6}, {"nm", 1e-3}, {"mm", 1e3}, {"cm", 1e4}, {"m", 1e6}};
  for (const auto& [name, size] : kOthers) {
    if (unit == name) return size;
  }
  return std::nullopt;
}

/// What follows the key, up to the end of its line.
std::string_view value_of(std::string_view text, std::string_view key) {
  const std::size_t at = text.find(key);
  if (at == text.npos) return {};
  text.remove_prefix(at + key.size());
  return text.substr(0, text.find_first_of("\r\n"));
}

OmeImage read_pixels_element(const XML_Char** attributes) {
  const auto attribute = [&](std::string_view name, std::string_view otherwise = {}) {
    for (const XML_Char** pair = attributes; *pair != nullptr; pair += 2) {
      if (name == pair[0]) return std::string_view(pair[1]);
    }
    return otherwise;
  };
  const auto count = [&](std::string_view name) {
    const double value = leading_number(attribute(name)).value_or(0);
    return value >= 0 && value < 1e9 ? static_cast<int>(value) : 0;
  };
  const auto length = [&](const std::string& name) -> std::optional<double> {
    const std::optional<double> value = leading_number(attribute(name));
    const std::optional<double> unit = micrometres_in(attribute(name + "Unit", "um"));
    return value && unit ? std::optional(*value * *unit) : std::nullopt;
  };
  OmeImage image{count("SizeX"), count("SizeY"), count("SizeC")};
  if (const std::optional<double> x = length("PhysicalSizeX")) {
    image.pixel_size = {*x, length("PhysicalSizeY").value_or(*x)};
  }
  return image;
}

/// As Bio-Formats names them: "label image", "slide.vsi macro image", "overview".
bool has_name_of_aside(const XML_Char** attributes) {
  for (const XML_Char** pair = attributes; *pair != nullptr; pair += 2) {
    if (std::string_view(pair[0]) != "Name") continue;
    const std::string_view name = pair[1];
    for (const std::string kind : {"label", "macro", "overview", "thumbnail"}) {
      if (name == kind || name.ends_with(kind + " image")) return true;
    }
  }
  return false;
}

struct OmeReader {
  void start(std::string_view element, const XML_Char** attributes) {
    element.remove_prefix(element.find(':') + 1);
    if (element == "Image") aside = has_name_of_aside(attributes);
    if (element == "Pixels") images.emplace_back(read_pixels_element(attributes)).aside = aside;
  }

  std::vector<OmeImage> images;
  bool aside = false;
};

}  // namespace

std::optional<double> leading_number(std::string_view text) {
  std::string number(text.substr(std::min(text.find_first_not_of(" +"), text.size()), 40));
  std::ranges::replace(number, ',', '.');
  double value = 0;
  const auto result = std::from_chars(number.data(), number.data() + number.size(), value);
  return result.ec == std::errc() ? std::optional(value) : std::nullopt;
}

std::optional<PixelSize> aperio_pixel_size(std::string_view description) {
  for (const std::string_view key : {"|MPP =", "|MPP="}) {
    if (const auto size = leading_number(value_of(description, key)))
      return PixelSize{*size, *size};
  }
  return std::nullopt;
}

std::optional<double> imagej_unit(std::string_view description) {
  if (!description.starts_with("ImageJ=")) return std::nullopt;
  return micrometres_in(value_of(description, "\nunit="));
}

std::vector<OmeImage> ome_images(const std::string& description) {
  if (description.find("OME") == std::string::npos) return {};
  OmeReader reader;
  const std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser(
      XML_ParserCreate(nullptr), XML_ParserFree);
  if (!parser) throw std::bad_alloc();
  XML_SetUserData(parser.get(), &reader);
  XML_SetStartElementHandler(parser.get(),
                             [](void* found, const XML_Char* element, const XML_Char** attributes) {
                               static_cast<OmeReader*>(found)->start(element, attributes);
                             });
  // What comes before a fault in the XML still counts.
  XML_Parse(parser.get(), description.data(), static_cast<int>(description.size()), XML_TRUE);
  return std::move(reader.images);
}

}  // namespace smalti::slide
