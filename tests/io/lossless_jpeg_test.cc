// Lossless JPEG frames, from an encoder that follows annex H of ITU-T T.81 bit by bit.
#include "io/dicom/lossless_jpeg.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "smalti/error.h"

namespace smalti::dicom {
namespace {

using Samples = std::vector<std::uint16_t>;
using Stream = std::vector<std::uint8_t>;

struct Frame {
  int width;
  int height;
  Samples samples;
  LosslessCoding coding;
};

/// Its 17 symbols come in any order, and the longest codes have 16 bits.
Frame random_frame(int precision, int predictor, std::mt19937& random) {
  Frame frame{1 + static_cast<int>(random() % 40), 1 + static_cast<int>(random() % 9)};
  for (int i = 0; i < frame.width * frame.height; ++i) {
    const unsigned noise = random() % (1U << precision) >> random() % precision;
    frame.samples.push_back(random() % 2 == 0 ? noise : (noise & 1) << (precision - 1));
  }
  frame.coding = {{{0, 0, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1}}, precision, predictor};
  const std::span symbols = std::span(frame.coding.table.symbols).first(17);
  std::iota(symbols.begin(), symbols.end(), 0);
  std::ranges::shuffle(symbols, random);
  return frame;
}

int prediction(const Frame& frame, int x, int y) {
  const auto at = [&](int i, int j) -> int { return frame.samples[j * frame.width + i]; };
  if (y == 0) return x == 0 ? 1 << (frame.coding.precision - 1) : at(x - 1, 0);
  if (x == 0) return at(0, y - 1);
  const int a = at(x - 1, y);
  const int b = at(x, y - 1);
  const int c = at(x - 1, y - 1);
  const int all[] = {0, a, b, c, a + b - c, a + ((b - c) >> 1), b + ((a - c) >> 1), (a + b) / 2};
  return all[frame.coding.predictor];
}

std::string digits(int number, int count) {
  std::string text;
  while (count-- > 0) text += (number >> count & 1) != 0 ? '1' : '0';
  return text;
}

/// With the marker that ends the image.
Stream scan_of(const Frame& frame) {
  const jpeg::HuffmanSpec& table = frame.coding.table;
  std::string codes[17];
  for (int length = 1, code = 0, index = 0; length <= 16; ++length, code *= 2) {
    for (int i = 0; i < table.counts[length]; ++i) {
      codes[table.symbols[index++]] = digits(code++, length);
    }
  }
  std::string bits;
  for (int i = 0; i < frame.width * frame.height; ++i) {
    const int difference = static_cast<std::int16_t>(
        frame.samples[i] - prediction(frame, i % frame.width, i / frame.width));
    const auto size = static_cast<int>(std::bit_width(static_cast<unsigned>(std::abs(difference))));
    bits += codes[size] + digits(difference < 0 ? difference - 1 : difference, size % 16);
  }
  bits.append(7, '1');
  Stream bytes;
  for (std::size_t at = 0; at + 8 <= bits.size(); at += 8) {
    bytes.push_back(std::stoi(bits.substr(at, 8), nullptr, 2));
    if (bytes.back() == 0xff) bytes.push_back(0);
  }
  bytes.insert(bytes.end(), {0xff, 0xd9});
  return bytes;
}

/// With `restarts`, it declares an interval that is too long to need one.
Stream with_headers(const Frame& frame, const Stream& scan, bool restarts) {
  Stream bytes = {0xff, 0xd8};
  const auto add = [&](std::initializer_list<int> more) {
    for (const int byte : more) bytes.push_back(byte);
  };
  add({0xff, 0xc3, 0, 11, frame.coding.precision, 0, frame.height, 0, frame.width, 1, 1, 0x11, 0});
  add({0xff, 0xc4, 0, 36});
  std::ranges::copy(frame.coding.table.counts, std::back_inserter(bytes));
  std::copy_n(frame.coding.table.symbols.begin(), 17, std::back_inserter(bytes));
  if (restarts) add({0xff, 0xdd, 0, 4, frame.width, 0});
  add({0xff, 0xda, 0, 8, 1, 1, 0, frame.coding.predictor, 0, 0});
  std::ranges::copy(scan, std::back_inserter(bytes));
  return bytes;
}

/// Empty if it is refused. A stream with a restart interval is left to the library.
Samples decoded(const Frame& frame, const Stream& scan, bool by_library) try {
  Samples samples(frame.samples.size());
  decode_jpeg(with_headers(frame, scan, by_library), {samples, frame.width, frame.height});
  for (std::uint16_t& sample : samples) sample &= (1 << frame.coding.precision) - 1;
  return samples;
} catch (const InputError&) {
  return {};
}

TEST(LosslessJpeg, GivesTheSamplesForEachPredictorAndPrecision) {
  std::mt19937 random(1);
  for (int i = 0; i < 15 * 7 * 3; ++i) {
    const Frame frame = random_frame(2 + i % 15, 1 + i % 7, random);
    const Stream scan = scan_of(frame);
    Samples samples(frame.samples.size());
    ASSERT_TRUE(decode_lossless_scan(frame.coding, scan, {samples, frame.width, frame.height}))
        << i;
    ASSERT_EQ(samples, frame.samples) << i;
    ASSERT_EQ(decoded(frame, scan, false), frame.samples) << i;
    ASSERT_EQ(decoded(frame, scan, true), frame.samples) << i;
  }
}

TEST(LosslessJpeg, JudgesDamageAsTheLibraryDoes) {
  std::mt19937 random(2);
  int refused = 0;
  for (int i = 0; i < 1000; ++i) {
    const Frame frame = random_frame(16, 1 + i % 7, random);
    Stream scan = scan_of(frame);
    const auto place = scan.begin() + static_cast<int>(random() % scan.size());
    if (i % 3 == 0) *place ^= 1 << random() % 8;
    if (i % 3 == 1) scan.erase(place);
    if (i % 3 == 2) scan.insert(place, random() % 20, random() % 256);
    const Samples samples = decoded(frame, scan, false);
    ASSERT_EQ(samples, decoded(frame, scan, true)) << i;
    refused += samples.empty() ? 1 : 0;
  }
  EXPECT_GT(refused, 300);
  EXPECT_LT(refused, 900);
}

}  // namespace
}  // namespace smalti::dicom
