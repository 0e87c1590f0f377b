// Defaults, layouts, threads and refusals.
#include <atomic>

#include "bilateral/support.h"
#include "support/expect.h"

namespace smalti {
namespace {

using Byte = std::uint8_t;
constexpr BilateralMethod kMethods[] = {BilateralMethod::kDirect, BilateralMethod::kHistogram};

template <class T>
Image<T> mapped(const Image<Byte>& image, double scale, double offset = 0) {
  return make_image<T>(image.width(), image.height(), image.channels(),
                       [&](int x, int y, int c) { return offset + image(x, y, c) * scale; });
}

template <class T>
double default_sigma(const Image<T>& image) {
  return bilateral_defaults({}, image).sigma_range.value_or(NAN);
}

TEST(BilateralDefaults, TheRadiusAndSigmaSpaceFollowEachOther) {
  const auto image = patches<Byte>(4, 4, 1);
  EXPECT_EQ(bilateral_defaults({}, image).radius, 4);
  EXPECT_EQ(bilateral_defaults({}, image).sigma_space, 3);
  EXPECT_EQ(bilateral_defaults({.radius = 8}, image).sigma_space, 6);
  EXPECT_EQ(bilateral_defaults({.sigma_space = 10}, image).radius, 15);
  EXPECT_EQ(bilateral_defaults({.sigma_space = 1e20}, image).radius, 255);
}

TEST(BilateralDefaults, SigmaRangeIsTheSameShareOfAnyWhite) {
  const auto image = patches<Byte>(60, 40, 3);
  EXPECT_DOUBLE_EQ(default_sigma(image), 25);
  EXPECT_DOUBLE_EQ(default_sigma(mapped<std::uint16_t>(image, 257)), 25 * 257);
  EXPECT_NEAR(default_sigma(mapped<std::uint16_t>(image, 16)), 25 * 16, 2);
  EXPECT_DOUBLE_EQ(default_sigma(mapped<float>(image, 1)), 25);
  auto unit = mapped<float>(image, 1 / 255.0);
  for (int x = 0; x < 60; ++x) {
    unit(x, 0) = unit(x, 1) = NAN;
    unit(x, 2) = unit(x, 3) = std::numeric_limits<float>::lowest();
  }
  unit(9, 9) = 1e6;
  EXPECT_DOUBLE_EQ(default_sigma(unit), 25 / 255.0);
}

TEST(BilateralDefaults, ADarkOrDullPictureIsAlikeInEveryType) {
  for (const auto& [scale, offset] : {std::pair(0.5, 0), {0.05, 0}, {0.1, 200}}) {
    const auto image = mapped<Byte>(patches<Byte>(60, 40, 3), scale, offset);
    EXPECT_DOUBLE_EQ(default_sigma(mapped<float>(image, 1)), 25);
    EXPECT_DOUBLE_EQ(default_sigma(mapped<float>(image, 1 / 255.0)), 25 / 255.0);
    EXPECT_DOUBLE_EQ(default_sigma(mapped<std::uint16_t>(image, 1)), 25);
    EXPECT_DOUBLE_EQ(default_sigma(mapped<std::uint16_t>(image, 257)), 25 * 257);
    EXPECT_LE(difference(filtered(mapped<float>(image, 1), {}), filtered(image, {})), 1);
  }
}

TEST(BilateralDefaults, KeepEdgesFarFromZero) {
  const auto image =
      make_image<float>(20, 8, 1, [](int x, int, int) { return x < 10 ? 290 : 300; });
  EXPECT_LT(difference(filtered(image, {}), image), 0.01);
}

TEST(Bilateral, MayWriteOverItsImageOrItsGuide) {
  for (const BilateralMethod method : kMethods) {
    const BilateralOptions options{.method = method};
    auto image = patches<Byte>(600, 90, 1);
    auto guide = patches<Byte>(600, 90, 1, 2);
    const auto joint = filtered(image, guide, options);
    joint_bilateral(image, guide, guide.view(), options);
    EXPECT_EQ(difference(guide, joint), 0);
    const auto plain = filtered(image, options);
    bilateral(image, image.view(), options);
    EXPECT_EQ(difference(image, plain), 0);
  }
}

TEST(Bilateral, TakesCropsAndRowsThatRunUpwards) {
  for (const BilateralMethod method : kMethods) {
    const auto whole = patches<Byte>(50, 20, 3);
    const ImageView<const Byte> part{&whole(5, 14), 37, 12, 3, -150};
    const auto expected = filtered(make_image<Byte>(37, 12, 3, part), {.method = method});
    auto out = make_image<Byte>(50, 20, 3, [](int, int, int) { return 7; });
    bilateral(part, out.view().crop({2, 1, 37, 12}), {.method = method});
    const auto framed = make_image<Byte>(50, 20, 3, [&](int x, int y, int c) {
      return x >= 2 && x < 39 && y >= 1 && y < 13 ? expected(x - 2, y - 1, c) : 7;
    });
    EXPECT_EQ(difference(out, framed), 0);
  }
}

TEST(Bilateral, DoesNotDependOnThreads) {
  const auto image = patches<float>(530, 150, 1);
  for (const BilateralMethod method : kMethods) {
    const BilateralOptions options{.method = method, .radius = 2};
    EXPECT_EQ(difference(filtered(image, options, {.threads = 1}),
                         filtered(image, options, {.threads = 2})),
              0);
  }
}

TEST(Bilateral, ReportsProgressAndStopsWhenCancelled) {
  const auto image = patches<Byte>(20, 400, 1);
  for (const BilateralMethod method : kMethods) {
    double last = 0;
    filtered(image, {.method = method}, {.progress = [&](auto, double done) { last = done; }});
    EXPECT_EQ(last, 1);
    std::atomic<bool> cancel = false;
    const Context context{.progress = [&](auto, double done) { cancel = done > 0; },
                          .cancel = &cancel};
    EXPECT_THROW(filtered(image, {.method = method}, context), Cancelled);
  }
}

TEST(Bilateral, TablesAreFunctions) {
  const auto f = spatial_table({1, 2, 3, 4, 5, 6, 7, 8, 9});
  EXPECT_EQ(f(1, -1), 3);
  EXPECT_EQ(f(-2, 0), 0);
  const auto g = range_table({4, 2, 1});
  EXPECT_EQ(g(0.5), 3);
  EXPECT_EQ(g(1e30), 1);
  EXPECT_THAT([] { spatial_table({1, 1, 1, 1}); }, Refuses("odd side"));
  EXPECT_THAT([] { range_table({}); }, Refuses("no weights"));
}

TEST(Bilateral, RefusesImagesThatDoNotFit) {
  const auto image = patches<Byte>(6, 5, 3);
  Image<Byte> grey(6, 5);
  EXPECT_THAT([&] { filtered(image, patches<float>(5, 6, 1), {}); }, Refuses("6 x 5", "5 x 6"));
  EXPECT_THAT([&] { bilateral(image, grey.view()); }, Refuses("3 channels", "output"));
  EXPECT_THAT([&] { filtered(Image<Byte>(), {}); }, Refuses("no pixels"));
  EXPECT_THAT([&] { filtered(patches<Byte>(2, 2, 5), {}); }, Refuses("5 channels"));
  EXPECT_THAT([&] { filtered(image, {}, {.device = "cuda:99"}); }, Refuses("cuda"));
  EXPECT_THAT([&] { filtered(image, {.method = BilateralMethod::kHistogram}, {.device = "cuda"}); },
              Refuses("cpu for the histogram method"));
  const auto flow = make_image<float>(3, 3, 2, [](int x, int, int) { return x - 1; });
  EXPECT_THAT([&] { filtered(flow, {}); }, Refuses("alpha", "-1"));
}

TEST(Bilateral, RefusesOptionsThatMakeNoSense) {
  const auto image = patches<std::uint16_t>(16, 5, 3);
  const auto with = [&](const BilateralOptions& options) {
    return [&image, options] { filtered(image, options); };
  };
  constexpr auto kHistogram = BilateralMethod::kHistogram;
  EXPECT_THAT(with({.radius = -1}), Refuses("radius"));
  EXPECT_THAT(with({.radius = 256}), Refuses("255", "histogram"));
  EXPECT_THAT(with({.sigma_range = 0}), Refuses("sigma-range"));
  EXPECT_THAT(with({.sigma_space = NAN}), Refuses("sigma-space"));
  EXPECT_THAT(with({.bins = 64}), Refuses("histogram"));
  EXPECT_THAT(with({.method = kHistogram, .bins = 8}), Refuses("bins"));
  EXPECT_THAT(with({.method = kHistogram, .window = BilateralWindow::kDisc}), Refuses("square"));
  EXPECT_THAT(with({.method = kHistogram, .weights = WeightSpace::kLab}), Refuses("luma"));
  EXPECT_THAT(with({.method = kHistogram, .sigma_range = 10}), Refuses("too coarse"));
  EXPECT_THAT(with({.spatial_function = [](int, int) { return 0; }}), Refuses("0 all over"));
  EXPECT_THAT(with({.spatial_function = [](int dx, int) { return dx; }}), Refuses("negative"));
  EXPECT_THAT(with({.range_function = [](double d) { return 1 / d; }}), Refuses("inf at 0"));
}

}  // namespace
}  // namespace smalti
