// Smalti's reading of a JPEG-LS scan, beside CharLS.
#include "io/dicom/jpeg_ls.h"

#include <charls/charls.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

#include "smalti/error.h"

namespace smalti::dicom {
namespace {

using Samples = std::vector<std::uint16_t>;
using Stream = std::vector<std::uint8_t>;

struct Frame {
  int width;
  int height;
  JpegLsCoding coding;
  Samples samples;
  Stream stream;
};

/// Runs, slopes, noise and jumps across the whole range, with the usual parameters or others.
Frame random_frame(int precision, int near, std::mt19937& random) {
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  Frame frame{1 + below(150), 1 + below(12), {precision}};
  if (precision >= 8 && below(3) == 0) {
    frame.coding = {precision, 0, {2 + below(4), 6 + below(9), 15 + below(99)}, 3 + below(250)};
  }
  const int calm = 1 << below(7);
  const int noise = 1 << below(precision);
  const int slope = below(3) * below(200);
  for (int i = 0, value = 0; i < frame.width * frame.height; ++i) {
    if (below(calm) == 0) value += below(30) == 0 ? below(1 << precision) : slope + below(noise);
    frame.samples.push_back(value &= (1 << precision) - 1);
  }
  const auto [first, second, third] = frame.coding.thresholds;
  charls::jpegls_encoder encoder;
  frame.stream.resize(8 * frame.samples.size() + 100);
  encoder
      .frame_info({static_cast<std::uint32_t>(frame.width),
                   static_cast<std::uint32_t>(frame.height), precision, 1})
      .near_lossless(near)
      .preset_coding_parameters({0, first, second, third, frame.coding.reset})
      .destination(frame.stream);
  frame.stream.resize(precision > 8
                          ? encoder.encode(frame.samples)
                          : encoder.encode(Stream(frame.samples.begin(), frame.samples.end())));
  return frame;
}

/// These two give nothing for a stream that is refused.
Samples by_smalti(const Frame& frame) try {
  Samples samples(frame.samples.size());
  decode_jpeg_ls(frame.stream, {samples, frame.width, frame.height});
  return samples;
} catch (const InputError&) {
  return {};
}

Samples by_library(const Frame& frame) try {
  const charls::jpegls_decoder decoder(frame.stream, true);
  const auto [width, height, precision, components] = decoder.frame_info();
  if (static_cast<int>(width) != frame.width || static_cast<int>(height) != frame.height) return {};
  if (precision > 8) return decoder.decode<Samples>();
  const auto narrow = decoder.decode<Stream>();
  return {narrow.begin(), narrow.end()};
} catch (const charls::jpegls_error&) {
  return {};
}

TEST(JpegLs, GivesTheSamplesAtEachPrecision) {
  std::mt19937 random(1);
  int own = 0;
  for (int i = 0; i < 600; ++i) {
    const Frame frame = random_frame(2 + i % 15, 0, random);
    ASSERT_EQ(by_smalti(frame), frame.samples) << i;
    const Bytes scan = std::ranges::search(frame.stream, Stream{0xff, 0xda});
    Samples samples(frame.samples.size());
    own += decode_jpeg_ls_scan(frame.coding,
                               Bytes(frame.stream).subspan(scan.data() - frame.stream.data() + 10),
                               {samples, frame.width, frame.height})
               ? 1
               : 0;
  }
  // Of 360 with 8 bits or more.
  EXPECT_GT(own, 350);
}

TEST(JpegLs, JudgesDamageAndLossAsTheLibraryDoes) {
  std::mt19937 random(2);
  int refused = 0;
  for (int i = 0; i < 1000; ++i) {
    Frame frame = random_frame(8 + i % 9, i % 5 == 0 ? 1 : 0, random);
    const std::size_t reach =
        i % 2 == 0 ? frame.stream.size() : std::min<std::size_t>(frame.stream.size(), 40);
    const auto place = frame.stream.begin() + static_cast<int>(random() % reach);
    if (i % 5 == 1) frame.stream.erase(place);
    if (i % 5 > 1) *place ^= 1 << random() % 8;
    const Samples samples = by_smalti(frame);
    ASSERT_EQ(samples, by_library(frame)) << i;
    refused += samples.empty() ? 1 : 0;
  }
  EXPECT_GT(refused, 300);
  EXPECT_LT(refused, 800);
}

}  // namespace
}  // namespace smalti::dicom
