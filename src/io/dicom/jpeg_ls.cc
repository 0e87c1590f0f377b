#include "io/dicom/jpeg_ls.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <vector>

#include "io/jpeg_bits.h"

namespace smalti::dicom {
namespace {

constexpr int kLeastPrecision = 8;

/// A run's parts have 1 << kRunOrders[index] samples.
constexpr std::array<int, 32> kRunOrders = {0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2,  2,  3,  3,  3,  3,
                                            4, 4, 5, 5, 6, 6, 7, 7, 8, 9, 10, 11, 12, 13, 14, 15};

/// The least k for which count << k reaches the sum.
int golomb_order(unsigned count, unsigned sum) {
  const int k = std::max(std::countl_zero(count | 1) - std::countl_zero(sum | 1), 0);
  return k + (count << k < sum ? 1 : 0);
}

/// The statistics of errors where the gradients are alike: the standard's A, B, C, N and k. Only
/// what is seldom true is left to a branch.
struct alignas(32) Context {
  int sum = 0;
  int bias = 0;
  int correction = 0;
  int count = 1;
  int order = 0;

  void add(int error, int reset) {
    sum += std::abs(error);
    bias += error;
    if (count == reset) [[unlikely]] {
      sum >>= 1;
      bias >>= 1;
      count >>= 1;
    }
    ++count;
    // Each is -1 or 0.
    const int high = -bias >> 31;
    const int low = (bias + count - 1) >> 31;
    bias = std::min(std::max(bias - (count & high) + (count & low), 1 - count), 0);
    correction += low - high;
    if (correction < -128 || correction > 127) [[unlikely]]
      correction -= low - high;
    const int reach = count << order;
    if (reach < sum || (reach >= 2 * sum && order > 0)) [[unlikely]]
      order = golomb_order(count, sum);
  }
};

/// The same for the samples that end runs.
struct RunContext {
  int sum = 0;
  int count = 1;
  int negatives = 0;
};

class Decoder {
 public:
  Decoder(const JpegLsCoding& coding, const jpeg::Scan& scan)
      : coding_(coding), bits_(scan), levels_(2 * coding.most_sample + 1, 4) {
    const auto zero = levels_.begin() + coding.most_sample;
    std::fill(levels_.begin(), zero, -4);
    for (int level = 3; level > 0; --level) {
      const int below = coding.thresholds[level - 1];
      std::fill(zero - below + 1, zero, -level);
      std::fill(zero, zero + below, level);
    }
    *zero = 0;
    const int sum = (coding.most_sample + 33) / 64;
    contexts_.fill({.sum = sum, .order = golomb_order(1, sum)});
    run_contexts_.fill({.sum = sum});
  }

  const jpeg::BitReader& bits() const { return bits_; }

  /// Both rows have a sample beyond each end.
  void read_row(const std::uint16_t* above, std::uint16_t* row, int width) {
    const std::int8_t* const level = &levels_[coding_.most_sample];
    int left = row[-1];
    for (int x = 0; x < width; ++x) {
      const int up = above[x];
      const int corner = above[x - 1];
      const int gradients =
          81 * level[above[x + 1] - up] + 9 * level[up - corner] + level[corner - left];
      if (gradients == 0) {
        x += read_run(above + x, row + x, width - x);
        left = row[x];
        continue;
      }
      const int sign = gradients >> 31;
      Context& context = contexts_[(gradients ^ sign) - sign];
      // The median of left, up and left + up - corner.
      const int greater = std::max(left, up);
      const int median = left + up - std::min(std::max(corner, left + up - greater), greater);
      int prediction = median + ((context.correction ^ sign) - sign);
      if ((prediction & ~coding_.most_sample) != 0) [[unlikely]]
        prediction = prediction < 0 ? 0 : coding_.most_sample;
      const int code = read_golomb(context.order, 0);
      int error = (code >> 1) ^ -(code & 1);
      if (context.order == 0) [[unlikely]]
        error ^= (2 * context.bias + context.count - 1) >> 31;
      left = row[x] = (prediction + ((error ^ sign) - sign)) & coding_.most_sample;
      context.add(error, coding_.reset);
    }
  }

