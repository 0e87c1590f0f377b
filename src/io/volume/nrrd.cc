// ITK's NrrdIO parses the header. It is called directly, because itk::NrrdImageIO tells neither
// the units nor where the voxels are.
#include <NrrdIO.h>
#include <fmt/format.h>

#include <cmath>
#include <cstdlib>
#include <fstream>
#include <memory>
#include <mutex>
#include <vector>

#include "io/file_writer.h"
#include "io/volume/formats.h"
#include "smalti/error.h"

namespace smalti {
namespace {

// NrrdIO's report has a line for each level of its calls, "[nrrd] function: text", innermost last.
std::string take_error() {
  const std::unique_ptr<char, decltype(&std::free)> report(biffGetDone(NRRD), std::free);
  std::string_view text = report.get();
  text = text.substr(0, text.find_last_not_of('\n') + 1);
  text = text.substr(text.rfind('\n') + 1);
  return std::string(text.substr(text.find(": ") + 2));
}

// NrrdIO stops reading a spacing at a comma, and so would take 1,5 for 1.
void refuse_decimal_commas(const std::filesystem::path& path) {
  std::ifstream header(path);
  for (std::string line; std::getline(header, line) && line.size() > 1;) {
    const std::string lower = lower_case(line);
    if ((lower.starts_with("spacings:") || lower.starts_with("axis mins:")) &&
        line.find(',') != std::string::npos) {
      throw InputError(fmt::format("in '{}', write decimal points and separate with spaces", line));
    }
  }
}

// A space that names no anatomy is taken as LPS, as ITK takes it.
Affine to_ras(int space) {
  switch (space) {
    case nrrdSpaceRightAnteriorSuperior:
    case nrrdSpaceRightAnteriorSuperiorTime:
      return {};
    case nrrdSpaceLeftAnteriorSuperior:
    case nrrdSpaceLeftAnteriorSuperiorTime:
      return scaling(-1, 1, 1);
    default:
      return kFlipLps;
  }
}

double millimetres(const char* unit) { return millimetres_in(unit != nullptr ? unit : ""); }

Grid grid_of(const Nrrd& nrrd) {
  std::vector<const NrrdAxisInfo*> axes;
  std::vector<std::int64_t> sizes;
  for (const NrrdAxisInfo& axis : std::span(nrrd.axis, nrrd.dim)) {
    const auto size = static_cast<std::int64_t>(axis.size);
    const bool spatial = nrrd.spaceDim > 0 && !std::isnan(axis.spaceDirection[0]);
    const bool domain = axis.kind == nrrdKindUnknown || nrrdKindIsDomain(axis.kind) != 0;
    if (!spatial && !domain) require_one_component(size);
    if (!spatial && size == 1 && (!domain || nrrd.spaceDim > 0)) continue;
    axes.push_back(&axis);
    sizes.push_back(size);
  }

  Grid grid;
  grid.size = checked_extent(sizes);
  auto& m = grid.to_world.rows;
  if (axes.size() < 3) m[2][2] = 0;
  for (std::size_t j = 0; j < std::min<std::size_t>(axes.size(), 3); ++j) {
    const NrrdAxisInfo& axis = *axes[j];
    if (nrrd.spaceDim > 0 && !std::isnan(axis.spaceDirection[0])) {
      for (unsigned i = 0; i < std::min(nrrd.spaceDim, 3U); ++i) {
        m[i][j] = axis.spaceDirection[i] * millimetres(nrrd.spaceUnits[i]);
      }
      continue;
    }
    if (nrrd.spaceDim > 0 && std::isnan(axis.spacing)) {
      throw InputError(fmt::format("it gives no space direction for axis {}", j));
    }
    const double step = std::isnan(axis.spacing) ? 1 : axis.spacing;
    m[j][j] = step * millimetres(axis.units);
    if (!std::isnan(axis.min)) {
      m[j][3] =
          (axis.min + (axis.center == nrrdCenterNode ? 0 : step / 2)) * millimetres(axis.units);
    }
  }
  for (unsigned i = 0; i < std::min(nrrd.spaceDim, 3U); ++i) {
    if (!std::isnan(nrrd.spaceOrigin[i]))
      m[i][3] = nrrd.spaceOrigin[i] * millimetres(nrrd.spaceUnits[i]);
  }
  grid.to_world = to_ras(nrrd.space) * grid.to_world;
  return grid;
}

Encoding encoding_of(const NrrdIoState& io) {
  if (io.encoding == nrrdEncodingRaw) return Encoding::kRaw;
  if (io.encoding == nrrdEncodingGzip) return Encoding::kCompressed;
  if (io.encoding == nrrdEncodingAscii) return Encoding::kText;
  throw InputError(fmt::format("its encoding is {}, not raw, gzip or text", io.encoding->name));
}

}  // namespace

Layout read_nrrd_header(const std::filesystem::path& path) {
  static std::mutex mutex;  // NrrdIO keeps its errors in a global.
  const std::lock_guard lock(mutex);
  const std::unique_ptr<Nrrd, decltype(&nrrdNuke)> nrrd(nrrdNew(), nrrdNuke);
  const std::unique_ptr<NrrdIoState, decltype(&nrrdIoStateNix)> io(nrrdIoStateNew(),
                                                                   nrrdIoStateNix);
  io->skipData = 1;
  io->keepNrrdDataFileOpen = 1;
  if (nrrdLoad(nrrd.get(), path.c_str(), io.get()) != 0) {
    throw InputError("it is not valid NRRD: " + take_error());
  }
  const File data(io->dataFile);
  if (io->format != nrrdFormatNRRD) throw InputError("it is not a NRRD file");
  if (!data || io->dataFNFormat != nullptr) {
    throw InputError("its voxels are spread over several files, which is not supported");
  }
  refuse_decimal_commas(path);

  Layout layout;
  layout.text_header = true;
  layout.grid = grid_of(*nrrd);
  const std::string_view type = airEnumStr(nrrdType, nrrd->type);
  layout.scalar = find_scalar(&ScalarType::nrrd, type, type);
  layout.big_endian = io->endian == airEndianBig;
  layout.encoding = encoding_of(*io);
  layout.file = io->dataFNArr->len > 0 ? path.parent_path() / io->dataFN[0] : path;
  // NrrdIO has skipped the lines, and the bytes too unless they are compressed.
  layout.offset = ftello(data.get());
  if (layout.encoding == Encoding::kCompressed) {
    if (io->byteSkip < 0) throw InputError("a negative byte skip needs the raw encoding");
    layout.skip = io->byteSkip;
  }
  return layout;
}

std::string nrrd_header(const Grid& grid, Scalar scalar) {
  const auto m = (kFlipLps * grid.to_world).rows;
  const auto column = [&](int j) { return fmt::format("({},{},{})", m[0][j], m[1][j], m[2][j]); };
  return fmt::format(
      "NRRD0004\n"
      "type: {}\n"
      "dimension: 3\n"
      "space: left-posterior-superior\n"
      "sizes: {}\n"
      "space directions: {} {} {}\n"
      "kinds: domain domain domain\n"
      "endian: little\n"
      "encoding: gzip\n"
      "space origin: {}\n\n",
      type_of(scalar).nrrd, fmt::join(grid.size, " "), column(0), column(1), column(2), column(3));
}

}  // namespace smalti
