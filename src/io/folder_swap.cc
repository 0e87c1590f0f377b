#include "io/folder_swap.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <map>
#include <string>
#include <tuple>

namespace smalti {
namespace {

namespace fs = std::filesystem;

/// Access lists and security labels are among the extended attributes.
auto access_to(const fs::path& folder) {
  std::map<std::string, std::string> attributes;
  std::string names(XATTR_LIST_MAX, '\0');
  names.resize(std::max<ssize_t>(listxattr(folder.c_str(), names.data(), names.size()), 0));
  for (std::size_t at = 0; at < names.size(); at = names.find('\0', at) + 1) {
    std::string& value = attributes[&names[at]];
    value.resize(XATTR_SIZE_MAX);
    value.resize(
        std::max<ssize_t>(getxattr(folder.c_str(), &names[at], value.data(), value.size()), 0));
  }
  struct stat status {};
  stat(folder.c_str(), &status);
  return std::tuple(status.st_uid, status.st_gid, status.st_mode, attributes);
}

}  // namespace

bool may_swap(const fs::path& folder, const StagingFolder& staging,
              const std::set<fs::path>& replaced) {
  // The user's shell would be left in the folder that is removed.
  if (std::error_code gone; fs::equivalent(folder, ".", gone)) return false;
  std::error_code error;
  for (const fs::path& entry : fs::directory_iterator(folder, error)) {
    if (!replaced.contains(entry) && entry != staging.path().parent_path()) return false;
  }
  if (error) return false;
  fs::permissions(staging.path(), fs::status(folder).permissions(), error);
  return access_to(staging.path()) == access_to(folder);
}

bool swap_folder(const fs::path& folder, const StagingFolder& staging, const StagingFolder& beside,
                 const std::set<fs::path>& replaced, bool force) {
  const fs::path inside = staging.path().parent_path();
  const fs::path outside = beside.path() / inside.filename();
  const fs::path other = outside / staging.path().filename();
  if (std::rename(inside.c_str(), outside.c_str()) != 0) return false;
  // This replaces only an empty folder.
  if (std::rename(other.c_str(), folder.c_str()) == 0) return true;
  if (!force ||
      renameat2(AT_FDCWD, other.c_str(), AT_FDCWD, folder.c_str(), RENAME_EXCHANGE) != 0) {
    if (std::rename(outside.c_str(), inside.c_str()) != 0) fail_to_write(folder, errno);
    return false;
  }
  // What was put there since may_swap() looked.
  for (const fs::path& entry : fs::directory_iterator(other)) {
    const fs::path own_place = folder / entry.filename();
    if (!replaced.contains(own_place)) fs::rename(entry, own_place);
  }
  return true;
}

}  // namespace smalti
