// Files that the writer makes. tests/command reads, and checks with, those of the ffmpeg program.
#include <fmt/format.h>

#include <algorithm>
#include <random>
#include <vector>

#include "io/video/video_reader.h"
#include "io/video/video_writer.h"
#include "smalti/error.h"
#include "support/expect.h"
#include "support/files.h"

namespace smalti {
namespace {

namespace fs = std::filesystem;
using enum ColourModel;

constexpr SampleFormat kYuv420{kYuv, false, 8, 1, 1};

/// Noise over the whole range, with one chroma sample for the pixels that share it.
template <class T>
Image<T> noise(const VideoFormat& format, int seed) {
  const SampleFormat& samples = format.samples;
  std::mt19937 random(seed);
  Image<T> image(format.width, format.height, samples.channels());
  for (int y = 0; y < format.height; ++y) {
    for (int x = 0; x < format.width; ++x) {
      const int u = x >> samples.chroma_shift_x << samples.chroma_shift_x;
      const int v = y >> samples.chroma_shift_y << samples.chroma_shift_y;
      for (int c = 0; c < image.channels(); ++c) {
        const bool shared = (c == 1 || c == 2) && (u != x || v != y);
        image(x, y, c) = shared ? image(u, v, c) : static_cast<T>(random() >> (32 - samples.bits));
      }
    }
  }
  return image;
}

class VideoFile : public FolderTest {
 protected:
  template <class T = std::uint8_t>
  std::vector<std::string> write(const fs::path& name, const VideoFormat& format,
                                 const std::vector<int>& starts = {0, 1, 2}) {
    VideoWriter writer(path(name), format, {});
    for (std::size_t i = 0; i < starts.size(); ++i)
      writer.write(noise<T>(format, i), {starts[i], 1});
    return writer.close();
  }

  template <class T>
  void round_trip(const std::string& name, const VideoFormat& format) {
    SCOPED_TRACE(
        fmt::format("{} {}x{} {}", name, format.width, format.height, describe(format.samples)));
    write<T>(name, format);
    VideoSource source{path(name)};
    if (name.ends_with(".yuv")) source.raw = {format.width, format.height, format.samples.bits};
    VideoReader reader(source, {});
    ASSERT_EQ(reader.format().samples.bits, format.samples.bits);
    int frames = 0;
    for (; const auto frame = reader.read(); ++frames) {
      Image<T> read(format.width, format.height, format.samples.channels());
      frame->copy_samples(read.view());
      EXPECT_TRUE(std::ranges::equal(read.samples(), noise<T>(format, frames).samples()));
    }
    EXPECT_EQ(frames, 3);
  }