 private:
  /// A code may be 4 times the precision long, less `spent`. The longest hold the number as it is.
  [[gnu::always_inline]] int read_golomb(int order, int spent) {
    constexpr int kLeastEscape = 3 * kLeastPrecision - 1;
    bits_.refill();
    const int zeros = std::countl_zero(bits_.window() | 1 << 8);
    bits_.skip(zeros + 1);
    if (zeros >= kLeastEscape - spent) [[unlikely]] {
      bits_.refill();
      const int escape = 3 * coding_.precision - 1 - spent;
      if (zeros == escape) return bits_.take(coding_.precision) + 1;
      if (zeros > escape) return failed();
    }
    const int number = zeros << order | bits_.take(order);
    return number <= coding_.most_sample + 1 ? number : failed();
  }

  int failed() {
    bits_.fail();
    return 0;
  }

  /// Reads a run and the sample that ends it, unless the row does. Returns the last one's place.
  int read_run(const std::uint16_t* above, std::uint16_t* row, int room) {
    const int left = row[-1];
    int length = 0;
    for (bits_.refill(); bits_.take(1) == 1; bits_.refill()) {
      length += 1 << kRunOrders[run_index_];
      if (length <= room) run_index_ = std::min(run_index_ + 1, 31);
      if (length >= room) {
        std::fill_n(row, room, left);
        return room - 1;
      }
    }
    length += bits_.take(kRunOrders[run_index_]);
    if (length >= room) length = failed();
    std::fill_n(row, length, left);
    const int up = above[length];
    const int error = read_interruption(up == left ? 1 : 0);
    row[length] = (up < left ? up - error : up + error) & coding_.most_sample;
    run_index_ = std::max(run_index_ - 1, 0);
    return length;
  }

  int read_interruption(int flat) {
    auto& [sum, count, negatives] = run_contexts_[flat];
    const int order = golomb_order(count, sum + flat * (count >> 1));
    const int code = read_golomb(order, kRunOrders[run_index_] + 1);
    const int size = (code + flat + 1) >> 1;
    const bool odd_is_negative = order != 0 || 2 * negatives >= count;
    const int error = ((code + flat) % 2 == 1) == odd_is_negative ? -size : size;
    const int halve = count == coding_.reset ? 1 : 0;
    negatives = (negatives + (error < 0 ? 1 : 0)) >> halve;
    sum = (sum + ((code + 1 - flat) >> 1)) >> halve;
    count = (count >> halve) + 1;
    return error;
  }

  JpegLsCoding coding_;
  jpeg::BitReader bits_;
  /// From -4 to 4, for each difference between two samples.
  std::vector<std::int8_t> levels_;
  std::array<Context, 365> contexts_;
  std::array<RunContext, 2> run_contexts_;
  int run_index_ = 0;
};

/// Fills in the defaults. False for what is invalid or rare.
bool complete(JpegLsCoding& coding) {
  const int most = (1 << coding.precision) - 1;
  const int factor = (std::min(most, 4095) + 128) / 256;
  const auto unless_given = [](int& value, int usual) { value = value != 0 ? value : usual; };
  auto& [first, second, third] = coding.thresholds;
  unless_given(coding.most_sample, most);
  unless_given(first, factor + 2);
  unless_given(second, 4 * factor + 3);
  unless_given(third, 17 * factor + 4);
  unless_given(coding.reset, 64);
  return coding.precision >= kLeastPrecision && coding.most_sample == most && first <= second &&
         second <= third && third <= most && coding.reset >= 3 && coding.reset <= 255;
}

}  // namespace

bool decode_jpeg_ls_scan(JpegLsCoding coding, Bytes bytes, FrameView to) {
  if (!complete(coding)) return false;
  const std::size_t width = to.width;
  constexpr std::size_t kMostBytesInSample = 12;
  const jpeg::Scan scan = jpeg::without_stuffed_bits(bytes, kMostBytesInSample * width);
  if (!scan.ends_image) return false;
  Decoder decoder(coding, scan);
  std::vector<std::uint16_t> rows(2 * (width + 2));
  std::uint16_t* above = &rows[1];
  std::uint16_t* row = above + width + 2;
  for (int y = 0; y < to.height && decoder.bits().is_sound(); ++y) {
    above[width] = above[width - 1];
    row[-1] = above[0];
    decoder.read_row(above, row, to.width);
    std::copy_n(row, width, &to.samples[y * width]);
    std::swap(above, row);
  }
  // The last byte is filled up with zeros.
  return decoder.bits().is_finished() && decoder.bits().window() == 0;
}

}  // namespace smalti::dicom
