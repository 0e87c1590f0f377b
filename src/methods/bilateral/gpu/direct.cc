#include "methods/bilateral/gpu/direct.h"

#include <bit>
#include <cmath>
#include <numbers>
#include <vector>

#include "gpu/row_bands.h"
#include "methods/bilateral/colour.h"

namespace smalti::bilateral_filter {
namespace {

using gpu::Buffer;
using gpu::define;

constexpr char kPreparingText[] =
#include "prepare.cl.inc"
    ;
constexpr char kFilteringText[] =
#include "direct.cl.inc"
    ;

constexpr int kRows = 4;
constexpr double kTapWork = 20;
/// Kinds of range function beside the Falloffs.
constexpr int kWholeTable = -1;
constexpr int kLogarithmicTable = -2;

// Each is as the struct of its name in the kernels.
struct Format {
  int sample_bytes;
  int channels;
};

struct Preparation {
  int width;
  int height;
  int top;
  int read_rows;
  int first;
  int rows;
  int radius;
  int guides;
  int colours;
  int floats;
  int space;
  float white;
};

struct Range {
  int kind;
  float sigma;
  float per_distance;
  int first_bits;
  int last;
};

struct Shape {
  int width;
  int rows;
  int radius;
  int skipped_rows;
  Format format;
};

Range range_of(const DirectJob& job) {
  const BilateralOptions& options = job.settings.options;
  if (options.range_function) {
    return {job.range.logarithmic ? kLogarithmicTable : kWholeTable, 0, 0, job.range.first_bits,
            static_cast<int>(job.range.weights.size()) - 1};
  }
  double factor = 1;
  if (options.range == Falloff::kGaussian) factor = std::sqrt(std::numbers::log2e / 2);
  if (options.range == Falloff::kExponential) factor = std::numbers::log2e;
  const double sigma = job.settings.sigma_range;
  return {static_cast<int>(options.range), static_cast<float>(sigma),
          static_cast<float>(factor / sigma)};
}

std::vector<float> by_columns(const SpatialWeights& f) {
  std::vector<float> weights;
  for (int dx = -f.radius(); dx <= f.radius(); ++dx) {
    for (int dy = -f.radius(); dy <= f.radius(); ++dy) {
      weights.push_back(static_cast<float>(f(dx, dy)));
    }
  }
  return weights;
}

Format format_of(const Raster& raster) { return {raster.sample_bytes, raster.channels}; }

template <class Byte>
ImageView<Byte> bytes_of(const RasterOf<Byte>& raster) {
  return {raster.data, raster.width, raster.height, static_cast<int>(raster.pixel_bytes()),
          raster.stride};
}

}  // namespace

int GpuVariant::record_floats() const {
  return static_cast<int>(std::bit_ceil<unsigned>((plain ? 0 : guides) + colours + 1));
}

std::string gpu_preparing_text(const gpu::Limits& limits) {
  return gpu::PixelTiles(limits).text() + define("RGB", static_cast<int>(WeightSpace::kRgb)) +
         define("LAB", static_cast<int>(WeightSpace::kLab)) +
         gpu::define_float("RED_IN_LUMA", kRedInLuma) +
         gpu::define_float("BLUE_IN_LUMA", kBlueInLuma) + kPreparingText;
}

std::string gpu_filtering_text(const gpu::Limits& limits, const GpuVariant& variant) {
  const std::pair<const char*, int> macros[] = {
      {"GUIDES", variant.guides},
      {"COLOURS", variant.colours},
      {"PLAIN", variant.plain},
      {"ONLY_GAUSSIAN", variant.gaussian},
      {"RECORD_FLOATS", variant.record_floats()},
      {"ROWS", kRows},
      {"EXPONENTIAL", static_cast<int>(Falloff::kExponential)},
      {"LORENTZIAN", static_cast<int>(Falloff::kLorentzian)},
      {"BOX", static_cast<int>(Falloff::kBox)},
      {"FLAT", static_cast<int>(Falloff::kFlat)},
      {"WHOLE_TABLE", kWholeTable},
      {"STEP_BITS", RangeTable::kStepBits}};
  std::string text = gpu::PixelTiles(limits).text();
  for (const auto& [name, value] : macros) text += define(name, value);
  return text + kFilteringText;
}

BilateralSummary filter_on_gpu(const DirectJob& job) {
  const Raster& image = job.images.image;
  const Raster& guide = job.images.guide;
  const int radius = job.spatial.radius();
  const Range range = range_of(job);
  const GpuVariant variant{job.guide_planes(), image.colours(),
                           job.images.plain() && job.space == WeightSpace::kRgb,
                           range.kind == static_cast<int>(Falloff::kGaussian)};
  const std::vector<float> spatial = by_columns(job.spatial);
  const int stride = image.width + 2 * radius;
  const std::size_t record_row = sizeof(float) * variant.record_floats() * stride;

  const gpu::Lease lease = gpu::open_device(job.context);
  gpu::Device& device = lease.device;
  const gpu::PixelTiles tiles(device.limits());
  const gpu::Kernel prepare =
      device.program(gpu_preparing_text(device.limits())).kernel("prepare", tiles.group_size());
  const gpu::Kernel filter = device.program(gpu_filtering_text(device.limits(), variant))
                                 .kernel("filter", tiles.group_size());

  const auto samples = static_cast<double>(2 * image.pixel_bytes() + guide.pixel_bytes());
  const gpu::BandedJob bands{"filtering", image.height, radius + kRows / 2,
                             static_cast<double>(record_row) + samples * image.width,
                             kTapWork * static_cast<double>(spatial.size()) * image.width};
  gpu::filter_in_bands(device, bands, job.context, [&](const gpu::Band& band) {
    const Buffer nearness = device.buffer_of(spatial);
    const Buffer table =
        job.settings.options.range_function ? device.buffer_of(job.range.weights) : Buffer();
    const Buffer records = device.allocate(record_row * (round_up(band.room, kRows) + 2 * radius));
    const Buffer result = device.allocate(image.pixel_bytes() * image.width * band.room);
    const Buffer pixels = gpu::upload_rows(device, bytes_of(image), band);
    const Buffer guides =
        job.images.plain() ? Buffer() : gpu::upload_rows(device, bytes_of(guide), band);
    const int rows = round_up(band.rows, kRows) + 2 * radius;
    device.launch(
        prepare, tiles.groups(stride, rows), pixels, format_of(image),
        job.images.plain() ? pixels : guides, format_of(guide), records,
        Preparation{image.width, image.height, band.top, band.read_rows, band.first, rows, radius,
                    variant.guides, variant.plain ? 0 : variant.colours, variant.record_floats(),
                    static_cast<int>(job.space), static_cast<float>(job.settings.white)});
    device.launch(filter, tiles.groups(image.width, divide_up(band.rows, kRows)), records, pixels,
                  result,
                  Shape{image.width, band.rows, radius, band.first - band.top, format_of(image)},
                  nearness, range, table);
    device.download(result, bytes_of(job.images.out).crop({0, band.first, image.width, band.rows}));
  });
  return {device.label(), lease.kernel_seconds()};
}

}  // namespace smalti::bilateral_filter
