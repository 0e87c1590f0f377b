#include "io/photo/panel_sheet.h"

#include <vips/vips8>

#include "support/expect.h"
#include "support/files.h"

namespace smalti {
namespace {

using PanelSheets = FolderTest;

TEST_F(PanelSheets, HoldScaledPanelsUnderTheirCaptions) {
  const PanelSheet sheet{2, 1, 50, {"<MR> & CT", ""}, {{10, 20}, {30, 40}, {50, 60}, {70, 80}}};
  write_panel_sheet(path("sheet.png"), sheet);
  const auto image = vips::VImage::pngload(path("sheet.png").c_str()).copy_memory();
  EXPECT_EQ(image.bands(), 1);
  EXPECT_EQ(image.format(), VIPS_FORMAT_UCHAR);
  ASSERT_EQ(image.width(), 204);
  const int top = image.height() - 104;
  for (int i = 0; i < 8; ++i) {
    const auto square = image.crop(i / 2 % 2 * 104 + i % 2 * 50, top + i / 4 * 54, 50, 50);
    EXPECT_EQ(square.min(), 10 * (i + 1));
    EXPECT_EQ(square.max(), 10 * (i + 1));
  }
  EXPECT_GT(image.crop(0, 0, 100, top).max(), 200);
  EXPECT_EQ(image.crop(100, 0, 104, top).max(), 0);
}

TEST_F(PanelSheets, MixColourWithGrey) {
  write_panel_sheet(path("sheet.png"), {1, 1, 20, {"a", "b"}, {{10}, {20, 30, 40}}});
  const auto image = vips::VImage::pngload(path("sheet.png").c_str()).copy_memory();
  EXPECT_THAT(image.getpoint(0, image.height() - 1), testing::ElementsAre(10, 10, 10));
  EXPECT_THAT(image.getpoint(43, image.height() - 1), testing::ElementsAre(20, 30, 40));
}

TEST_F(PanelSheets, RefuseSizesThatDisagree) {
  const auto writing = [&](const PanelSheet& sheet) {
    return [this, sheet] { write_panel_sheet(path("sheet.png"), sheet); };
  };
  EXPECT_THAT(writing({1, 1, 0, {"a"}, {{1}}}), Refuses("scale"));
  EXPECT_THAT(writing({1, 1, 1, {"a", "b"}, {{1}}}), Refuses("whole rows"));
  EXPECT_THAT(writing({2, 1, 1, {"a"}, {{1}}}), Refuses("not 2 x 1"));
  EXPECT_THAT(names(), testing::IsEmpty());
}

}  // namespace
}  // namespace smalti
