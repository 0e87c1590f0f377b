#include "io/nuclei/csv_reader.h"

#include <fmt/format.h>

#include "io/csv_table.h"
#include "io/nuclei/fields.h"

namespace smalti {

using Size = CsvTable::Size;

std::vector<Nucleus> read_ellipses_csv(const std::filesystem::path& path) {
  std::vector<std::string> names(kEllipseFields);
  for (std::size_t i = 0; i < kEllipseFields; ++i) names[i] = kNucleusFields[i].name;
  std::vector<Nucleus> nuclei;
  for (CsvTable table(path, names); table.next();) {
    Nucleus& nucleus = nuclei.emplace_back();
    for (std::size_t i = 0; i < kEllipseFields; ++i) {
      const auto member = kNucleusFields[i].member;
      const bool is_place = member == &Nucleus::x || member == &Nucleus::y;
      nucleus.*member = table.number(i, is_place ? Size::kAny : Size::kUnderThousand);
    }
    if (!is_valid(nucleus)) table.fail("it is not an ellipse");
  }
  return nuclei;
}

std::map<std::string, double> read_pixel_sizes_csv(const std::filesystem::path& path) {
  std::map<std::string, double> sizes;
  for (CsvTable table(path, {"name", "mpp"}); table.next();) {
    const double mpp = table.number(1, Size::kUnderThousand);
    if (mpp < kFinestPixel || mpp > kCoarsestPixel) {
      table.fail(fmt::format("mpp is {}, not from {} to {}", mpp, kFinestPixel, kCoarsestPixel));
    }
    if (sizes.try_emplace(table.text(0), mpp).first->second != mpp) {
      table.fail(fmt::format("{} has another pixel size above", table.text(0)));
    }
  }
  return sizes;
}

}  // namespace smalti
