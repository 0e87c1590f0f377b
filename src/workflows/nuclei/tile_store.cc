#include "workflows/nuclei/tile_store.h"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <cerrno>
#include <string_view>
#include <system_error>
#include <utility>

#include "io/work_files.h"
#include "smalti/error.h"
#include "workflows/cluster/file_identity.h"

namespace smalti::nuclei {
namespace {

namespace fs = std::filesystem;
using cluster::checksum;

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "Smalti's finished tiles, format ";
constexpr int kFormat = 1;

using RecordHead = std::array<std::uint64_t, 2>;  // The tile, and the size of its data.
constexpr std::size_t kRecordOverhead = sizeof(RecordHead) + sizeof(std::uint64_t);

template <class T>
std::span<std::byte> bytes_of(T& value) {
  return std::as_writable_bytes(std::span(&value, 1));
}

[[noreturn]] void refuse(const fs::path& path, std::string_view cause) {
  throw InputError(fmt::format("cannot keep finished tiles in {}: {}", path.string(), cause));
}

}  // namespace

fs::path store_path(const fs::path& output) { return named_after(output, ".", ".resume"); }

TileStore::TileStore(fs::path path, const std::string& key)
    : path_(std::move(path)), file_(open_locked(path_)) {
  if (!file_) {
    refuse(path_, errno == EWOULDBLOCK ? "another job is writing the same output"
                                       : std::generic_category().message(errno));
  }
  if (!fs::is_regular_file(path_)) refuse(path_, "it is not a regular file");
  const std::string header = fmt::format("{}{}\n{}", kMagic, kFormat, key) + '\0';
  header_size_ = header.size();
  key_checksum_ = checksum(std::as_bytes(std::span(header)));

  std::string present(header.size(), '\0');
  present.resize(read_at(0, std::as_writable_bytes(std::span(present))));
  // After a power cut, a new file may have its length and only zeros.
  const bool blank = present.find_first_not_of('\0') == std::string::npos;
  if (!blank && !present.starts_with(kMagic) && !kMagic.starts_with(present)) {
    refuse(path_, "some other file has that name");
  }
  if (present == header) {
    found_ = Found::kThisJob;
    const std::uint64_t end = fs::file_size(path_);
    size_ = header_size_;
    while (const std::optional<Record> record = record_at(size_, end)) {
      offsets_[record->tile] = size_;
      size_ += kRecordOverhead + record->data.size();
    }
    resumed_size_ = size_;
  } else if (!blank && !header.starts_with(present)) {
    found_ = Found::kAnotherJob;
  }
  if (ftruncate(fileno(file_.get()), static_cast<off_t>(size_)) != 0) fail_to_write(path_, errno);
  if (size_ > 0) return;
  try {
    append(std::as_bytes(std::span(header)));
  } catch (const Error&) {
    unlink(path_.c_str());
    throw;
  }
}

// The file goes while it is still locked.
TileStore::~TileStore() {
  if (discarded_ || size_ == header_size_) unlink(path_.c_str());
}

std::size_t TileStore::read_at(std::uint64_t offset, std::span<std::byte> bytes) const {
  std::size_t done = 0;
  while (done < bytes.size()) {
    const ssize_t count = pread(fileno(file_.get()), &bytes[done], bytes.size() - done,
                                static_cast<off_t>(offset + done));
    if (count <= 0) break;
    done += count;
  }
  return done;
}

void TileStore::append(std::span<const std::byte> bytes) {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count = pwrite(fileno(file_.get()), &bytes[done], bytes.size() - done,
                                 static_cast<off_t>(size_ + done));
    if (count < 0) fail_to_write(path_, errno);
    done += count;
  }
  size_ += bytes.size();
}

std::optional<TileStore::Record> TileStore::record_at(std::uint64_t offset,
                                                      std::uint64_t end) const {
  RecordHead head{};
  if (end < offset + kRecordOverhead || read_at(offset, bytes_of(head)) != sizeof head ||
      head[1] > end - offset - kRecordOverhead) {
    return std::nullopt;
  }
  Record record{head[0], std::vector<std::byte>(head[1])};
  std::uint64_t stated = 0;
  read_at(offset + sizeof head, record.data);
  read_at(offset + sizeof head + record.data.size(), bytes_of(stated));
  if (stated != checksum(record.data, checksum(bytes_of(head), key_checksum_))) return std::nullopt;
  return record;
}

std::vector<std::byte> TileStore::load(std::size_t tile) const {
  std::optional<Record> record = record_at(offsets_.at(tile), resumed_size_);
  if (!record || record->tile != tile) {
    throw Error(path_.string() + " changed while the job ran; run it again");
  }
  return std::move(record->data);
}

void TileStore::save(std::size_t tile, std::span<const std::byte> data) {
  RecordHead head{tile, data.size()};
  std::uint64_t sum = checksum(data, checksum(bytes_of(head), key_checksum_));
  std::vector<std::byte> record;
  record.reserve(kRecordOverhead + data.size());
  for (const std::span<const std::byte> part :
       std::array<std::span<const std::byte>, 3>{bytes_of(head), data, bytes_of(sum)}) {
    record.insert(record.end(), part.begin(), part.end());
  }
  const std::lock_guard lock(mutex_);
  append(record);
}

}  // namespace smalti::nuclei
