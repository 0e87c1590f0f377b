// The hypothesis filter, on a packed plane in levels. As on the processor, the weighted mean is
// the answer wherever no sample can be truncated. Other pixels keep the costs of a few levels at a
// time in registers, and try only the levels that could win.

#define LEVELS_AT_ONCE 16

typedef struct {
  int radius;
  int whole;
  float no_reading;  // Only samples above it count.
  float per_colour;  // In octaves, as `nearness` is.
  float truncation;
} Scales;

// Runs a block with each sample's `level` and `weight`.
#define FOR_EACH_SAMPLE(block)                                                                    \
  for (int v = 0; v < side; ++v) {                                                                \
    for (int u = 0; u < side; ++u) {                                                              \
      const uint2 sample = corner[v * region.stride + u];                                         \
      const float level = as_float(sample.x);                                                     \
      const float octaves =                                                                       \
          fma(colour_distance(sample.y, centre.y), scales.per_colour, nearness[v * side + u]);    \
      const float weight = level > scales.no_reading ? fast_exp2(octaves) : 0.0f;                 \
      block                                                                                       \
    }                                                                                             \
  }

FUNCTION float nearest_level(float level) { return floor(level + 0.5f); }

// The cost of a difference, in units of the truncation and of its square.
FUNCTION float cost_of(float apart) { return clamp(apart * apart, 0.0f, 1.0f); }

FUNCTION float winner_at(GLOBAL const uint2* plane, GLOBAL const float* nearness, Region region,
                         Scales scales) {
  const int side = 2 * scales.radius + 1;
  GLOBAL const uint2* corner = plane - scales.radius * (region.stride + 1);
  const uint2 centre = *plane;
  const float own = as_float(centre.x);
  if (own <= scales.no_reading) return 0;
  const float own_level = nearest_level(own);
  const float ceiling = scales.truncation * scales.truncation;
  const float step = 1 / scales.truncation;

  float total = 0, weighted = 0, low = own, high = own;
  FOR_EACH_SAMPLE({
    total += weight;
    weighted = fma(weight, level - own, weighted);
    low = fmin(low, level > scales.no_reading ? level : own);
    high = fmax(high, level);
  })
  const float mean = own + weighted / total;
  const float furthest = fmax(mean - low, high - mean) + 1.5f;
  if (fma(furthest, furthest, (mean - low) * (high - mean)) <= ceiling) return mean;

  // The root of a cost is a distance, so by the triangle inequality a level that costs no more than
  // the pixel's own lies within twice the root of that one's mean cost, unless that is truncated.
  float own_cost = 0;
  FOR_EACH_SAMPLE(
      { own_cost = fma(weight, cost_of((nearest_level(level) - own_level) * step), own_cost); })
  const float reach = 2.01f * sqrt(own_cost / total);
  if (reach < 1) {
    low = fmax(low, own_level - reach * scales.truncation);
    high = fmin(high, own_level + reach * scales.truncation);
  }

  float winner = own_level;
  float least = 2 * total;
  for (float first = floor(fmin(low, own_level)); first <= ceil(fmax(high, own_level));
       first += LEVELS_AT_ONCE) {
    float costs[LEVELS_AT_ONCE];
    UNROLL for (int i = 0; i < LEVELS_AT_ONCE; ++i) costs[i] = 0;
    FOR_EACH_SAMPLE({
      const float apart = (first - nearest_level(level)) * step;
      UNROLL for (int i = 0; i < LEVELS_AT_ONCE; ++i) {
        costs[i] = fma(weight, cost_of(fma((float)i, step, apart)), costs[i]);
      }
    })
    UNROLL for (int i = 0; i < LEVELS_AT_ONCE; ++i) {
      if (costs[i] < least) winner = first + i;
      least = fmin(least, costs[i]);
    }
  }

  // The parabola, from sums of differences, which are more exact than differences of sums.
  float before = 0, after = 0;
  FOR_EACH_SAMPLE({
    const float apart = winner - nearest_level(level);
    const float here = fmin(apart * apart, ceiling);
    before = fma(weight, fmin((apart - 1) * (apart - 1), ceiling) - here, before);
    after = fma(weight, fmin((apart + 1) * (apart + 1), ceiling) - here, after);
  })
  winner += clamp(before / fmax(before + after, 1e-6f), 0.0f, 1.0f) - 0.5f;
  if (scales.whole) return winner;

  total = 1e-20f;
  weighted = 0;
  FOR_EACH_SAMPLE({
    const float near = fabs(level - winner) <= scales.truncation ? weight : 0.0f;
    total += near;
    weighted = fma(near, level - winner, weighted);
  })
  return winner + weighted / total;
}

KERNEL(GROUP_SIZE, 4)
void filter_hypotheses(GLOBAL const uint2* RESTRICT plane, GLOBAL uchar* RESTRICT out,
                       Region region, Output output, GLOBAL const float* RESTRICT nearness,
                       Scales scales) {
  const int2 p = thread_place(region.width);
  if (p.x >= region.width || p.y >= region.height) return;
  const int at = region.origin + p.y * region.stride + p.x;
  write_depth(out, output, p.y * region.width + p.x,
              winner_at(plane + at, nearness, region, scales));
}
