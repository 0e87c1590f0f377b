// Saliency's steps on a GPU.
#pragma once

#include <memory>

#include "methods/saliency/back_end.h"

namespace smalti::salient {

/// Throws InputError if the context's device is missing.
std::unique_ptr<BackEnd> gpu_back_end(const Context& context);

}  // namespace smalti::salient
