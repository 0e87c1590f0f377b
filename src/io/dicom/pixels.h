// From a file's pixels to values.
#pragma once

#include <span>
#include <vector>

#include "io/dicom/fragments.h"
#include "io/dicom/image.h"

namespace smalti::dicom {

/// Its functions throw InputError, with the cause alone. Threads may read frames at once.
class Pixels {
 public:
  /// The image is a supported scan, and outlives this.
  explicit Pixels(const Image& image);

  /// The slice's values, rescaled. Padding becomes air: -1024 in a CT, and otherwise 0.
  void read(const Slice& slice, std::span<float> values) const;

 private:
  const Image& image_;
  SourceFile file_;
  Reader reader_;
  std::vector<Fragments> compressed_;
};

}  // namespace smalti::dicom
