// What the tests of volume files share. Nothing here uses the library's writer or its compression.
#pragma once

#include <zlib.h>

#include <algorithm>
#include <string>
#include <vector>

#include "smalti/volume_file.h"
#include "support/expect.h"
#include "support/files.h"

namespace smalti {

using Rows = std::array<std::array<double, 4>, 3>;

/// Fails a test during which anything is printed to stderr.
class VolumeFileTest : public FolderTest {
 protected:
  void SetUp() override { testing::internal::CaptureStderr(); }
  void TearDown() override { EXPECT_EQ(testing::internal::GetCapturedStderr(), ""); }

  /// A callable that reads these bytes as a file of this name.
  auto reading(const std::string& name, std::string_view bytes) const {
    return [path = file(name, bytes)] { return read_volume(path); };
  }
  Volume read(const std::string& name, std::string_view bytes) const {
    return reading(name, bytes)();
  }
};

template <class T>
std::string bytes_of(const std::vector<T>& values, bool big_endian = false) {
  std::string bytes;
  for (const T& value : values) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    if (big_endian) std::reverse(bytes.end() - sizeof value, bytes.end());
  }
  return bytes;
}

enum Wrapper { kZlib = 15, kGzip = 31 };

inline std::string deflated(std::string bytes, Wrapper wrapper = kGzip) {
  z_stream stream{};
  deflateInit2(&stream, 6, Z_DEFLATED, wrapper, 8, Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(bytes.data());
  stream.avail_in = bytes.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  EXPECT_EQ(deflate(&stream, Z_FINISH), Z_STREAM_END);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

inline void expect_geometry(const Grid& grid, const Rows& rows, double tolerance = 1e-5) {
  for (int i = 0; i < 3; ++i) {
    EXPECT_THAT(grid.to_world.rows[i], testing::Pointwise(testing::DoubleNear(tolerance), rows[i]))
        << "row " << i;
  }
}

}  // namespace smalti
