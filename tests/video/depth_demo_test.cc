#include "workflows/demo/depth_demo.h"

#include "support/expect.h"
#include "support/files.h"

namespace smalti {
namespace {

using DepthDemoTest = FolderTest;

TEST_F(DepthDemoTest, EveryCaseGainsAndNothingIsReplacedUnasked) {
  const DepthDemo demo = run_depth_demo(path("new"), false, {});
  ASSERT_EQ(demo.cases.size(), 4U);
  for (const DepthDemo::Case& outcome : demo.cases) {
    EXPECT_GT(outcome.psnr_after, outcome.psnr_before + 2) << outcome.name;
  }
  EXPECT_TRUE(std::filesystem::exists(demo.picture));
  EXPECT_THAT([&] { run_depth_demo(path("new"), false, {}); }, Refuses("--force"));
}

}  // namespace
}  // namespace smalti
