// Matchers that many tests use.
#pragma once

#include <gmock/gmock.h>

#include <string>

#include "smalti/error.h"

namespace smalti {

/// Matches a callable that throws InputError with each of these texts in its message.
template <class... Texts>
auto Refuses(const Texts&... texts) {
  return testing::ThrowsMessage<InputError>(testing::AllOf(testing::HasSubstr(texts)...));
}

}  // namespace smalti
