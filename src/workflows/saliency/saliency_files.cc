#include "smalti/saliency_files.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <utility>

#include "core/execution.h"
#include "gpu/device.h"
#include "smalti/error.h"
#include "workflows/saliency/plan.h"
#include "workflows/saliency/result_frames.h"

namespace smalti {
namespace {

struct Outcome {
  Done done;
  std::string failure;
};

/// Runs the tasks of a plan. In a batch, a bad input fails only its own task.
class Runner {
 public:
  Runner(const Plan& plan, const Job& job) : plan_(plan), job_(job), outcomes_(plan.tasks.size()) {}

  /// Each thread takes the next photo. What is left over helps within the last ones.
  void run_photos(const Context& context) {
    const auto photos = std::ranges::count(plan_.tasks, false, &Task::video);
    if (photos == 0) return;
    Progress progress(context, "finding objects", photos);
    Context silent = context;
    silent.progress = nullptr;
    parallel_for(std::min<std::size_t>(photos, thread_count(context)), [&](std::size_t) {
      try {
        take_photos(progress, silent);
      } catch (...) {
        next_ = plan_.tasks.size();
        throw;
      }
    });
  }

  /// One at a time, since each has a pipeline of its own.
  void run_videos(const Context& context) {
    for (std::size_t i = 0; i < plan_.tasks.size(); ++i) {
      if (!plan_.tasks[i].video) continue;
      attempt(i, [&](Done& done) { done = run_video_task(plan_.tasks[i], job_, context); });
    }
  }

  void move_into(SaliencyReport& report) {
    for (auto& [done, failure] : outcomes_) {
      if (!failure.empty()) {
        report.failures.push_back(failure);
        continue;
      }
      report.items.push_back(std::move(done.item));
      report.warnings.insert(report.warnings.end(), done.warnings.begin(), done.warnings.end());
    }
  }

 private:
  template <class Step>
  void attempt(std::size_t task, const Step& step) {
    try {
      step(outcomes_[task].done);
    } catch (const InputError& error) {
      if (!plan_.batch) throw;
      outcomes_[task].failure = error.what();
    }
  }

  void take_photos(Progress& progress, const Context& context) {
    // One photo's files reach the disk while the next is worked on. Leaving the scope waits too.
    std::future<void> committing;
    for (std::size_t i = next_++; i < plan_.tasks.size(); i = next_++) {
      const Task& task = plan_.tasks[i];
      if (task.video) continue;
      attempt(i, [&](Done& done) { done = run_photo_task(task, job_, gate_, context); });
      if (committing.valid()) committing.get();
      committing = std::async(std::launch::async, [this, i] {
        attempt(i, [&](Done& done) { job_.outputs.commit(std::exchange(done.staged, {})); });
      });
      progress.advance();
    }
    if (committing.valid()) committing.get();
  }

  const Plan& plan_;
  const Job& job_;
  std::vector<Outcome> outcomes_;
  std::atomic<std::size_t> next_ = 0;
  MemoryGate gate_;
};

void check_request(SaliencyFiles files, SaliencyOptions options) {
  validate(option_table(files));
  validate(option_table(options));
  for (const auto output : kEachOutput) {
    const std::string& path = files.outputs.*output;
    const auto same = [&](auto other) { return other != output && files.outputs.*other == path; };
    if (!path.empty() && std::ranges::any_of(kEachOutput, same)) {
      throw InputError("cannot write " + path + ": it is named for two outputs");
    }
  }
}

SaliencyReport run(const SaliencyFiles& files, const SaliencyOptions& options,
                   const Context& context) {
  const Stopwatch stopwatch;
  check_request(files, options);
  SaliencyReport report;
  if (context.device != "cpu") report.device = gpu::open_device(context).device.label();
  const Plan plan = make_plan(files, report);
  const Image<std::uint8_t> common_prior = read_prior(plan.common_prior);

  OutputFiles outputs(files.force, plan.inputs);
  for (const auto& folder : plan.folders) outputs.make_folder(folder);
  for (const Task& task : plan.tasks) {
    throw_if_cancelled(context);
    for (const auto output : kEachOutput) {
      const std::string& path = task.outputs.*output;
      if (!path.empty() && (!task.video || is_one_file(path))) outputs.declare(path);
    }
  }

  const Job job{files, options, outputs, common_prior};
  Runner runner(plan, job);
  runner.run_photos(context);
  runner.run_videos(context);
  runner.move_into(report);
  report.seconds = stopwatch.seconds();
  return report;
}

}  // namespace

SaliencyReport saliency_files(const SaliencyFiles& files, const SaliencyOptions& options,
                              const Context& context) {
  SaliencyReport report;
  run_job(context, [&] { report = run(files, options, context); });
  return report;
}

}  // namespace smalti
