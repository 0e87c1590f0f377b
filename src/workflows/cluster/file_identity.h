// Telling whether a file is the one that it was, or that another machine sees.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>

namespace smalti::cluster {

/// Differs once any of the files has been written to or replaced, even by one of the same size and
/// date. It is the same on all machines that mount the files.
std::string identity_of(std::span<const std::filesystem::path> files);

/// CRC-64, going on from that of the bytes before.
std::uint64_t checksum(std::span<const std::byte> bytes, std::uint64_t before = 0);

}  // namespace smalti::cluster
