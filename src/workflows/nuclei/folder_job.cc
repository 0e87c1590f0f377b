// A slide that is a large part of the folder is shared out among all ranks. The others go whole to
// the ranks that ask, the largest first.
#include "workflows/nuclei/folder_job.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "core/execution.h"
#include "core/option_types.h"
#include "io/output_file.h"
#include "io/photo/photo_folder.h"
#include "smalti/devices.h"
#include "smalti/error.h"
#include "smalti/photo_file.h"
#include "workflows/cluster/agreement.h"
#include "workflows/cluster/task_queue.h"
#include "workflows/nuclei/folder_record.h"
#include "workflows/nuclei/report_fields.h"
#include "workflows/nuclei_results/result_sink.h"

namespace smalti::nuclei {
namespace {

namespace fs = std::filesystem;
using cluster::Team;

/// A smaller file has too few tiles for many threads, so each thread takes its own.
constexpr std::uint64_t kSmallBytes = 4 << 20;
/// A slide that goes whole is at most one part in this many of a rank's fair share.
constexpr std::uint64_t kPartsOfAShare = 4;

enum Kind : std::uint8_t { kAsk, kOutcome, kHand };

struct Item {
  FolderEntry slide;
  bool force = false;
  /// Its place in the folder.
  std::size_t number = 0;
};

auto fields(Item& i) {
  return std::tie(i.slide.path, i.slide.name, i.slide.files, i.slide.bytes, i.force, i.number);
}

bool names_a_file(const fs::path& output) {
  std::error_code ignored;
  return is_result_name(output) && !fs::is_directory(output, ignored);
}

class FolderJob {
 public:
  FolderJob(Team& team, const NucleiFiles& files, const FolderOptions& folder,
            const NucleiOptions& options, const Context& context)
      : team_(team),
        files_(files),
        format_(folder.format.empty() ? "csv" : folder.format),
        options_(options),
        context_(context) {}

  FolderReport run() {
    const Stopwatch stopwatch;
    team_.together(context_, [&](const Context& context) { agree(context); });
    for (const Item& item : items_) bytes_ += item.slide.bytes;
    const auto whole = std::ranges::stable_partition(
        items_, [&](const Item& item) { return is_shared(item.slide); });
    for (const Item& item : std::span(items_.begin(), whole.begin())) share_out(item);
    next_ = whole.begin() - items_.begin();
    team_.together(context_, [&](const Context& context) { deal_out(context); });

    for (const auto& [outcome, slide] : outcomes_) {
      if (outcome.report) {
        report_.slides.push_back({slide.files, *outcome.report, slide.earlier});
      } else {
        report_.failures.push_back(outcome.failure);
      }
    }
    // Else it stays, so that a run after the bad slides are mended does only those.
    if (record_ && (report_.failures.empty() || report_.slides.empty())) record_->discard();
    report_.seconds = stopwatch.seconds();
    return std::move(report_);
  }

 private:
  NucleiFiles files_of(const Item& item) const {
    NucleiFiles files = files_;
    files.slide = item.slide.path;
    NucleiResultOptions& results = files.results;
    results.force = results.force || item.force;
    const auto enter = [&](std::string& folder, const std::string& extension) {
      if (!folder.empty()) folder = fs::path(folder) / (item.slide.name + "." + extension);
    };
    for (std::string& output : results.outputs) enter(output, format_);
    enter(results.overlay, "overlay.png");
    enter(results.map, "map.png");
    for (std::string* region :
         {&results.region, &results.grade.region, &results.grade.normal_region}) {
      enter(*region, "geojson");
    }
    return files;
  }

  void check_folders() {
    for (const fs::path& region : regions_of(files_.results)) {
      if (fs::is_directory(region)) continue;
      throw InputError(fmt::format(
          "{} is not a folder; for a folder of slides, give one with a .geojson named after each",
          region.string()));
    }
    const std::vector<std::string> outputs = paths_of(files_.results);
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (names_a_file(outputs[i])) {
        throw InputError(fmt::format(
            "{} is a folder of slides, so {} must name a folder too; --format chooses the kind of "
            "file in it",
            files_.slide, outputs[i]));
      }
      const bool pictures =
          i >= files_.results.outputs.size() || photo_format_by_name("a." + format_);
      folders_.make_folder(outputs[i]);
      if (pictures && fs::equivalent(outputs[i], files_.slide)) {
        throw InputError(fmt::format(
            "pictures in {} would be taken for slides; name another folder", outputs[i]));
      }
    }
  }

