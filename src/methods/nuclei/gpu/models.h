// Each model's work on pixels, on a GPU. The results are the processor's, in no particular order.
// Threads may call the functions that these return at once.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "methods/nuclei/birth_map/birth_map.h"
#include "methods/nuclei/trials.h"

namespace smalti::gpu {
struct Limits;
}

namespace smalti::nuclei {

struct Gpu;

/// As birth_map::propose().
using Proposer = std::function<std::vector<birth_map::Proposal>(PictureView window)>;
Proposer propose_on(std::shared_ptr<Gpu> gpu);

/// As try_births().
using Trier = std::function<std::vector<Hit>(PictureView window, const TrialRules& rules)>;
Trier try_births_on(std::shared_ptr<Gpu> gpu);

/// The texts that those compile.
std::string birth_map_program(const gpu::Limits& limits);
std::string trials_program(const gpu::Limits& limits);

}  // namespace smalti::nuclei
