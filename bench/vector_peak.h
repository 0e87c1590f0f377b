#pragma once

namespace smalti {

/// The most float operations a second that one core does with the current instruction set, when
/// half are additions and half multiply-adds, each counted once.
double vector_peak();

}  // namespace smalti
