#include "io/dicom/lossless_jpeg.h"

#include <array>

namespace smalti::dicom {
namespace {

template <int kPredictor>
int predict(int left, int above, int corner) {
  const int predictions[] = {left,
                             above,
                             corner,
                             left + above - corner,
                             left + ((above - corner) >> 1),
                             above + ((left - corner) >> 1),
                             (left + above) >> 1};
  return predictions[kPredictor - 1];
}

/// Samples wrap at 16 bits.
template <int kPredictor>
void decode_row(jpeg::BitReader& bits, const jpeg::HuffmanTable& table, int start,
                const std::uint16_t* above, std::span<std::uint16_t> row) {
  const auto next = [&](int prediction) {
    const auto [symbol, difference] = table.read(bits);
    // Symbol 16 has no number, and stands for 32768.
    return static_cast<std::uint16_t>(prediction + difference + (symbol >> 4 << 15));
  };
  int left = row[0] = next(start);
  for (std::size_t x = 1; x < row.size(); ++x) {
    left = row[x] = next(predict<kPredictor>(left, above[x], above[x - 1]));
  }
}

}  // namespace

bool decode_lossless_scan(const LosslessCoding& coding, Bytes bytes, FrameView to) {
  constexpr std::array kRowDecoders = {decode_row<1>, decode_row<2>, decode_row<3>, decode_row<4>,
                                       decode_row<5>, decode_row<6>, decode_row<7>};
  const std::size_t width = to.width;
  constexpr std::size_t kMostBytesInSample = 4;
  const jpeg::Scan scan = jpeg::without_stuffed_bytes(bytes, kMostBytesInSample * width);
  if (!scan.ends_image) return false;
  const jpeg::HuffmanTable table(coding.table);
  jpeg::BitReader reader(scan);
  // The first row has only what lies to the left to go by, and the first column what lies above.
  decode_row<1>(reader, table, 1 << (coding.precision - 1), to.samples.data(),
                to.samples.first(width));
  for (int y = 1; y < to.height && reader.is_sound(); ++y) {
    const std::uint16_t* const above = &to.samples[(y - 1) * width];
    kRowDecoders.at(coding.predictor - 1)(reader, table, *above, above,
                                          to.samples.subspan(y * width, width));
  }
  return reader.is_finished();
}

}  // namespace smalti::dicom
