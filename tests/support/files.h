// Files for tests: a temporary folder, and the real data.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>
#include <string>
#include <string_view>

namespace smalti {

/// A path under $SMALTI_DATA, or else under ../shared/data beside the source tree. The data are
/// not part of the project: a test skips itself if the path does not exist.
inline std::filesystem::path real_data(const std::filesystem::path& relative) {
  const char* folder = std::getenv("SMALTI_DATA");
  return (folder != nullptr ? folder : SMALTI_DEFAULT_DATA) / relative;
}

inline std::string read_bytes(const std::filesystem::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

inline void write_bytes(const std::filesystem::path& path, std::string_view bytes) {
  EXPECT_TRUE(std::ofstream(path, std::ios::binary) << bytes << std::flush) << path;
}

/// A fixture with an empty folder of its own, which is removed afterwards.
class FolderTest : public testing::Test {
 protected:
  FolderTest() {
    std::string name = std::filesystem::temp_directory_path() / "smalti-test-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot create " + name);
    folder_ = name;
  }
  ~FolderTest() override {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  const std::filesystem::path& folder() const { return folder_; }
  std::filesystem::path path(const std::filesystem::path& name) const { return folder_ / name; }

  /// Makes a file in the folder and returns its path.
  std::filesystem::path file(const std::filesystem::path& name, std::string_view bytes) const {
    write_bytes(path(name), bytes);
    return path(name);
  }

  /// The names in the folder, hidden ones too.
  std::set<std::string> names() const {
    std::set<std::string> found;
    for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
      found.insert(entry.path().filename());
    }
    return found;
  }

 private:
  std::filesystem::path folder_;
};

}  // namespace smalti