  void require_distinct_outputs(const std::vector<FolderEntry>& slides) const {
    std::map<fs::path, std::string> writers;
    for (const FolderEntry& slide : slides) {
      for (const fs::path output : paths_of(files_of({slide}).results)) {
        const fs::path place = fs::canonical(output.parent_path()) / output.filename();
        const std::string& other = writers.try_emplace(place, slide.path).first->second;
        if (other == slide.path) continue;
        throw InputError(fmt::format("{} and {} would both be written to {}; rename one of them",
                                     other, slide.path, output.string()));
      }
    }
  }

  /// The leader finds the slides that are still to do.
  void list() {
    SlideFolder folder(files_.slide);
    if (folder.slides.empty()) {
      throw InputError(
          fmt::format("cannot read {}: it is a folder, and holds no slide", files_.slide));
    }
    check_folders();
    require_distinct_outputs(folder.slides);
    FolderRecord& record = record_.emplace(files_, options_, format_);
    report_.skipped = std::move(folder.skipped);
    for (FolderEntry& slide : folder.slides) {
      Item item{.slide = std::move(slide), .number = outcomes_.size()};
      const NucleiFiles files = files_of(item);
      const std::optional<NucleiReport> earlier = record.report(item.slide, files);
      outcomes_.push_back({{earlier}, {.files = files, .earlier = earlier.has_value()}});
      item.force = record.takes_back(item.slide, files);
      if (!earlier) items_.push_back(std::move(item));
    }
    std::ranges::stable_sort(items_, std::greater(), [](const Item& i) { return i.slide.bytes; });
  }

  void agree(const Context& context) {
    require_device(context.device);
    if (team_.leads()) list();
    const Bytes list = team_.broadcast(pack(items_, record_ ? record_->path().string() : ""));
    Unpacker parts(list);
    items_ = parts.take<std::vector<Item>>();
    if (const fs::path record = parts.take<std::string>(); !fs::exists(record)) {
      throw InputError(fmt::format("{} must be on a file system that all ranks share",
                                   record.parent_path().string()));
    }
    std::vector<fs::path> inputs;
    for (const Item& item : items_) {
      inputs.insert(inputs.end(), item.slide.files.begin(), item.slide.files.end());
      std::ranges::move(regions_of(files_of(item).results), std::back_inserter(inputs));
    }
    cluster::require_same_files(team_, inputs, context);
  }

  bool is_shared(const FolderEntry& slide) const {
    if (team_.size() == 1) return slide.bytes > kSmallBytes;
    // Each rank would decode a plain image whole.
    const PhotoFormat format = photo_format_by_name(slide.path).value_or(PhotoFormat::kTiff);
    return format == PhotoFormat::kTiff && slide.bytes > bytes_ / (kPartsOfAShare * team_.size());
  }

  Outcome attempt(Team& team, const Item& item, const Context& context) const {
    const NucleiFiles files = files_of(item);
    try {
      NucleiReport report = run_slide(team, files, options_, context);
      return {.report = std::move(report), .identity = outputs_identity(files)};
    } catch (const InputError& error) {
      const std::string_view what = error.what();
      const bool named = what.find(files.slide) != std::string_view::npos;
      return {.failure = named ? std::string(what) : fmt::format("{}: {}", files.slide, what)};
    }
  }

  void show_progress(double bytes_in_hand) const {
    if (!context_.progress) return;
    context_.progress("slides", (static_cast<double>(bytes_done_) + bytes_in_hand) /
                                    static_cast<double>(std::max<std::uint64_t>(bytes_, 1)));
  }

  void begin(const Item& item) {
    if (record_) record_->begin(item.slide, files_of(item));
  }

