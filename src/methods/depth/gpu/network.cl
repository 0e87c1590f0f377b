// The default filter, a launch for each pass. network.h has the equations.
//
// What a pixel's neighbours need of it is one 16-byte record, so a tap is one load, and taps are
// too far apart for a tile in local memory to serve them better than the cache. A pass's weights
// are an argument, which puts them in constant memory, where a product reads them for nothing.

typedef struct {
  int values[STATE];
} State;

// As FixedPass, with a weight in each int. The last column of a layer is its bias.
typedef struct {
  int taps[PAIRS];  // In records.
  float nearness[PAIRS];
  float linear[PAIRS];
  float mixes[MIXES][CANDIDATES];
  int hidden[HIDDEN][INPUTS + 1];
  int outputs[CANDIDATES + STATE][HIDDEN + 1];
} Pass;

// A record is the depth, the trust, the colour and the last change. The rest of a pixel's state is
// four inputs of 16 bits.
FUNCTION void store_pixel(GLOBAL uint4* records, GLOBAL uint2* states, int at, float depth,
                          uint colour, float change, State state) {
  uint inputs[STATE];
  UNROLL for (int i = 0; i < STATE; ++i) {
    state.values[i] = clamp(state.values[i], -STATE_LIMIT, STATE_LIMIT);
    inputs[i] = (uint)(state.values[i] >> (OUTPUT_BITS - INPUT_BITS));
  }
  const float trust = (float)(state.values[TRUST] * (1 << (23 - OUTPUT_BITS)));
  records[at] = make_uint4(as_uint(depth), as_uint(trust), colour, as_uint(change));
  states[at] = make_uint2((inputs[0] & 0xFFFF) | inputs[1] << 16,
                          (inputs[2] & 0xFFFF) | inputs[3] << 16);
}

// The planes' corner is the pixel (left, top).
KERNEL(GROUP_SIZE, 4)
void start(GLOBAL const uchar* RESTRICT depth, GLOBAL const uchar* RESTRICT guide, Rows rows,
           GLOBAL uint4* RESTRICT records, GLOBAL uint2* RESTRICT states,
           GLOBAL float* RESTRICT inputs, Region region, int left, int top, float scale,
           State state) {
  const int2 p = thread_place(region.width);
  if (p.x >= region.width || p.y >= region.height) return;
  const int place = place_in(rows, left + p.x, top + p.y);
  const int at = p.y * region.stride + p.x;
  const float value = as_reading(read_sample(depth, rows.sample_bytes, place)) * scale;
  inputs[at] = value;
  store_pixel(records, states, at, value, read_colour(guide, rows.channels, place, true), 0, state);
}

// The sample at or before a pixel, and how far past it the pixel is.
typedef struct {
  int sample;
  float past;
} Between;

// The same from guess_enlarged(). `samples` is packed, and `places` has the guide's columns and
// then the rows that are on the device.
KERNEL(GROUP_SIZE, 4)
void start_enlarged(GLOBAL const uint2* RESTRICT samples, Rows small,
                    GLOBAL const Between* RESTRICT places, GLOBAL const uchar* RESTRICT guide,
                    Rows rows, GLOBAL uint4* RESTRICT records, GLOBAL uint2* RESTRICT states,
                    GLOBAL float* RESTRICT inputs, Region region, int left, int top, float scale,
                    State state) {
  const int2 p = thread_place(region.width);
  if (p.x >= region.width || p.y >= region.height) return;
  const Between x = places[clamp(left + p.x, 0, rows.width - 1)];
  const Between y = places[rows.width + clamp(top + p.y - rows.top, 0, rows.rows - 1)];
  const int place = place_in(rows, left + p.x, top + p.y);
  const uint colour = read_colour(guide, rows.channels, place, true);
  float between[2];
  UNROLL for (int j = 0; j < 2; ++j) {
    const float first = as_float(samples[place_in(small, x.sample, y.sample + j)].x);
    const float second = as_float(samples[place_in(small, x.sample + 1, y.sample + j)].x);
    between[j] = fma(x.past, second - first, first);
  }
  const float plain = fma(y.past, between[1] - between[0], between[0]);
  float total = 0;
  float weighted = 0;
  UNROLL for (int j = -1; j <= 2; ++j) {
    UNROLL for (int i = -1; i <= 2; ++i) {
      const uint2 sample = samples[place_in(small, x.sample + i, y.sample + j)];
      const float space = fma(x.past - i, x.past - i, (y.past - j) * (y.past - j));
      const float unlike = fmin(colour_distance(sample.y, colour) * GUESS_PER_COLOUR, 16.0f);
      const float weight = rough_exp2(fma(space, -GUESS_PER_SPACE, -unlike));
      total += weight;
      weighted = fma(weight, as_float(sample.x) - plain, weighted);
    }
  }
  const int at = p.y * region.stride + p.x;
  inputs[at] = as_reading(plain) * scale;
  store_pixel(records, states, at, as_reading(plain + quotient(weighted, total)) * scale, colour, 0,
              state);
}

