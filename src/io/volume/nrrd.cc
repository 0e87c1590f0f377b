// ITK's NrrdIO parses the header. It is called directly, because itk::NrrdImageIO tells neither
// the units nor where the voxels are.
#include <NrrdIO.h>
#include <fmt/format.h>
#include <pthread.h>

#include <cmath>
#include <cstdlib>
#include <fstream>
#include <memory>
#include <mutex>
#include <vector>

#include "io/file_writer.h"
#include "io/volume/formats.h"
#include "io/volume/text.h"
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

// NrrdIO stops reading a number at the first stray character, and so would take 1,5 for 1.
void check_numbers(const std::string& line) {
  const std::size_t colon = line.find(':');
  const std::string field = lower_case(line.substr(0, colon));
  const bool vectors = field == "space origin" || field == "space directions";
  if (!vectors && field != "spacings" && field != "axis mins") return;
  const std::string_view separators = vectors ? "()," : " \t";
  for (std::size_t start = colon, end = 0; start < line.size(); start = end) {
    end = line.find_first_of(separators, start + 1);
    const std::string item = lower_case(trimmed(line.substr(start + 1, end - start - 1)));
    if (item.empty() || item == "nan" || item.starts_with("none")) continue;
    if (item.find_first_not_of("0123456789+-.e") != std::string::npos) {
      throw InputError(fmt::format("in '{}', '{}' is not a number such as 1.5", line, item));
    }
  }
}

// The header without the stray blanks that NrrdIO refuses. A blank line ends it only if voxels
// follow.
std::string checked_header(const std::filesystem::path& path, bool detached) {
  std::ifstream file(path);
  std::string header;
  for (std::string line; std::getline(file, line);) {
    line = trimmed(line);
    if (line.empty() && detached) continue;
    if (line.empty() || (header.empty() && !line.starts_with("NRRD"))) break;
    check_numbers(line);
    header += line + '\n';
  }
  if (header.empty()) throw InputError("it is not a NRRD file");
  return header;
}

// Leaves io.dataFile open at the voxels, if they are in one file.
void parse_header(const std::filesystem::path& path, Nrrd& nrrd, NrrdIoState& io) {
  const bool detached = lower_case(path.extension().string()) == ".nhdr";
  const std::string header = checked_header(path, detached);
  io.skipData = 1;
  io.keepNrrdDataFileOpen = 1;
  io.path = airStrdup(std::filesystem::absolute(path).parent_path().c_str());
  const int status =
      detached ? nrrdStringRead(&nrrd, header.c_str(), &io) : nrrdLoad(&nrrd, path.c_str(), &io);
  if (status != 0) throw InputError("it is not valid NRRD: " + take_error());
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

// NrrdIO keeps its errors in a global. A fork waits until no thread is reading a header.
std::mutex nrrd_mutex;
void unlock_nrrd() { nrrd_mutex.unlock(); }
[[maybe_unused]] const int kAtFork =
    pthread_atfork([] { nrrd_mutex.lock(); }, unlock_nrrd, unlock_nrrd);

}  // namespace

Layout read_nrrd_header(const std::filesystem::path& path) {
  const std::lock_guard lock(nrrd_mutex);
  const std::unique_ptr<Nrrd, decltype(&nrrdNuke)> nrrd(nrrdNew(), nrrdNuke);
  const std::unique_ptr<NrrdIoState, decltype(&nrrdIoStateNix)> io(nrrdIoStateNew(),
                                                                   nrrdIoStateNix);
  parse_header(path, *nrrd, *io);
  const File data(io->dataFile);
  if (!data && io->dataFNArr->len == 0 && io->dataFNFormat == nullptr) {
    throw InputError("its header names no data file");
  }
  if (!data || io->dataFNFormat != nullptr) {
    throw InputError("its voxels are spread over several files, which is not supported");
  }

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