  void end(const Item& item, Outcome outcome) {
    if (!record_) return;
    record_->end(item.slide, files_of(item), outcome);
    outcomes_[item.number].first = std::move(outcome);
    bytes_done_ += item.slide.bytes;
    show_progress(0);
  }

  void share_out(const Item& item) {
    Context context = context_;
    context.progress = [&](std::string_view stage, double done) {
      show_progress(stage == "nuclei" ? done * static_cast<double>(item.slide.bytes) : 0);
    };
    begin(item);
    end(item, attempt(team_, item, context));
  }

  /// Places in `items_`; none once all are dealt.
  std::vector<std::size_t> next_hand(std::int64_t at_once) {
    std::vector<std::size_t> hand;
    // Few at the end, so that all ranks finish together.
    const std::int64_t most =
        std::min<std::int64_t>(at_once, (items_.size() - next_) / team_.size());
    while (next_ < items_.size()) {
      begin(items_[next_]);
      hand.push_back(next_);
      if (items_[next_++].slide.bytes > kSmallBytes || std::ssize(hand) >= most) break;
    }
    return hand;
  }

  void deal_out(const Context& context) {
    Context quiet = context;
    quiet.progress = nullptr;
    // A detector has its GPU to itself. One thread is as fast with one slide at a time.
    const int threads = context.device == "cpu" ? thread_count(context) : 1;
    const int at_once = threads == 1 ? 1 : 4 * threads;
    const auto work_on = [&](const std::vector<std::size_t>& hand) {
      parallel_for(hand.size(), [&](std::size_t i) {
        Team alone;
        team_.send(0, kOutcome, static_cast<std::int64_t>(hand[i]),
                   pack(attempt(alone, items_[hand[i]], quiet)));
      });
      team_.send(0, kAsk, at_once);
    };

    cluster::TaskQueue tasks;
    int working = team_.leads() ? team_.size() : 1;
    const auto handle = [&](const cluster::Message& message) {
      if (message.kind == kOutcome) {
        end(items_[message.about], unpack<Outcome>(message.body));
      } else if (message.kind == kAsk) {
        const std::vector<std::size_t> hand = next_hand(message.about);
        team_.send(message.from, kHand, 0, pack(hand));
        if (hand.empty() && message.from != 0) --working;
      } else if (auto hand = unpack<std::vector<std::size_t>>(message.body); !hand.empty()) {
        tasks.add([&work_on, hand = std::move(hand)] { work_on(hand); });
      } else {
        --working;
      }
      return working > 0;
    };
    team_.send(0, kAsk, at_once);
    run_job(context, [&] { tasks.serve(team_, 1, handle); });
  }

  Team& team_;
  const NucleiFiles& files_;
  std::string format_;
  const NucleiOptions& options_;
  const Context& context_;
  /// Those still to do.
  std::vector<Item> items_;
  std::uint64_t bytes_ = 0;

  // The leader's.
  OutputFiles folders_{false, {}};
  std::optional<FolderRecord> record_;
  /// By place in the folder.
  std::vector<std::pair<Outcome, FolderReport::Slide>> outcomes_;
  std::size_t next_ = 0;
  std::uint64_t bytes_done_ = 0;
  FolderReport report_;
};

}  // namespace

OptionTable option_table(FolderOptions& options) {
  std::vector<std::pair<std::string, std::string>> formats;
  for (const char* name : {"csv", "geojson", "geojson.gz", "sqlite", "png", "tif"}) {
    formats.emplace_back(name, name);
  }
  OptionTable table{choice_option<std::string>(
      "format",
      "For a folder of slides: csv (the default), geojson, geojson.gz, sqlite, png or tif",
      options.format, formats)};
  table[0].placeholder = "EXTENSION";
  return table;
}

bool is_slide_folder(const NucleiFiles& files) {
  std::error_code ignored;
  return fs::is_directory(files.slide, ignored) &&
         !(std::ranges::any_of(paths_of(files.results), names_a_file) && holds_dicom(files.slide));
}

FolderReport run_folder(Team& team, const NucleiFiles& files, const FolderOptions& folder,
                        const NucleiOptions& options, const Context& context) {
  return FolderJob(team, files, folder, options, context).run();
}

}  // namespace smalti::nuclei
