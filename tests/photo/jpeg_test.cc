// JPEGs that the decoder warns of.
#include <string>
#include <thread>

#include "photo/photos.h"

namespace smalti {
namespace {

const std::string kEnd = "\xFF\xD9";
const std::string kScan = "\xFF\xDA";

class Jpeg : public PhotoTest {
 protected:
  /// Writes whole.jpg with libvips' options.
  std::string make(const std::string& options = "") {
    const Picture picture = noise<std::uint8_t>(100, 75, 3);
    photo::wrap(picture.view()).write_to_file(path("whole.jpg" + options).c_str());
    return read_bytes(path("whole.jpg"));
  }

  static std::string padded(std::string jpeg) { return jpeg.insert(jpeg.find(kScan), "padding"); }

  void expect_whole(const std::string& bytes) {
    EXPECT_EQ(values(read_picture(file("a.jpg", bytes))), values(read_picture(path("whole.jpg"))));
  }

  void expect_refusal(const std::string& bytes) {
    EXPECT_THAT([&] { read_picture(file("a.jpg", bytes)); }, Refuses("cut short")) << bytes.size();
  }
};

TEST_F(Jpeg, MayLackItsEndMarkerButNothingElse) {
  for (const char* options : {"", "[interlace]", "[restart-interval=2]"}) {
    SCOPED_TRACE(options);
    const std::string whole = make(options);
    expect_whole(whole.substr(0, whole.size() - 1));
    expect_whole(whole.substr(0, whole.size() - 2));
    for (std::size_t lost = 4; lost < 300; lost += 7) {
      expect_refusal(whole.substr(0, whole.size() - lost));
    }
  }
}

TEST_F(Jpeg, IsRefusedWhenCutBetweenScansOrIntervals) {
  const std::string progressive = make("[interlace]");
  expect_refusal(progressive.substr(0, progressive.rfind(kScan)));
  const std::string restarting = make("[restart-interval=2]");
  expect_refusal(restarting.substr(0, restarting.rfind("\xFF\xD0")));
}

TEST_F(Jpeg, MayBePaddedButNotEndedEarly) {
  const std::string whole = make();
  expect_whole(padded(whole));
  expect_refusal(whole.substr(0, whole.size() / 2) + kEnd);
  expect_refusal(padded(whole).substr(0, whole.size() / 2) + kEnd);
}

TEST_F(Jpeg, IsJudgedAloneWhileOthersFail) {
  const std::string whole = make();
  const auto good = file("good.jpg", padded(whole));
  const auto bad = file("bad.jpg", whole.substr(0, whole.size() / 2) + kEnd);
  std::vector<std::jthread> readers;
  readers.reserve(4);
  for (int reader = 0; reader < 4; ++reader) {
    readers.emplace_back([&] {
      for (int i = 0; i < 50; ++i) {
        EXPECT_NO_THROW(read_picture(good));
        EXPECT_THROW(read_picture(bad), InputError);
      }
    });
  }
}

}  // namespace
}  // namespace smalti
