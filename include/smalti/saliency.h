// The object in a picture, by non-local total variation on superpixels (Alcaín Ballesteros, PhD
// thesis, Eq. 3.50-3.64).
//
// Superpixels are the vertices of a graph, in which each is joined to the k that are nearest in
// colour and position, with weights w. The gradient along an edge is sqrt(w) (u_q - u_p). A control
// map v says how much each superpixel looks like an object, and the map u, in [0, 1], minimises
//
//   kSalTerm: sum |grad u| + lambda / (2 alpha) |u - v|^2 - 1 / (2 alpha^2) |1 - delta u|^2
//   kNltv:    sum |grad u| + lambda / 2 |u - v|^2
//   kNll0:    lambda |grad u|_0 + 1 / 2 |u - v|^2
//
// Preset::kPaper takes v from colour contrast and distance to the centre. Preset::kDefault takes it
// from how each superpixel relates to the picture's border, and fits the map to the picture's
// edges.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "smalti/context.h"
#include "smalti/image.h"
#include "smalti/options.h"

namespace smalti {

enum class SaliencyModel { kSalTerm, kNltv, kNll0 };

/// What is not set follows from the preset and the model.
struct SaliencyOptions {
  Preset preset = Preset::kDefault;
  SaliencyModel model = SaliencyModel::kSalTerm;
  std::optional<int> superpixels;
  std::optional<double> compactness;
  std::optional<int> neighbours;
  std::optional<double> lambda;
  std::optional<double> alpha;
  std::optional<double> delta;
  std::optional<int> iterations;
  /// Stops early once an iteration changes the energy by no more than this.
  std::optional<double> tolerance;
};

OptionTable option_table(SaliencyOptions& options);

struct SaliencyInput {
  PictureView picture;
  /// If it has data, the control map: one channel, of any size, covering the whole picture.
  ImageView<const std::uint8_t> prior;
  bool want_details = false;
};

/// The steps on the way to the map. Each vector of floats but `energy` has a value a superpixel.
struct SaliencyDetails {
  Rectangle region;            ///< The part of the picture that `labels` covers: all but a frame.
  Image<std::int32_t> labels;  ///< At the size that the method worked at.
  std::vector<std::vector<int>> neighbours;
  std::vector<float> control;
  std::vector<float> solution;
  std::vector<double> energy;  ///< At the start, and after each iteration.
};

struct SaliencyResult {
  /// At the picture's size, from 0 for background to 255. The object is where it is 128 or more.
  Image<std::uint8_t> map;
  std::optional<Rectangle> box;  ///< Round the object, unless there is none.
  double confidence = 0;         ///< That there is an object at all, from 0 to 1.
  int superpixels = 0;
  int iterations = 0;
  bool cut =
      false;  ///< From VideoSaliency: the frame began a new shot, and owes nothing to others.
  std::optional<SaliencyDetails> details;
};

/// Throws InputError for bad options or a picture that is empty or too large.
SaliencyResult saliency(const SaliencyInput& input, const SaliencyOptions& options = {},
                        const Context& context = {});

/// 255 on the object, and 0 elsewhere.
Image<std::uint8_t> object_mask(const SaliencyResult& result);

/// The picture as RGBA, transparent but for the object. Along its outline, alpha follows the
/// colours, and the background's colour is taken out.
Picture cut_out(PictureView picture, const SaliencyResult& result, const Context& context = {});

/// The largest part of the picture with this ratio of width to height, placed where it holds the
/// most of the object, and then as near to centred on it as can be. Nothing if there is no object.
std::optional<Rectangle> best_crop(const SaliencyResult& result, double aspect);

/// Saliency for the frames of a video, in order. Each frame starts from the one before, so that the
/// map does not flicker, unless there is a cut or a change of size between them.
class VideoSaliency {
 public:
  explicit VideoSaliency(const SaliencyOptions& options = {});
  ~VideoSaliency();

  SaliencyResult next(const SaliencyInput& frame, const Context& context = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace smalti
