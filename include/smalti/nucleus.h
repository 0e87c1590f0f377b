// The records that the search for nuclei shares with the files that hold slides and results.
#pragma once

namespace smalti {

/// Micrometres from one full-resolution pixel to the next.
struct PixelSize {
  double x = 0;
  double y = x;

  bool operator==(const PixelSize&) const = default;
};

/// The pixel sizes that are taken, in micrometres.
constexpr double kFinestPixel = 0.05;
constexpr double kCoarsestPixel = 2.5;

/// The ellipse is in full-resolution pixels, with the origin at the first pixel's corner. The area
/// and the eccentricity are those on the slide, whatever the pixels' shape.
struct Nucleus {
  double x = 0;
  double y = 0;
  double semi_major = 0;
  double semi_minor = 0;
  double angle = 0;  ///< Of the major axis, in radians from x toward y, in [0, pi).
  double area = 0;   ///< In square micrometres.
  double eccentricity = 0;
  double haematoxylin = 0;  ///< Its mean optical density inside the ellipse.
  double score = 0;         ///< From 0 to 1; the higher, the surer.

  bool operator==(const Nucleus&) const = default;
};

}  // namespace smalti
