// The files of a synthetic CT series (PS3.3, A.3: the CT Image IOD), as bytes.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "io/dicom/data_set.h"
#include "smalti/volume.h"

namespace smalti::dicom {

/// Marks the files that Smalti wrote.
constexpr std::string_view kOwnImplementation = "2.25.135173101652678506978381247842775341084";

/// The grid, with its second axis turned about its centre to be at right angles to its first, as
/// DICOM's columns are to its rows.
Grid with_square_slices(const Grid& grid);

class CtFiles {
 public:
  /// The volume has square slices and finite voxels, and outlives this. The series joins the
  /// patient, study and frame of reference of `source`, or else gets new, anonymous ones.
  CtFiles(const Volume& volume, bool in_hounsfield_units, const std::optional<DataSet>& source);

  /// The file of one slice. Threads may call this at once.
  std::string encode(int z) const;

 private:
  /// Each element whole: its tag, type, length and value.
  using Elements = std::map<Tag, std::string>;

  void identify(const DataSet& source);
  void describe_values(bool in_hounsfield_units);
  void describe_grid();

  const Volume& volume_;
  Elements common_;
  double slope_ = 1;
};

}  // namespace smalti::dicom
