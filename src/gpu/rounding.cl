// Arithmetic that rounds as the processor's does. It follows either prelude.

// No compiler fuses it into a sum, as one may a * b.
FUNCTION float product(float a, float b) { return fma(a, b, 0.0f); }

// The nearest float to a / b, which OpenCL may miss by a few. Where all the bits of b's mantissa
// are set, it can be the next float. Requires b far from 0 and infinity.
FUNCTION float quotient(float a, float b) {
  float r = fast_reciprocal(b);
  r = fma(fma(-b, r, 1.0f), r, r);
  const float q = a * r;
  return fma(fma(-b, q, a), r, q);
}
