// One pass of smooth() on a packed plane. smooth.cc gives the reasons for its weights.

typedef struct {
  int stride;
  float per_median;
  float power;
  float per_sigmas;
} Smoothing;

FUNCTION float biweight(float x) {
  const float rest = fmax(fma(-x, x, 1.0f), 0.0f);
  return product(rest, rest);
}

KERNEL(GROUP_SIZE, 4)
void smooth(GLOBAL const uint2* RESTRICT plane, GLOBAL uchar* RESTRICT out, Region region,
            Output output, Smoothing noise) {
  const int2 p = thread_place(region.width);
  if (p.x >= region.width || p.y >= region.height) return;
  const int at = region.origin + p.y * region.stride + p.x;
  const uint2 own = plane[at];
  const float centre = as_float(own.x);
  const float bits = (float)as_int(clamp(centre * noise.per_median, 1.0f / 16, 16.0f));
  const float scale =
      rough_exp2(fma(bits, noise.power * (-1 / OCTAVE), 127 * noise.power)) * noise.per_sigmas;
  float total = 1;
  float weighted = 0;
  for (int tap = 13; tap < 25; ++tap) {
    const int offset = ((tap / 5 - 2) * region.stride + tap % 5 - 2) * noise.stride;
    float d[2];
    float like[2];
    UNROLL for (int side = 0; side < 2; ++side) {
      const uint2 sample = plane[side == 0 ? at + offset : at - offset];
      const float alike = fma(colour_distance(sample.y, own.y), -1.0f / 64, 1.0f);
      d[side] = as_float(sample.x) - centre;
      like[side] = as_float(sample.x) > 0 ? fmax(alike, 0.25f) : 0.0f;
    }
    const float bend = d[0] + d[1];
    const float in_line = biweight(bend * scale * 0.5f);
    const float usable = fmin(like[0], like[1]);
    const float pair = product(in_line, usable);
    const float spare = (usable > 0 ? 1 - in_line : 1.0f) * 0.5f;
    total += pair + pair;
    weighted = fma(pair, bend, weighted);
    UNROLL for (int side = 0; side < 2; ++side) {
      const float weight = product(biweight(d[side] * scale) * like[side], spare);
      total += weight;
      weighted = fma(weight, d[side], weighted);
    }
  }
  write_depth(out, output, p.y * region.width + p.x,
              centre > 0 ? centre + quotient(weighted, total) : 0.0f);
}
