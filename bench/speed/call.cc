// Calls the C++ API for measuring.py.
//
//   bench-call FUNCTION [--avx2] [--OPTION=VALUE]... OPERAND...
//
// For each number on stdin it runs the job that many times, and prints the least seconds. A job on
// arrays takes the files that cases.py writes, and allocates its result as a caller would. Before
// each run the folder `out` is emptied.
#include <hwy/targets.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <limits>
#include <map>
#include <span>

#include "core/execution.h"
#include "smalti/atlas.h"
#include "smalti/attenuation.h"
#include "smalti/filter_files.h"
#include "smalti/nuclei_files.h"
#include "smalti/saliency_files.h"
#include "smalti/superpixels.h"
#include "smalti/synthesis_files.h"
#include "smalti/volume_file.h"

namespace smalti {
namespace {

namespace fs = std::filesystem;

/// An array of three dimensions, in C's order.
class Array {
 public:
  explicit Array(const std::string& path) : bytes_(fs::file_size(path) - sizeof header_) {
    std::ifstream file(path, std::ios::binary);
    file.read(reinterpret_cast<char*>(&header_), sizeof header_);
    file.read(bytes_.data(), static_cast<std::streamsize>(bytes_.size()));
  }

  template <class T = std::uint8_t>
  ImageView<const T> image() const {
    return {data<T>(), header_.shape[1], header_.shape[0], header_.shape[2]};
  }

  template <class T = float>
  BasicVolumeView<T> volume() const {
    return {data<T>(), {header_.shape[2], header_.shape[1], header_.shape[0]}};
  }

  /// Calls `use` with the image, in the type of its samples.
  template <class Use>
  void visit(const Use& use) const {
    if (header_.sample_bytes == 1) return use(image<std::uint8_t>());
    if (header_.sample_bytes == 2) return use(image<std::uint16_t>());
    use(image<float>());
  }

 private:
  template <class T>
  const T* data() const {
    return reinterpret_cast<const T*>(bytes_.data());
  }

  struct {
    int sample_bytes;
    std::array<int, 3> shape;
  } header_{};
  std::vector<char> bytes_;
};

struct Call {
  std::vector<std::string> operands;
  std::map<std::string, std::string> settings;
  Context context;

  std::vector<Array> arrays() const { return {operands.begin(), operands.end()}; }

