// Running one test body on the processor and on each GPU back end. Link with smalti_gpu.
//
//   using Filter = DeviceTest;
//   TEST_P(Filter, TinyPicture) { filter(..., context); }
//   SMALTI_TEST_ON(Filter, "cpu", "cuda", "opencl");
//
// Names end in /cpu, /cuda and /opencl. .ci/opencl runs those with `Tiny` under Oclgrind.
#pragma once

#include <gtest/gtest.h>

#include <string>

#include "smalti/context.h"
#include "smalti/devices.h"

namespace smalti {

/// Its context names the device. The test is skipped if the machine has none of that kind.
class DeviceTest : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    context.device = GetParam();
    if (!on_gpu()) return;
    for (const DeviceEntry& entry : list_devices()) {
      if (entry.id == GetParam()) GTEST_SKIP() << entry.description;
    }
  }

  bool on_gpu() const { return context.device != "cpu"; }

  Context context;
};

}  // namespace smalti

#define SMALTI_TEST_ON(suite, ...)                                  \
  INSTANTIATE_TEST_SUITE_P(On, suite, testing::Values(__VA_ARGS__), \
                           [](const auto& test) { return test.param; })
