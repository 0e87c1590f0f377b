// The elements of a DICOM file, for slides and volumes alike. Debian's GDCM ends the process on a
// failed assertion where one bit of a header is wrong, so its parser is not used.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "io/dicom/data_set.h"
#include "io/source_file.h"

namespace smalti::dicom {

/// Whether the file has the preamble and the letters "DICM".
bool has_magic(const SourceFile& file);

/// The same, or it starts with a likely element, as the files of old scanners do.
bool may_be_dicom(const SourceFile& file);

/// Where an element lies. A tag of 0 means no sequence.
struct Place {
  Tag outermost = 0;
  Tag innermost = 0;
  /// Of the outermost sequence, from 0.
  std::size_t item = 0;
};

/// An element up to its value.
struct Element {
  static constexpr std::uint32_t kUndefinedLength = 0xffff'ffff;

  Tag tag = 0;
  std::string type;  ///< Empty if the file does not give it.
  std::uint32_t length = 0;
  std::uint64_t offset = 0;  ///< Of the value.
};

/// Its functions throw InputError, with the cause alone, if the file is cut short or damaged.
class Reader {
 public:
  /// Gets each short value that is not private.
  using Visit = std::function<void(const Place& place, Tag tag, std::string_view value)>;

  /// Reads the file's own group, which comes first. The file must outlive the reader.
  explicit Reader(const SourceFile& file);

  const DataSet& file_group() const { return file_group_; }
  bool big_endian() const { return big_endian_; }

  /// Reads the rest of the header, and gives the element of the pixels unless the file has none.
  std::optional<Element> read_to_pixels(const Visit& visit);

  /// As the file's own, but offsets count inflated bytes if the transfer syntax is deflated.
  void require(std::uint64_t offset, std::uint64_t count) const;
  void read(std::uint64_t offset, std::span<std::uint8_t> bytes) const;

 private:
  std::uint64_t size() const { return inflated_ ? buffer_.size() : file_.size(); }
  /// Valid until the next call.
  std::string_view peek(std::size_t count);
  std::string_view take(std::size_t count);
  std::uint32_t number(std::size_t size);
  Element read_element(bool explicit_types);
  void read_value(const Element& element, bool explicit_types, Place place, int depth,
                  const Visit& visit);
  void inflate_the_rest();

  const SourceFile& file_;
  DataSet file_group_;
  bool big_endian_ = false;
  bool inflated_ = false;
  std::string buffer_;
  std::uint64_t buffer_offset_ = 0;
  std::uint64_t offset_ = 0;
};

}  // namespace smalti::dicom
