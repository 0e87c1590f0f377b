#include <cmath>

#include "core/option_types.h"
#include "support/expect.h"

namespace smalti {
namespace {

struct Options : testing::Test {
  int count = 3;
  std::optional<double> sigma;
  Preset preset = Preset::kDefault;
  OptionTable table{integer_option("count", "", count, 1, 9),
                    number_option("sigma", "", sigma, 0.1, 10), preset_option(preset)};
};

TEST_F(Options, AreSetByName) {
  set_option(table, "count", "9");
  set_option(table, "sigma", "2.5e-1");
  set_option(table, "preset", "paper");
  EXPECT_EQ(count, 9);
  EXPECT_EQ(sigma, 0.25);
  EXPECT_EQ(preset, Preset::kPaper);
}

TEST_F(Options, RefuseBadText) {
  for (const char* text : {"", "0", "10", "3.5", "3x", "99999999999999"}) {
    EXPECT_THAT([&] { set_option(table, "count", text); }, Refuses("count", "from 1 to 9"));
  }
  for (const char* text : {"nan", "inf", "1,5", "-1"}) {
    EXPECT_THAT([&] { set_option(table, "sigma", text); }, Refuses("sigma", text));
  }
  EXPECT_THAT([&] { set_option(table, "preset", "fast"); }, Refuses("default|paper"));
  EXPECT_THAT([&] { set_option(table, "size", "1"); }, Refuses("no option 'size'"));
}

TEST_F(Options, ValidationChecksFieldsAndKeepsThem) {
  sigma = 1.0 / 3;
  validate(table);
  EXPECT_EQ(sigma, 1.0 / 3);
  sigma = NAN;
  EXPECT_THAT([&] { validate(table); }, Refuses("sigma"));
}

}  // namespace
}  // namespace smalti
