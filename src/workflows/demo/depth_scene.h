// A generated scene whose true depth is known, and the damage that codecs and sensors do to it.
#pragma once

#include <cstdint>

#include "smalti/image.h"

namespace smalti::depth_demo {

struct Scene {
  Picture colour;
  Image<std::uint16_t> millimetres;
  /// 8-bit inverse distance, as in view-plus-depth video.
  Picture levels;
};

/// The level of a distance, from 0 to 255 within the scene.
double level_at(double metres);

/// Balls and thin posts on a tiled floor, before a wall.
Scene make_scene(int width, int height);

/// As an intra codec leaves it: the cosine transform of each 8x8 block is quantised with H.264's
/// step for this QP. Requires whole blocks.
Picture compress(const Picture& levels, int qp);

/// Noise that grows with the square of the distance, and no readings in the shadows of a projector
/// beside the camera.
Image<std::uint16_t> sense(const Image<std::uint16_t>& millimetres);

/// The pixel in the middle of each block of this side.
Picture shrink(const Picture& levels, int factor);

Picture add_noise(const Picture& picture, double sigma);

}  // namespace smalti::depth_demo
