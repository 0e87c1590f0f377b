// The direct filter, on the records of prepare.cl. A thread has ROWS pixels, one below the other,
// and walks down each column of their windows, so that one load from the cache serves ROWS taps.
// Unlike a tile in local memory, that suits every radius.
//
// The host defines GUIDES, COLOURS, PLAIN (the guide's colours are the image's), RECORD_FLOATS,
// ROWS, ONLY_GAUSSIAN, and the kinds of range function.

#define VALUES (PLAIN ? 0 : GUIDES)
#define TRUST (VALUES + COLOURS)
#define LEAST_FLOAT 1.17549435e-38f
// A window has under 2^18 pixels, and alpha is under 2^16.
#define SAFE_SCALE (1.0f / 68719476736.0f)

typedef struct __attribute__((aligned(RECORD_FLOATS == 2 ? 8 : 16))) {
  float v[RECORD_FLOATS];
} Record;

typedef struct {
  int kind;
  float sigma;
  float per_distance;  // For a Gaussian or an exponential, it gives octaves.
  int first_bits;      // As in RangeTable.
  int last;
} Range;

typedef struct {
  int width;
  int rows;
  int radius;
  int skipped_rows;  // Of the image on the device, above the band.
  int sample_bytes;
  int channels;
} Shape;

// The differences from a pixel's own colours, weighted, and then the weights.
typedef struct {
  float v[COLOURS + 1];
} Sums;

FUNCTION float range_weight(float distance, Range range, GLOBAL const float* table) {
  const float x = distance * range.per_distance;
  if (ONLY_GAUSSIAN) return fast_exp2(-x * x);
  if (range.kind == EXPONENTIAL) return x < 115 ? fast_exp2(-x) : 0.0f;
  if (range.kind == LORENTZIAN) return fast_reciprocal(fma(0.5f * x, x, 1.0f));
  if (range.kind == BOX) return distance <= range.sigma ? 1.0f : 0.0f;
  if (range.kind == FLAT) return 1.0f;
  if (range.kind == WHOLE_TABLE) return table[(int)fmin(distance, (float)range.last)];
  const int bits = clamp(as_int(distance) - range.first_bits, 0, (range.last << STEP_BITS) - 1);
  const float below = table[bits >> STEP_BITS];
  const float past = (bits & ((1 << STEP_BITS) - 1)) * (1.0f / (1 << STEP_BITS));
  return fma(table[(bits >> STEP_BITS) + 1] - below, past, below);
}

// For `rows` pixels, the first of whose windows starts at `corner`. `spatial` runs down each column
// in turn. Colours are multiplied by `scale`.
FUNCTION void sum_windows(GLOBAL const Record* corner, Shape shape, GLOBAL const float* spatial,
                          Range range, GLOBAL const float* table, int rows, float scale,
                          Sums* sums) {
  const int side = 2 * shape.radius + 1;
  const int stride = shape.width + 2 * shape.radius;
  Record own[ROWS];
  UNROLL for (int i = 0; i < rows; ++i) {
    own[i] = corner[(shape.radius + i) * stride + shape.radius];
    UNROLL for (int c = 0; c <= COLOURS; ++c) sums[i].v[c] = 0;
  }
  for (int u = 0; u < side; ++u) {
    // A long float sum drifts, so each column has its own.
    Sums column[ROWS];
    Record taps[ROWS];
    UNROLL for (int i = 0; i < rows; ++i) {
      if (i > 0) taps[i] = corner[(i - 1) * stride + u];
      UNROLL for (int c = 0; c <= COLOURS; ++c) column[i].v[c] = 0;
    }
#if ONLY_GAUSSIAN
#pragma unroll 4
#endif
    for (int v = 0; v < side; ++v) {
      UNROLL for (int i = 1; i < rows; ++i) taps[i - 1] = taps[i];
      taps[rows - 1] = corner[(v + rows - 1) * stride + u];
      const float nearness = spatial[u * side + v];
      UNROLL for (int i = 0; i < rows; ++i) {
        float distance = fabs(taps[i].v[0] - own[i].v[0]);
        UNROLL for (int c = 1; c < GUIDES; ++c) distance += fabs(taps[i].v[c] - own[i].v[c]);
        const float weight = range_weight(distance, range, table) * (nearness * taps[i].v[TRUST]);
        UNROLL for (int c = 0; c < COLOURS; ++c) {
          const float step = taps[i].v[VALUES + c] * scale - own[i].v[VALUES + c] * scale;
          column[i].v[c] = fma(weight, step, column[i].v[c]);
        }
        column[i].v[COLOURS] += weight;
      }
    }
    UNROLL for (int i = 0; i < rows; ++i) {
      UNROLL for (int c = 0; c <= COLOURS; ++c) sums[i].v[c] += column[i].v[c];
    }
  }
}

FUNCTION void write_pixel(GLOBAL const uchar* image, GLOBAL uchar* out, Shape shape, int place,
                          float trust, Sums sums, float scale) {
  const bool moves = fmin(trust, sums.v[COLOURS]) >= LEAST_FLOAT;
  const int skipped = shape.skipped_rows * shape.width * shape.channels;
  UNROLL for (int c = 0; c <= COLOURS; ++c) {
    if (c == shape.channels) break;
    const int index = place * shape.channels + c;
    float value = read_sample(image, shape.sample_bytes, skipped + index);
    if (moves && c < COLOURS) {
      // In two halves, since the step between two floats can be too large for one.
      const float step = sums.v[c] / sums.v[COLOURS];
      value = fma(step, 0.5f / scale, fma(step, 0.5f / scale, value));
    }
    write_sample(out, shape.sample_bytes, index, value);
  }
}

KERNEL(GROUP_SIZE, 2)
void filter(GLOBAL const Record* RESTRICT records, GLOBAL const uchar* RESTRICT image,
            GLOBAL uchar* RESTRICT out, Shape shape, GLOBAL const float* RESTRICT spatial,
            Range range, GLOBAL const float* RESTRICT table) {
  const int2 p = thread_place(shape.width);
  const int top = p.y * ROWS;
  if (p.x >= shape.width || top >= shape.rows) return;
  const int stride = shape.width + 2 * shape.radius;
  GLOBAL const Record* corner = records + top * stride + p.x;
  Sums all[ROWS];
  sum_windows(corner, shape, spatial, range, table, ROWS, 1.0f, all);

  for (int i = 0; i < ROWS && top + i < shape.rows; ++i, corner += stride) {
    Sums sums = all[0];
    UNROLL for (int j = 1; j < ROWS; ++j) all[j - 1] = all[j];
    bool finite = true;
    UNROLL for (int c = 0; c < COLOURS; ++c) finite = finite && isfinite(sums.v[c]);
    // Only floats near the largest overflow, such as marks for "no data".
    if (!finite) sum_windows(corner, shape, spatial, range, table, 1, SAFE_SCALE, &sums);
    write_pixel(image, out, shape, (top + i) * shape.width + p.x,
                corner[shape.radius * (stride + 1)].v[TRUST], sums, finite ? 1.0f : SAFE_SCALE);
  }
}
