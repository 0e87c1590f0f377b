// The parsers under libFuzzer. $SMALTI_FUZZ names one, and without it the program lists them with
// their seeds. Each may throw InputError, and nothing else.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>

#include "io/nuclei/csv_reader.h"
#include "io/nuclei/region.h"
#include "io/number_pattern.h"
#include "io/photo/formats.h"
#include "io/photo/jpeg_check.h"
#include "io/slide/slide.h"
#include "io/slide/tiff_description.h"
#include "io/video/demuxer.h"
#include "smalti/bilateral.h"
#include "smalti/error.h"
#include "smalti/filter_files.h"
#include "smalti/saliency_files.h"
#include "smalti/synthesis.h"
#include "smalti/volume_file.h"
#include "workflows/batch/templates.h"
#include "workflows/nuclei/tile_store.h"

namespace smalti {
namespace {

namespace fs = std::filesystem;

struct Input {
  fs::path path;
  std::string text;
};

void require(bool promise) {
  if (!promise) std::abort();
}

void volume(const Input& input) {
  const Volume volume = read_volume(input.path);
  require(volume.voxels.size() == voxel_count(volume.grid.size));
  require(std::ranges::all_of(volume.voxels, [](float value) { return std::isfinite(value); }));
  require(std::isnormal(volume.grid.to_world.determinant()));
}

void slide_tiles(const Input& input) {
  for (const auto& level : slide::open_slide(input.path).levels) {
    const slide::TileGrid& grid = level->grid;
    if (grid.tile_width * grid.tile_height > 1 << 20) continue;
    for (int i = 0; i < std::min<int>(static_cast<int>(grid.tiles()), 4); ++i) {
      const int column = i % grid.columns();
      const int row = i / grid.columns();
      const int reduction = i % 2 == 0 ? 1 : level->most_reduction;
      Picture tile(grid.tile_width / reduction, grid.tile_height / reduction, 3);
      if (level->has(column, row)) level->read(column, row, reduction, tile.view());
    }
  }
}

void description(const Input& input) {
  slide::aperio_pixel_size(input.text);
  slide::imagej_unit(input.text);
  slide::ome_images(input.text);
}

void photo_bytes(const Input& input) {
  const std::optional<PhotoFormat> format = photo_format_by_content(input.path);
  if (format == PhotoFormat::kPfm) photo::read_pfm(input.path);
  // The reader has refused an absurd size by then.
  const std::size_t frame = input.text.find("\xff\xc2");
  if (format != PhotoFormat::kJpeg || frame != input.text.rfind("\xff\xc2")) return;
  if (frame != std::string::npos &&
      (frame + 8 > input.text.size() || input.text[frame + 5] != 0 || input.text[frame + 7] != 0)) {
    return;
  }
  photo::jpeg_has_all_pixels(input.path);
}

void video_packets(const Input& input) {
  const Context context;
  video::Demuxer demuxer({.path = input.path}, context);
  demuxer.expected_frames({25, 1});
  while (demuxer.read()) continue;
}

void table(const Input& input) {
  try {
    read_pixel_sizes_csv(input.path);
  } catch (const InputError&) {
    for (const Nucleus& nucleus : read_ellipses_csv(input.path)) {
      require(std::isfinite(nucleus.x + nucleus.y) && nucleus.semi_minor > 0);
    }
  }
}

void region(const Input& input) {
  const Region region = read_region(input.path, {.width = 100, .height = 100});
  for (int i = 0; i < 100; i += 9) {
    require(!region.contains(i + 0.5, 50.5) || region.may_touch({i, 50, 1, 1}));
  }
}

/// Whatever the file held, what is saved after it is found again.
void resume(const Input& input) {
  using nuclei::TileStore;
  constexpr std::size_t kTile = 1;
  const std::vector data(3, std::byte{7});
  const std::string key = "key";
  {
    TileStore store(input.path, key);
    for (std::size_t tile = 0; tile < 4; ++tile) {
      if (store.has(tile)) store.load(tile);
    }
    store.save(kTile, data);
  }
  require(TileStore(input.path, key).load(kTile) == data);
}

void batch_file(const Input& input) {
  const batch::Placeholders values{{"stem", "a"}, {"radius", "1"}};
  for (const batch::JobTable& job : batch::read_job_file(input.path).jobs) {
    for (const batch::Setting& setting : job.settings) {
      for (const batch::Words& words : setting.values) {
        for (const std::string& word : words) batch::fill_path(word, values, setting.place);
      }
    }
  }
}

/// An option takes back the text that it gives.
template <class Options>
void set_each(std::string_view text) {
  Options options;
  for (const Option& option : option_table(options)) {
    try {
      option.set(text);
    } catch (const InputError&) {
      continue;
    }
    const std::string given = option.get();
    if (given.empty()) continue;
    try {
      option.set(given);
    } catch (const InputError&) {
      require(false);
    }
    require(option.get() == given);
  }
}

void option_text(const Input& input) {
  set_each<BilateralOptions>(input.text);
  set_each<DepthFiles>(input.text);
  set_each<SaliencyFiles>(input.text);
  set_each<SynthesisOptions>(input.text);
  if (const auto pattern = NumberPattern::parse(input.text)) {
    require(pattern->number_in(pattern->path(12).filename().native()) == 12);
    pattern->number_in(input.text);
  }
}

struct Parser {
  std::string_view name;
  void (*parse)(const Input&);
  std::string_view file;   ///< Its extension may pick the format.
  std::string_view seeds;  ///< Patterns of those that seeds.py writes.
};

constexpr Parser kParsers[] = {
    {"nifti", volume, "a.nii", "volume/*.nii"},
    {"nifti-gzip", volume, "a.nii.gz", "volume/*.nii.gz"},
    {"nrrd", volume, "a.nrrd", "volume/*.nrrd"},
    {"metaimage", volume, "a.mha", "volume/*.mha"},
    {"dicom", volume, "a.dcm", "volume/*.dcm"},
    {"dicom-slide", slide_tiles, "a.dcm", "slide/*.dcm"},
    {"tiff-slide", slide_tiles, "a.svs", "slide/*.svs slide/*.tif"},
    {"description", description, "a.txt", "description/*"},
    {"photo", photo_bytes, "a.jpg", "photo/*.jpg photo/*.pfm"},
    {"video", video_packets, "a.video", "video/*"},
    {"csv", table, "a.csv", "table/*.csv"},
    {"geojson", region, "a.geojson", "table/*.geojson*"},
    {"batch", batch_file, "a.toml", "table/*.toml"},
    {"resume", resume, "a.resume", "resume/*"},
    {"options", option_text, "a.txt", "option/*"},
};

const Parser* chosen = nullptr;

}  // namespace
}  // namespace smalti

extern "C" int LLVMFuzzerInitialize(int*, char***) {
  using namespace smalti;
  const char* name = std::getenv("SMALTI_FUZZ");
  chosen = std::ranges::find(kParsers, name != nullptr ? name : "", &Parser::name);
  if (chosen != std::end(kParsers)) return 0;
  for (const Parser& parser : kParsers) fmt::print("{} {}\n", parser.name, parser.seeds);
  std::exit(name == nullptr ? 0 : 2);
}

// The file goes in $TMPDIR, which must be a folder of its own: a DICOM file stands for its series.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t count) {
  using namespace smalti;
  const Input input{fs::temp_directory_path() / chosen->file, {bytes, bytes + count}};
  std::ofstream(input.path, std::ios::binary) << input.text;
  try {
    chosen->parse(input);
  } catch (const InputError&) {
    return 0;
  }
  return 0;
}