// rough_exp2() of the input in the high half, times 2^shift.
FUNCTION float exp2_of_high(uint inputs, int shift) {
  return as_float(((int)inputs >> (16 + INPUT_BITS - 23)) + ((127 + shift) << 23));
}

FUNCTION int high_half(uint bits) { return (int)bits >> 16; }

// Sums wrap round, as the processor's do.
#define FIRE(result, weights, inputs, count)                                                      \
  {                                                                                               \
    uint sum = (weights)[count];                                                                  \
    UNROLL for (int k = 0; k < (count); ++k) sum += (weights)[k] * (inputs)[k];                   \
    result = (int)sum;                                                                            \
  }

// The last pass has an `output.sample_bytes`, and writes only to `out`.
KERNEL(GROUP_SIZE, 4)
void filter_pass(GLOBAL const uint4* RESTRICT records, GLOBAL uint4* RESTRICT next,
                 GLOBAL uint2* RESTRICT states, GLOBAL const float* RESTRICT first_inputs,
                 GLOBAL uchar* RESTRICT out, Region region, Output output, Pass pass) {
  const int2 p = thread_place(region.width);
  if (p.x >= region.width || p.y >= region.height) return;
  const int at = region.origin + p.y * region.stride + p.x;
  const uint4 own = records[at];
  const uint2 state = states[at];
  const float depth = as_float(own.x);
  const float per_colour = exp2_of_high(state.x << 16, 23 + COLOUR_SHIFT);
  const float per_depth = exp2_of_high(state.x, 23);

  float weight = OWN_WEIGHT, weighted = 0, pair_weight = OWN_PAIR_WEIGHT, pair_weighted = 0;
  float linear = 0, apart = 0, weighted_apart = 0, colour = 0;
  UNROLL for (int t = 0; t < PAIRS; ++t) {
    float d[2];
    float w[2];
    UNROLL for (int side = 0; side < 2; ++side) {
      const uint4 tap = records[side == 0 ? at + pass.taps[t] : at - pass.taps[t]];
      d[side] = as_float(tap.x) - depth;
      const float size = fabs(d[side]);
      const float k = colour_distance(tap.z, own.z);
      const float bits =
          fma(-per_colour, k, fma(-per_depth, size, as_float(tap.y) + pass.nearness[t]));
      w[side] = from_bits(fmax(bits, (127 + LEAST_EXPONENT) * OCTAVE));
      weight += w[side];
      weighted = fma(w[side], d[side], weighted);
      apart += size;
      weighted_apart = fma(w[side], size, weighted_apart);
      colour += k;
    }
    const float both = product(w[0], w[1]);
    const float bend = d[0] + d[1];
    pair_weight += both;
    pair_weighted = fma(both, bend, pair_weighted);
    linear = fma(pass.linear[t], bend, linear);
  }

  const float share = quotient(1.0f, weight);
  const float candidates[CANDIDATES] = {weighted * share, quotient(pair_weighted, pair_weight),
                                        quotient(linear, fma(fabs(linear), 0.5f, 1.0f)),
                                        first_inputs[at] - depth, as_float(own.w)};
  float sizes[SUMS + MIXES] = {weight, pair_weight, fma(apart, TAP_MEAN, FLOOR),
                               fma(weighted_apart, share, FLOOR),
                               fma(colour, TAP_MEAN / (1 << -COLOUR_SHIFT), FLOOR)};
  UNROLL for (int i = 0; i < MIXES; ++i) {
    float mixed = pass.mixes[i][0] * candidates[0];
    UNROLL for (int j = 1; j < CANDIDATES; ++j) mixed = fma(pass.mixes[i][j], candidates[j], mixed);
    sizes[SUMS + i] = fabs(mixed) + FLOOR;
  }
  int inputs[INPUTS];
  UNROLL for (int i = 0; i < SUMS + MIXES; ++i) {
    inputs[i] = high_half(as_uint(sizes[i]) << (INPUT_BITS - 8));
  }
  UNROLL for (int i = 0; i < STATE; ++i) {
    inputs[SUMS + MIXES + i] = high_half((i < 2 ? state.x : state.y) << (i % 2 == 0 ? 16 : 0));
  }

  int hidden[HIDDEN];
  UNROLL for (int i = 0; i < HIDDEN; ++i) {
    FIRE(hidden[i], pass.hidden[i], inputs, INPUTS)
    hidden[i] = max(hidden[i] >> 16, 0);
  }
  float change = 0;
  UNROLL for (int i = 0; i < CANDIDATES; ++i) {
    int gain;
    FIRE(gain, pass.outputs[i], hidden, HIDDEN)
    change = fma((float)gain, candidates[i], change);
  }
  change *= GAIN_SCALE / (1 << OUTPUT_BITS);
  if (output.sample_bytes != 0) {
    write_depth(out, output, p.y * region.width + p.x, depth + change);
    return;
  }
  State later;
  UNROLL for (int i = 0; i < STATE; ++i) {
    FIRE(later.values[i], pass.outputs[CANDIDATES + i], hidden, HIDDEN)
  }
  store_pixel(next, states, at, depth + change, own.z, change, later);
}