  /// In seconds.
  static std::vector<double> starts(const VideoSource& source) {
    VideoReader reader(source, {});
    std::vector<double> found;
    while (const auto frame = reader.read()) {
      found.push_back(static_cast<double>(frame->time().start) * reader.format().time_base.value());
    }
    return found;
  }
};

TEST_F(VideoFile, EveryFormatGivesBackItsSamples) {
  const SampleFormat grey8, grey10{kGrey, false, 10}, grey16{kGrey, false, 16};
  const SampleFormat yuv10{kYuv, false, 10, 1, 1}, yuv422{kYuv, false, 8, 1, 0};
  const SampleFormat rgb{kRgb}, rgba{kRgb, true}, rgb16{kRgb, false, 16};
  const std::pair<const char*, std::vector<SampleFormat>> cases[] = {
      {"a.mkv", {grey8, grey10, grey16, kYuv420, yuv10, yuv422, rgb, rgba, rgb16, {kGrey, true}}},
      {"a.nut", {grey16, kYuv420, yuv10, yuv422}},
      {"a.AVI", {grey16, rgb}},
      {"a.mp4", {grey8, grey10, kYuv420, yuv10, rgb}},
      {"a.mov", {grey8, rgba}},
      {"a.y4m", {grey8, grey10, grey16, kYuv420, yuv10, yuv422}},
      {"a.yuv", {grey8, grey16, kYuv420, yuv10}}};
  for (const auto& [name, all_samples] : cases) {
    for (const SampleFormat& samples : all_samples) {
      for (const auto& [width, height] : {std::pair{1, 1}, {2, 2}, {39, 35}, {34, 38}}) {
        const VideoFormat format{width, height, samples};
        samples.bits == 8 ? round_trip<std::uint8_t>(name, format)
                          : round_trip<std::uint16_t>(name, format);
      }
    }
  }
  round_trip<std::uint8_t>("large.nut", {486, 482, kYuv420});
}

TEST_F(VideoFile, AVariableRateIsKeptOrWarnedOf) {
  const VideoFormat format{.width = 16, .height = 16, .time_base = {1, 1000}};
  for (const char* name : {"a.mkv", "a.nut", "a.mp4", "a.mov"}) {
    EXPECT_THAT(write(name, format, {500, 540, 547, 900}), testing::IsEmpty());
    EXPECT_THAT(starts({path(name)}),
                testing::Pointwise(testing::DoubleNear(1e-9), {0.5, 0.54, 0.547, 0.9}))
        << name;
  }
  for (const char* name : {"a.avi", "a.y4m"}) {
    EXPECT_THAT(write(name, format, {500, 540, 580}), testing::IsEmpty());
    EXPECT_THAT(write(name, format, {500, 540, 900}),
                testing::ElementsAre(testing::HasSubstr("rate varies")));
    EXPECT_THAT(starts({path(name)}),
                testing::Pointwise(testing::DoubleNear(1e-9), {0.0, 0.04, 0.08}));
  }
}

TEST_F(VideoFile, RgbFollowsTheMatrixAndTheRange) {
  using enum ColourTags::Range;
  struct Case {
    ColourTags tags;
    std::array<std::uint8_t, 3> yuv;  // Of RGB (200, 60, 30), by the standards' formulas.
  };
  for (const auto& [tags, yuv] :
       {Case{{kLimited, 1}, {91, 101, 191}}, Case{{kLimited, 6}, {101, 94, 192}},
        Case{{kFull, 6}, {98, 89, 200}}, Case{{kFull, 1}, {88, 97, 199}}}) {
    Picture picture(18, 10, 3);
    for (std::size_t i = 0; i < picture.samples().size(); ++i) picture.samples()[i] = yuv[i % 3];
    VideoWriter writer(path("a.mkv"), {18, 10, kYuv420, tags}, {});
    writer.write(picture, {});
    writer.close();
    VideoReader({path("a.mkv")}, {}).read().value_or(VideoFrame()).to_rgb(picture.view());
    constexpr int kRgb[] = {200, 60, 30};
    for (std::size_t i = 0; i < picture.samples().size(); ++i) {
      ASSERT_NEAR(picture.samples()[i], kRgb[i % 3], 1)
          << "matrix " << tags.matrix << ", sample " << i;
    }
  }
}

TEST_F(VideoFile, AFileThatIsCutShortIsRefused) {
  for (const std::string name : {"a.mkv", "a.y4m", "a.mp4", "a.avi", "a.nut"}) {
    write(name, {64, 48}, {0, 1, 2, 3, 4, 5});
    const std::string whole = read_bytes(path(name));
    for (std::size_t size = 1; size < whole.size() * 4 / 5; size += 499) {
      file(name, whole.substr(0, size));
      EXPECT_THAT([&] { starts({path(name)}); }, Refuses(name)) << size;
    }
  }
}

TEST_F(VideoFile, AChangedByteInPngOrFfv1IsRefused) {
  for (const char* name : {"a.mkv", "a.nut"}) {
    write(name, {64, 48});
    std::string bytes = read_bytes(path(name));
    bytes[bytes.size() / 2] ^= 1;
    EXPECT_THAT([&] { starts({file(name, bytes)}); }, Refuses(name, "is damaged", "CRC"));
  }
}

TEST_F(VideoFile, GreyStaysGreyInItsRange) {
  for (const auto range : {ColourTags::Range::kLimited, ColourTags::Range::kFull}) {
    write("a.mkv", {.width = 64, .height = 48, .tags = {range}});
    const VideoFormat format = VideoReader({path("a.mkv")}, {}).format();
    EXPECT_EQ(format.samples, SampleFormat{});
    EXPECT_EQ(format.tags.range, range);
  }
}

TEST_F(VideoFile, RawFramesMustBeWhole) {
  const RawVideo raw{5, 3};  // 15 + 2 * 3 * 2 bytes.
  EXPECT_EQ(starts({file("a.yuv", std::string(54, 'a')), raw}).size(), 2U);
  EXPECT_THAT(
      [&] {
        starts({file("a.yuv", std::string(55, 'a')), raw});
      },
      Refuses("55 bytes", "not a whole number of frames", "27"));
}

TEST_F(VideoFile, OpensNothingButTheFileItself) {
  write("inner.y4m", {8, 8});
  const std::string inner = path("inner.y4m");
  const auto refused = [&](const fs::path& name, const char* cause) {
    EXPECT_THAT([&] { starts({name}); }, Refuses(cause));
  };
  refused("file:" + inner, "No such file");
  refused("concat:" + inner + "|" + inner, "No such file");
  refused(file("list.mp4", "ffconcat version 1.0\nfile inner.y4m\n"), "list of other files");
  refused(file("list.m3u8",
               "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\ninner.y4m\n#EXT-X-ENDLIST\n"),
          "not a video");
  write("pipe:0 %d.mkv", {8, 8});
  EXPECT_EQ(starts({path("pipe:0 %d.mkv")}).size(), 3U);
}

TEST_F(VideoFile, RefusesWhatIsNoVideoOrTooLarge) {
  EXPECT_THAT([&] { starts({file("a.mp4", "")}); }, Refuses("is empty"));
  EXPECT_THAT([&] { starts({file("a.txt", "a few words\n")}); }, Refuses("not a video"));
  EXPECT_THAT([&] { starts({file("a.y4m", "YUV4MPEG2 W30000 H30000 F25:1 Cmono\nFRAME\n")}); },
              Refuses("limit", "30000"));
  EXPECT_THAT([&] { starts({file("a.yuv", "a"), RawVideo{30000, 30000}}); }, Refuses("limit"));
}

TEST_F(VideoFile, RefusesAnOutputThatWouldLoseSomething) {
  const auto check = [](const char* name, SampleFormat samples) {
    return [=] { require_video_output(name, {8, 8, samples}); };
  };
  EXPECT_THAT(check("a.mp4", {kGrey, false, 16}), Refuses("16-bit grey", ".mkv can"));
  EXPECT_THAT(check("a.mp4", {kRgb, true}), Refuses("alpha"));
  EXPECT_THAT(check("a.y4m", {kRgb}), Refuses("8-bit RGB"));
  EXPECT_THAT(check("a.yuv", {kYuv}), Refuses("4:4:4"));
  EXPECT_THAT(check("a.webm", {}), Refuses("must end in"));
}

TEST_F(VideoFile, AFullDiskIsReported) {
  for (const char* name : {"a.mkv", "a.mp4", "a.y4m"}) {
    fs::create_symlink("/dev/full", path(name));
    EXPECT_THAT(
        [&] {
          write(name, {8, 8});
        },
        testing::ThrowsMessage<Error>(testing::HasSubstr("No space left")));
  }
}

}  // namespace
}  // namespace smalti
