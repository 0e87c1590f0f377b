// Denormal floats cost x86 processors a hundred cycles each, and tiny weights make many.
#pragma once

#if defined(__x86_64__)
#include <pmmintrin.h>
#endif

namespace smalti {

/// Treats denormals as zero on this thread, for as long as it lives.
class FlushDenormals {
#if defined(__x86_64__)
 public:
  FlushDenormals() { _mm_setcsr(saved_ | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON); }
  ~FlushDenormals() { _mm_setcsr(saved_); }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;

 private:
  unsigned saved_ = _mm_getcsr();
#endif
};

}  // namespace smalti
