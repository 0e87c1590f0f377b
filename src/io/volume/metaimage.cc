// A MetaImage header is lines of "Key = value", ending with ElementDataFile. ITK's MetaIO is not
// used: it prints its errors, accepts truncated compressed data and reads a spacing of 1,5 as 1.
#include <fmt/format.h>

#include <cctype>
#include <fstream>
#include <initializer_list>
#include <map>
#include <sstream>
#include <vector>

#include "io/volume/formats.h"
#include "io/volume/text.h"
#include "smalti/error.h"

namespace smalti {
namespace {

class Fields {
 public:
  using Synonyms = std::initializer_list<std::string_view>;

  explicit Fields(const std::filesystem::path& path) {
    std::ifstream file(path, std::ios::binary);
    std::vector<char> buffer(1 << 16);
    for (int number = 1; !values_.contains("elementdatafile"); ++number) {
      if (!file.getline(buffer.data(), static_cast<std::streamsize>(buffer.size()))) {
        throw InputError("it is truncated or not a MetaImage file: it has no ElementDataFile");
      }
      end_ += file.gcount();
      const std::string line = trimmed(buffer.data());
      if (line.empty() || line.starts_with('#') || line.starts_with("//")) continue;
      const std::size_t equals = line.find_first_of("=:");
      if (equals == std::string::npos) {
        throw InputError(fmt::format("line {} is not MetaImage's 'Key = value'", number));
      }
      values_[lower_case(trimmed(line.substr(0, equals)))] = trimmed(line.substr(equals + 1));
    }
  }

  /// The position in the file just after the header.
  std::uint64_t end() const { return end_; }

  /// Empty if the key is absent.
  std::string text(std::string_view key) const {
    const auto found = values_.find(lower_case(key));
    return found == values_.end() ? "" : found->second;
  }

  std::string required(std::string_view key) const {
    if (text(key).empty()) throw InputError(fmt::format("its header gives no {}", key));
    return text(key);
  }

  bool flag(Synonyms keys, bool otherwise) const {
    for (const std::string_view key : keys) {
      const std::string value = lower_case(text(key));
      if (value == "true" || value == "t" || value == "1") return true;
      if (value == "false" || value == "f" || value == "0") return false;
      if (!value.empty()) reject(key, "True or False");
    }
    return otherwise;
  }

  /// As many numbers as there are in `otherwise`.
  template <class T>
  std::vector<T> numbers(Synonyms keys, std::vector<T> otherwise) const {
    for (const std::string_view key : keys) {
      if (text(key).empty()) continue;
      std::istringstream stream(text(key));
      stream.imbue(std::locale::classic());
      for (T& number : otherwise) stream >> number;
      if (stream.fail() || !stream.eof()) {
        reject(key,
               fmt::format("{} {}, separated by spaces", otherwise.size(),
                           std::is_integral_v<T> ? "whole number(s)" : "number(s) such as 1.5"));
      }
      break;
    }
    return otherwise;
  }

  template <class T>
  T number(std::string_view key, T otherwise) const {
    return numbers<T>({key}, {otherwise})[0];
  }

  [[noreturn]] void reject(std::string_view key, std::string_view expected) const {
    throw InputError(fmt::format("{} must be {}, not '{}'", key, expected, text(key)));
  }

 private:
  std::map<std::string, std::string> values_;
  std::uint64_t end_ = 0;
};

// As in ITK, the world is LPS whatever AnatomicalOrientation says.
Grid grid_of(const Fields& fields) {
  const int n = fields.number("NDims", 0);
  if (n < 1 || n > 10) fields.reject("NDims", "from 1 to 10");
  fields.required("DimSize");
  Grid grid;
  grid.size = checked_extent(fields.numbers({"DimSize"}, std::vector<std::int64_t>(n)));

  std::vector<double> identity(n * n);
  for (int i = 0; i < n; ++i) identity[i * n + i] = 1;
  const auto axes = fields.numbers({"TransformMatrix", "Rotation", "Orientation"}, identity);
  const auto step = fields.numbers({"ElementSpacing", "ElementSize"}, std::vector<double>(n, 1));
  const auto origin = fields.numbers({"Origin", "Offset", "Position"}, std::vector<double>(n));
  for (int i = 0; i < std::min(n, 3); ++i) {
    for (int j = 0; j < std::min(n, 3); ++j) grid.to_world.rows[i][j] = axes[j * n + i] * step[j];
    grid.to_world.rows[i][3] = origin[i];
  }
  const double mm = millimetres_in(fields.text("DistanceUnits"));
  grid.to_world = kFlipLps * scaling(mm, mm, mm) * grid.to_world;
  return grid;
}

Scalar scalar_of(const Fields& fields) {
  require_one_component(fields.number("ElementNumberOfChannels", 1));
  const std::string type = fields.required("ElementType");
  // MetaImage's long has 32 bits on every system.
  if (type == "MET_LONG") return Scalar::kI32;
  if (type == "MET_ULONG") return Scalar::kU32;
  return find_scalar<std::string_view>(&ScalarType::metaimage, type, type);
}

}  // namespace

Layout read_metaimage_header(const std::filesystem::path& path) {
  const Fields fields(path);
  Layout layout;
  layout.text_header = true;
  layout.grid = grid_of(fields);
  layout.scalar = scalar_of(fields);
  layout.big_endian = fields.flag({"BinaryDataByteOrderMSB", "ElementByteOrderMSB"}, false);
  if (fields.flag({"CompressedData"}, false)) layout.encoding = Encoding::kCompressed;
  if (!fields.flag({"BinaryData"}, true)) layout.encoding = Encoding::kText;

  const std::string name = fields.required("ElementDataFile");
  if (name == "LIST" || name.starts_with("LIST ") ||
      (name.find('%') != std::string::npos &&
       std::isdigit(static_cast<unsigned char>(name.back())) != 0)) {
    throw InputError("its voxels are spread over several files, which is not supported");
  }
  const bool local = lower_case(name) == "local";
  layout.file = local ? path : path.parent_path() / name;
  layout.offset = local ? fields.end() : 0;

  const auto header_size = fields.number<std::int64_t>("HeaderSize", 0);
  if (header_size > 0) {
    layout.offset = header_size;
  } else if (header_size == -1 && layout.encoding == Encoding::kRaw) {
    // The voxels are the end of the file.
    const std::uint64_t size = data_file_size(layout.file);
    layout.offset = std::max(layout.offset, size - std::min(size, layout.bytes()));
  } else if (header_size < -1) {
    fields.reject("HeaderSize", "-1 or more");
  }
  return layout;
}

std::string metaimage_header(const Grid& grid, Scalar scalar) {
  const auto m = (kFlipLps * grid.to_world).rows;
  const Point step = grid.spacing();
  std::vector<double> axes;
  for (int j = 0; j < 3; ++j) {
    for (int i = 0; i < 3; ++i) axes.push_back(m[i][j] / step[j]);
  }
  return fmt::format(
      "ObjectType = Image\n"
      "NDims = 3\n"
      "BinaryData = True\n"
      "BinaryDataByteOrderMSB = False\n"
      "CompressedData = False\n"
      "TransformMatrix = {}\n"
      "Offset = {} {} {}\n"
      "ElementSpacing = {}\n"
      "DimSize = {}\n"
      "ElementType = {}\n"
      "ElementDataFile = LOCAL\n",
      fmt::join(axes, " "), m[0][3], m[1][3], m[2][3], fmt::join(step, " "),
      fmt::join(grid.size, " "), type_of(scalar).metaimage);
}

}  // namespace smalti
