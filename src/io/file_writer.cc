#include "io/file_writer.h"

#include <fmt/format.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "io/staging_names.h"
#include "smalti/error.h"

namespace smalti {

void fail_to_write(const std::filesystem::path& path, int error) {
  throw Error(fmt::format("cannot write {}: {}", without_staging(path),
                          std::generic_category().message(error)));
}

FileWriter::FileWriter(std::filesystem::path path)
    : path_(std::move(path)), file_(std::fopen(path_.c_str(), "wbe")) {
  if (!file_) fail_to_write(path_, errno);
}

void FileWriter::write(const void* bytes, std::size_t count) {
  if (std::fwrite(bytes, 1, count, file_.get()) != count) fail_to_write(path_, errno);
}

void FileWriter::close() {
  if (std::fclose(file_.release()) != 0) fail_to_write(path_, errno);
}

}  // namespace smalti
