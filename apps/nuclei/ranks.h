// The command as one rank of a team, which has only one unless a launcher started more.
#pragma once

#include <memory>

#include "command.h"
#include "workflows/cluster/seat.h"
#include "workflows/cluster/team.h"

namespace smalti {

class Ranks : public Company {
 public:
  explicit Ranks(char** arguments) : arguments_(arguments) {}

  cluster::Team& team() { return *team_; }

  void join(const std::function<void()>& parse, Context& context) override {
    cluster::undo_default_binding();
    const std::optional<cluster::Launch> launch = cluster::find_launch();
    if (!launch) return parse();
    team_ = std::make_unique<cluster::Team>(cluster::start_transport(*launch, arguments_));
    team_->together(context, [&](const Context&) {
      parse();
      cluster::take_seat(*team_, context);
    });
  }

  bool speaks() const override { return team_->speaks(); }

  ProgressBar::Style progress_style() const override {
    if (!cluster::has_launcher()) return ProgressBar::Style::kNone;
    return cluster::launcher_has_terminal() ? ProgressBar::Style::kBar : ProgressBar::Style::kLines;
  }

  void leave() override { team_ = std::make_unique<cluster::Team>(); }

 private:
  char** arguments_;
  std::unique_ptr<cluster::Team> team_ = std::make_unique<cluster::Team>();
};

}  // namespace smalti
