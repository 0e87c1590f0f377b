// Seeded atlases with texture everywhere, so that there is nothing to skip.
#pragma once

#include <cmath>
#include <random>
#include <vector>

#include "core/box.h"
#include "core/execution.h"
#include "smalti/synthesis.h"

namespace smalti {

/// Sources of about 0 to 255 with noise of 8, and outputs of about -1000 to 3000.
struct TexturedAtlas {
  static constexpr double kNoise = 8;

  TexturedAtlas(const Extent& size, int atlases, unsigned seed = 1)
      : sources(atlases + 1), outputs(atlases + 1) {
    parallel_for(sources.size(), [&](std::size_t i) {
      std::mt19937 random(seed * 1000 + i);
      std::normal_distribution<float> noise;
      const float dx = noise(random);
      const float dy = noise(random);
      sources[i] = outputs[i] = Volume(Grid{size, {}});
      for_each_voxel({{}, size}, [&](int x, int y, int z) {
        const float wave =
            std::sin(0.37F * (x + dx) + 0.11F * z) * std::cos(0.29F * (y + dy) - 0.23F * z);
        sources[i](x, y, z) = 128 + 100 * wave + kNoise * noise(random);
        outputs[i](x, y, z) = (wave > 0.3F ? 2900 : wave < -0.3F ? -900 : 40) + 30 * noise(random);
      });
    });
    target = std::move(sources.back());
    sources.pop_back();
    outputs.pop_back();
  }

  SynthesisInput input() const {
    SynthesisInput input;
    input.target = target.view();
    for (const Volume& source : sources) input.sources.push_back(source.view());
    for (const Volume& output : outputs) input.outputs.push_back(output.view());
    if (!mask.voxels.empty()) input.mask = mask.view();
    return input;
  }

  std::vector<Volume> sources;
  std::vector<Volume> outputs;
  Volume target;
  Mask mask;  ///< None, unless it is set.
};

}  // namespace smalti
