// From the placed subjects to the input of the method.
#pragma once

#include <span>

#include "workflows/synthesis/subject.h"

namespace smalti::synthesis {

/// Fills in the options that the atlas decides: the kind and, for labels, the search.
void settle_options(SynthesisOptions& options, const Atlas& atlas, bool aligned);

/// The bytes that so many views take on the target's grid, with the subjects that are being placed.
double placing_memory(const Atlas& atlas, const Target& target, std::size_t views,
                      const Context& context);

/// Brings the outputs of the subjects that vote, of which there is one or more, to the median of
/// their levels. Throws InputError if some CTs are in Hounsfield units and others plainly are not.
void level_outputs(std::span<Subject> subjects);

/// Up to `views` views of each subject. It refers to the target and the subjects.
SynthesisInput gather_votes(const Target& target, std::span<const Subject> subjects,
                            std::size_t views, bool aligned);

/// With these contrasts of a target, and no atlas yet.
SynthesisInput input_for(std::span<const Volume> contrasts);
void add_view(SynthesisInput& input, const View& view);

}  // namespace smalti::synthesis
