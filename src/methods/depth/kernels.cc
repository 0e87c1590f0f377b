#include "methods/depth/kernels.h"

#include <utility>

namespace smalti::depth {
namespace {

class ProcessorKernels : public Kernels {
 public:
  explicit ProcessorKernels(Workers& workers) : workers_(workers) {}

  void restore(const Passes& passes, const Source& depth, PictureView guide,
               const Target& out) override {
    run_network({passes.network, passes.condition, passes.unit, depth, depth, guide}, out,
                workers_);
  }

  void enlarge(const Passes& passes, const Enlargement& job, const Target& out) override {
    for (Image<float>* plane : {&guided_, &bilinear_}) {
      if (plane->width() == job.guide.width && plane->height() == job.guide.height) continue;
      *plane = Image<float>(job.guide.width, job.guide.height);
    }
    guess_enlarged(job, guided_.view(), bilinear_.view(), workers_);
    run_network({passes.network, passes.condition, passes.unit, std::as_const(guided_).view(),
                 std::as_const(bilinear_).view(), job.guide},
                out, workers_);
  }

  void filter_hypotheses(const HypothesisJob& job, const Target& out) override {
    depth::filter_hypotheses(job, out, workers_);
  }

  void smooth(const Frame& frame, const Noise& noise, int stride, ImageView<float> out) override {
    depth::smooth(frame.depth, frame.guide, noise, stride, out, workers_);
  }

  void describe(DepthSummary& summary) override { summary.device = "cpu"; }

 private:
  Workers& workers_;
  Image<float> guided_;
  Image<float> bilinear_;
};

}  // namespace

std::unique_ptr<Kernels> processor_kernels(Workers& workers) {
  return std::make_unique<ProcessorKernels>(workers);
}

}  // namespace smalti::depth
