// The default model: the birth map proposes the marks and scores them.
#include <algorithm>
#include <utility>

#include "methods/nuclei/birth_map/birth_map.h"
#include "methods/nuclei/gpu/models.h"
#include "methods/nuclei/model.h"
#include "methods/nuclei/tiling.h"

namespace smalti::nuclei {
namespace {

static_assert(birth_map::kMicrometresPerPixel == kWorkingPixel);
static_assert(kTileStep % birth_map::kAlignment == 0);
static_assert(birth_map::kMostOffset <= kFarthestStray);

constexpr int kMargin = std::max(
    birth_map::kMargin, round_up(kLongestSemiAxis + kFarthestStray, birth_map::kAlignment));

class LearnedModel final : public Model {
 public:
  LearnedModel(const NucleiOptions& options, Proposer proposer)
      : Model({.name = "learned " + std::string(birth_map::model_id()),
               .defaults = {.min_score = 1.0 * birth_map::kNeutralScore / birth_map::kCertain,
                            .overlap = 0.35,
                            .iterations = 4},
               .alignment = birth_map::kAlignment,
               .margin = kMargin,
               .surround = Surround::kWhite,
               .longest_semi_axis = kLongestSemiAxis,
               .delta = {1, 0.1},
               .beta = {1000, 8000},
               .rebirth = true},
              options),
        propose_(std::move(proposer)) {}

  std::vector<Candidate> births(PictureView window, const Rectangle& /*place*/) const override {
    constexpr int kSpare = kMargin - birth_map::kMargin;
    constexpr int kFiner = kSubpixels / birth_map::kSubpixels;
    const auto semi_axis = [](int length) {
      return static_cast<std::uint16_t>(std::min(length * kFiner, kLongestSemiAxis * kSubpixels));
    };
    std::vector<Candidate> births;
    for (const birth_map::Proposal& proposal : propose_(window.crop(
             {kSpare, kSpare, window.width - 2 * kSpare, window.height - 2 * kSpare}))) {
      static_assert(birth_map::kCertain == kBestScore);
      if (proposal.score < settings().min_score * kBestScore) continue;
      births.push_back(
          {.x = proposal.x * kFiner + kSpare * kSubpixels,
           .y = proposal.y * kFiner + kSpare * kSubpixels,
           .semi_major = semi_axis(proposal.semi_major),
           .semi_minor = semi_axis(proposal.semi_minor),
           .angle = static_cast<std::uint16_t>(proposal.angle * (kHalfTurn / birth_map::kHalfTurn)),
           .score = proposal.score});
    }
    return births;
  }

 private:
  Proposer propose_;
};

}  // namespace

std::unique_ptr<Model> learned_model(const NucleiOptions& options, std::shared_ptr<Gpu> gpu) {
  return std::make_unique<LearnedModel>(options,
                                        gpu ? propose_on(std::move(gpu)) : birth_map::propose);
}

}  // namespace smalti::nuclei
