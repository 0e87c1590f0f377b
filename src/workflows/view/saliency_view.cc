// The routes of the saliency workbench.
#include <fmt/format.h>

#include <mutex>
#include <set>

#include "core/execution.h"
#include "io/photo/memory_gate.h"
#include "io/photo/photo_folder.h"
#include "methods/saliency/settings.h"
#include "smalti/error.h"
#include "smalti/photo_file.h"
#include "smalti/saliency_scores.h"
#include "workflows/saliency/map_file.h"
#include "workflows/view/area_mean.h"
#include "workflows/view/command_line.h"
#include "workflows/view/packet.h"
#include "workflows/view/views.h"

namespace smalti::view {
namespace {

namespace fs = std::filesystem;

/// The method and the scores see every pixel, but the page is sent no more than this along a side.
constexpr int kShownSide = 1280;

struct Item {
  fs::path photo;
  std::optional<fs::path> mask;
};

struct Loaded {
  explicit Loaded(const Item& item) : photo(read_picture(item.photo)) {
    if (!item.mask) return;
    mask = read_mask(*item.mask);
    if (mask.width() != photo.width() && mask.width() == photo.height() &&
        mask.height() == photo.width()) {
      throw InputError(
          fmt::format("{} lies on its side, or {} does", item.mask->string(), item.photo.string()));
    }
  }

  Picture photo;
  Image<std::uint8_t> mask;
};

/// With the values that the preset and the model give to what is not set.
Json describe_resolved(SaliencyOptions options) {
  const salient::Settings settings = salient::resolve(options);
  options.superpixels = settings.superpixels;
  options.compactness = settings.clustering.compactness;
  options.neighbours = settings.neighbours;
  options.lambda = settings.model.lambda;
  options.alpha = settings.model.alpha;
  options.delta = settings.model.delta;
  options.iterations = settings.model.iterations;
  return describe(smalti::option_table(options));
}

/// The keys are those of `smalti score saliency --json`.
Json scores_of(const SaliencyScores& scores) {
  return {{"images", scores.images},
          {"mean_f_thesis", curve_mean(scores.f_thesis())},
          {"max_f_thesis", curve_max(scores.f_thesis())},
          {"weighted_f", scores.weighted_f},
          {"s_measure", scores.s_measure},
          {"dice", scores.dice},
          {"mae", scores.mae}};
}

/// Keeps the outputs of two models' commands apart.
const char* suffix_of(const Request& request) {
  return request.parameters.contains("second") ? "_b" : "";
}

class SaliencyRoutes {
 public:
  explicit SaliencyRoutes(const ViewFiles& files)
      : title_(short_name(files.path)), photos_(files.path), masks_(files.truth) {
    if (fs::is_directory(photos_ / "images")) {
      if (masks_.empty() && fs::is_directory(photos_ / "masks")) masks_ = photos_ / "masks";
      photos_ /= "images";
    }
    const bool is_set = fs::is_directory(photos_);
    std::optional<PhotoFolder> masks;
    if (!masks_.empty() && (is_set || fs::is_directory(masks_))) masks.emplace(masks_);
    for (const fs::path& photo : is_set ? PhotoFolder(photos_).photos() : std::vector{photos_}) {
      Item item{photo, masks ? masks->find(photo.stem()) : std::nullopt};
      if (!masks && !masks_.empty()) item.mask = masks_;
      items_.push_back(std::move(item));
    }
    masks_among_photos_ = is_set && masks && fs::equivalent(photos_, masks_);
    if (masks_among_photos_) drop_masks();
    if (items_.empty()) throw InputError(fmt::format("{} has no photo", photos_.string()));
    if (masks && with_masks().empty()) {
      throw InputError(fmt::format("{} has no mask for {}: pairs share their stem", masks_.string(),
                                   photos_.string()));
    }
    if (!is_set) load(0);
  }

  Reply info(const Request& /*request*/) const {
    std::vector<std::string> names;
    names.reserve(items_.size());
    for (const Item& item : items_) names.push_back(item.photo.filename());
    return Packet({{"kind", "saliency"},
                   {"title", title_},
                   {"images", names},
                   {"masks", with_masks().size()},
                   {"options", describe_resolved({})}})
        .reply();
  }

  Reply image(const Request& request) {
    const std::shared_ptr<const Loaded> loaded = load(index_of(request));
    Packet packet({{"width", loaded->photo.width()}, {"height", loaded->photo.height()}});
    packet.add("photo", shrunk_to_fit(loaded->photo, kShownSide).view());
    if (!loaded->mask.empty()) packet.add("truth", shrunk_to_fit(loaded->mask, kShownSide).view());
    return packet.reply();
  }