  /// Sets the options in `tables` and the context, then answers stdin.
  void serve(const std::vector<OptionTable>& tables, const std::function<void()>& job) {
    OptionTable all = option_table(context);
    for (const OptionTable& table : tables) all.insert(all.end(), table.begin(), table.end());
    for (const auto& [name, value] : settings) set_option(all, name, value);
    for (int runs = 0; std::cin >> runs;) {
      double least = std::numeric_limits<double>::infinity();
      for (; runs > 0; --runs) {
        for (const auto& entry : fs::directory_iterator("out")) fs::remove_all(entry);
        const Stopwatch watch;
        job();
        least = std::min(least, watch.seconds());
      }
      std::cout << least << '\n' << std::flush;
    }
  }
};

/// The operands are the target, its mask, then each subject's source and output.
void call_synthesize(Call& call) {
  const std::vector<Array> arrays = call.arrays();
  SynthesisInput input{.target = arrays.at(0).volume(),
                       .mask = arrays.at(1).volume<std::uint8_t>()};
  for (std::size_t i = 2; i + 1 < arrays.size(); i += 2) {
    input.sources.push_back(arrays[i].volume());
    input.outputs.push_back(arrays[i + 1].volume());
  }
  SynthesisOptions options;
  call.serve({option_table(options)}, [&] { synthesize(input, options, call.context); });
}

void call_attenuation(Call& call) {
  const Array array(call.operands.at(0));
  const VolumeView ct = array.volume();
  AttenuationOptions options;
  call.serve({option_table(options)}, [&] {
    attenuation({ct.begin(), ct.end()}, options, call.context);
  });
}

void call_saliency(Call& call) {
  const Array photo(call.operands.at(0));
  SaliencyOptions options;
  call.serve({option_table(options)}, [&] { saliency({photo.image()}, options, call.context); });
}

void call_superpixels(Call& call) {
  const Array photo(call.operands.at(0));
  SuperpixelOptions options;
  call.serve({option_table(options)}, [&] { superpixels(photo.image(), options, call.context); });
}

/// A second operand is a guide.
void call_bilateral(Call& call) {
  const std::vector<Array> arrays = call.arrays();
  BilateralOptions options;
  arrays.at(0).visit([&]<class T>(ImageView<const T> image) {
    call.serve({option_table(options)}, [&] {
      Image<T> out(image.width, image.height, image.channels);
      if (arrays.size() == 1) {
        bilateral(image, out.view(), options, call.context);
      } else {
        joint_bilateral(image, arrays[1].image(), out.view(), options, call.context);
      }
    });
  });
}

void call_filter_depth(Call& call) {
  const std::vector<Array> arrays = call.arrays();
  const PictureView guide = arrays.at(1).image();
  DepthOptions options;
  arrays[0].visit([&]<class T>(ImageView<const T> depth) {
    call.serve({option_table(options)}, [&] {
      Image<T> out(guide.width, guide.height);
      filter_depth<T>({depth, guide}, out.view(), options, call.context);
    });
  });
}

void call_detect_nuclei(Call& call) {
  const Array tissue(call.operands.at(0));
  const PixelSize pixel{std::stod(call.settings.at("mpp"))};
  call.settings.erase("mpp");
  NucleiOptions options;
  call.serve({option_table(options)},
             [&] { detect_nuclei(tissue.image(), pixel, options, call.context); });
}

void call_read_volume(Call& call) {
  call.serve({}, [&] { run_job(call.context, [&] { read_volume(call.operands.at(0)); }); });
}

/// The operands are the volume and where to write it.
void call_write_volume(Call& call) {
  const Volume volume = read_volume(call.operands.at(0));
  call.serve({},
             [&] { run_job(call.context, [&] { write_volume(call.operands.at(1), volume); }); });
}

/// For a job of the usual form: files, options and a context.
template <class Files, class Options, class Report>
void call_on_files(Call& call, Files files,
                   Report (*job)(const Files&, const Options&, const Context&)) {
  Options options;
  call.serve({option_table(files), option_table(options)},
             [&] { job(files, options, call.context); });
}

void call_synthesize_files(Call& call) {
  call_on_files(call, SynthesisFiles{.target = call.operands.at(0)}, synthesize_files);
}

void call_saliency_files(Call& call) {
  call_on_files(call, SaliencyFiles{.inputs = call.operands}, saliency_files);
}

void call_bilateral_files(Call& call) {
  call_on_files(call, FilterFiles{.input = call.operands.at(0)}, bilateral_files);
}

void call_filter_depth_files(Call& call) {
  call_on_files(call, DepthFiles{{.input = call.operands.at(0)}}, filter_depth_files);
}

void call_score_depth_files(Call& call) {
  call_on_files(call, DepthScoreFiles{call.operands.at(0), call.operands.at(1)}, score_depth_files);
}

void call_nuclei_files(Call& call) {
  call_on_files(call, NucleiFiles{.slide = call.operands.at(0)}, nuclei_files);
}

void call_build_atlas(Call& call) {
  AtlasBuild build{.subjects = call.operands.at(0)};
  call.serve({option_table(build)}, [&] { build_atlas(build, call.context); });
}

void call_evaluate_atlas(Call& call) {
  AtlasStudy study{.atlas = call.operands.at(0)};
  SynthesisOptions options;
  call.serve({option_table(study, options)}, [&] { evaluate_atlas(study, options, call.context); });
}

void call_convert_nuclei_result(Call& call) {
  NucleiResultOptions options;
  call.serve({option_table(options)},
             [&] { convert_nuclei_result(call.operands.at(0), options, call.context); });
}

void call_score_files(Call& call) {
  ScoreFiles files{call.operands.at(0), call.operands.at(1)};
  call.serve({option_table(files)}, [&] { score_files(files, call.context); });
}

void call_score_saliency_files(Call& call) {
  call.serve({},
             [&] { score_saliency_files(call.operands.at(0), call.operands.at(1), call.context); });
}

void call_score_nuclei_files(Call& call) {
  NucleiScoreOptions options;
  call.serve({option_table(options)}, [&] {
    score_nuclei_files(call.operands.at(0), call.operands.at(1), options, call.context);
  });
}

const std::map<std::string, void (*)(Call&)> kJobs = {
    {"attenuation", call_attenuation},
    {"bilateral", call_bilateral},
    {"bilateral_files", call_bilateral_files},
    {"build_atlas", call_build_atlas},
    {"convert_nuclei_result", call_convert_nuclei_result},
    {"detect_nuclei", call_detect_nuclei},
    {"evaluate_atlas", call_evaluate_atlas},
    {"filter_depth", call_filter_depth},
    {"filter_depth_files", call_filter_depth_files},
    {"nuclei_files", call_nuclei_files},
    {"read_volume", call_read_volume},
    {"saliency", call_saliency},
    {"saliency_files", call_saliency_files},
    {"score_depth_files", call_score_depth_files},
    {"score_files", call_score_files},
    {"score_nuclei_files", call_score_nuclei_files},
    {"score_saliency_files", call_score_saliency_files},
    {"superpixels", call_superpixels},
    {"synthesize", call_synthesize},
    {"synthesize_files", call_synthesize_files},
    {"write_volume", call_write_volume},
};

}  // namespace
}  // namespace smalti

int main(int argc, char** argv) try {
  if (argc < 3) throw std::invalid_argument("Usage: bench-call FUNCTION [OPTION]... OPERAND...");
  smalti::Call call;
  for (const std::string word : std::span(argv + 2, argv + argc)) {
    const std::size_t equals = word.find('=');
    if (word == "--avx2") {
      hwy::DisableTargets(HWY_AVX2 - 1);
    } else if (word.starts_with("--")) {
      call.settings[word.substr(2, equals - 2)] = word.substr(equals + 1);
    } else {
      call.operands.push_back(word);
    }
  }
  smalti::kJobs.at(argv[1])(call);
} catch (const std::exception& error) {
  std::fprintf(stderr, "bench-call: %s\n", error.what());
  return 1;
}
