// Putting one folder in the place of another by a single rename.
#pragma once

#include <filesystem>
#include <set>

#include "io/work_files.h"

namespace smalti {

/// Whether nothing but `replaced` would be lost if `staging`, which lies in the folder, took its
/// place: no other file, no owner, permission or access list, and not the working directory. Gives
/// `staging` the folder's permissions.
bool may_swap(const std::filesystem::path& folder, const StagingFolder& staging,
              const std::set<std::filesystem::path>& replaced);

/// Puts `staging` in the folder's place, and what the folder held, if `force` allows it to hold
/// anything, in `beside`. False, with nothing changed, where that cannot be done: for a mount point
/// or, on NFS, for a folder that holds files.
bool swap_folder(const std::filesystem::path& folder, const StagingFolder& staging,
                 const StagingFolder& beside, const std::set<std::filesystem::path>& replaced,
                 bool force);

}  // namespace smalti