  Reply run(const Request& request) {
    SaliencyOptions options;
    const std::vector<std::string> arguments = request.apply(smalti::option_table(options));
    const fs::path& photo = items_[index_of(request)].photo;
    const std::shared_ptr<const Loaded> loaded = load(index_of(request));
    const Stopwatch watch;
    const SaliencyResult result = saliency({loaded->photo, {}, true}, options, request.context);
    const double seconds = watch.seconds();
    if (!result.details) throw Error("the method gave no details");
    const SaliencyDetails& details = *result.details;
    const Rectangle& region = details.region;
    Packet packet({{"seconds", seconds},
                   {"superpixels", result.superpixels},
                   {"iterations", result.iterations},
                   {"confidence", result.confidence},
                   {"region", {region.x, region.y, region.width, region.height}},
                   {"neighbours", details.neighbours},
                   {"options", describe_resolved(options)},
                   {"command", CommandLine("smalti saliency")
                                   .input(photo)
                                   .words(arguments)
                                   .output(photo, fmt::format("_map{}.png", suffix_of(request)))
                                   .text()}});
    if (!loaded->mask.empty())
      packet["scores"] = scores_of(score_saliency(result.map, loaded->mask));
    packet.add("map", shrunk_to_fit(result.map, kShownSide).view());
    packet.add("labels", details.labels.view());
    packet.add("control", details.control);
    packet.add("solution", details.solution);
    packet.add("energy", std::vector<float>(details.energy.begin(), details.energy.end()));
    return packet.reply();
  }

  /// Over all photos that have a mask.
  Reply scores(const Request& request) const {
    SaliencyOptions options;
    const std::vector<std::string> arguments = request.apply(smalti::option_table(options));
    const std::vector<const Item*> items = with_masks();
    std::vector<SaliencyScores> each(items.size());
    std::vector<std::string> failures(items.size());
    MemoryGate gate;
    parallel_for(items.size(), [&](std::size_t i) {
      try {
        const auto memory = gate.enter(working_memory(read_photo_shape(items[i]->photo)));
        throw_if_cancelled(request.context);
        const Loaded loaded(*items[i]);
        each[i] =
            score_saliency(saliency({loaded.photo}, options, request.context).map, loaded.mask);
      } catch (const InputError& error) {
        failures[i] = error.what();
      }
    });
    std::erase(failures, "");
    SaliencyScores all;
    for (const SaliencyScores& scores : each) all.add(scores);
    if (all.images == 0) throw InputError(failures.empty() ? "there is no mask" : failures.front());

    CommandLine find("smalti saliency");
    if (masks_among_photos_) {
      for (const Item* item : items) find.input(item->photo);
    } else {
      find.input(photos_);
    }
    const std::string maps = fmt::format("maps{}/", suffix_of(request));
    find.words(arguments).words({"-o", maps});
    const CommandLine score = CommandLine("smalti score saliency").word(maps).input(masks_);
    return Packet({{"scores", scores_of(all)},
                   {"failures", failures},
                   {"command", find.text() + " && " + score.text()}})
        .reply();
  }

 private:
  /// Where masks lie beside their photos, each has been listed as a photo that is its own mask.
  void drop_masks() {
    std::set<fs::path> used;
    for (Item& item : items_) {
      if (item.mask && item.mask->filename() == item.photo.filename()) item.mask.reset();
      if (item.mask) used.insert(item.mask->filename());
    }
    std::erase_if(items_, [&](const Item& item) { return used.contains(item.photo.filename()); });
  }

  int index_of(const Request& request) const {
    return request.integer("image", 0, static_cast<int>(items_.size()) - 1);
  }

  std::vector<const Item*> with_masks() const {
    std::vector<const Item*> found;
    for (const Item& item : items_) {
      if (item.mask) found.push_back(&item);
    }
    return found;
  }

  std::shared_ptr<const Loaded> load(int index) {
    const std::lock_guard lock(mutex_);
    if (index != loaded_index_) loaded_ = std::make_shared<Loaded>(items_[index]);
    loaded_index_ = index;
    return loaded_;
  }

  std::string title_;
  fs::path photos_;
  fs::path masks_;
  std::vector<Item> items_;
  bool masks_among_photos_ = false;
  std::mutex mutex_;
  std::shared_ptr<const Loaded> loaded_;
  int loaded_index_ = -1;
};

}  // namespace

View view_saliency(const ViewFiles& files) {
  const auto state = std::make_shared<SaliencyRoutes>(files);
  return {{{"info", route(state, &SaliencyRoutes::info)},
           {"image", route(state, &SaliencyRoutes::image)},
           {"run", route(state, &SaliencyRoutes::run)},
           {"scores", route(state, &SaliencyRoutes::scores)}}};
}

}  // namespace smalti::view
