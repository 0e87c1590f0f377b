// Exact sums that many threads add to, and the pixels that they add up.

/// 64 bits, of which OpenCL 1.2 adds only 32 at once.
typedef struct {
  uint low;
  uint high;
} Sum;

FUNCTION ulong total(Sum sum) { return (ulong)sum.high << 32 | sum.low; }

/// Requires a count of at most 5. No addition waits for another's carry.
FUNCTION void add_all(GLOBAL Sum* sums, const ulong* values, int count) {
  uint before[5];
  UNROLL
  for (int i = 0; i < count; ++i) before[i] = atomic_add(&sums[i].low, (uint)values[i]);
  UNROLL
  for (int i = 0; i < count; ++i) {
    const uint carry = (uint)((values[i] + before[i]) >> 32);
    if (carry != 0) atomic_add(&sums[i].high, carry);
  }
}

/// A pixel is b, a and L in fixed point, from the lowest bits up. L needs only 10.
FUNCTION int channel(uint pixel, int c) { return (int)(pixel >> (22 - 11 * c) & 2047); }
