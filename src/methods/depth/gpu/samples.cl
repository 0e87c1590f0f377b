// What the depth kernels share: the way in and out, and arithmetic that rounds as the processor's.
//
// The networks' layers are in fixed point, and a choice between two surfaces magnifies one step of
// it. So all that feeds them is computed in the processor's order, with the same fused products.

// The rows of a depth map and its guide that are on the device. Beyond them their edges repeat.
typedef struct {
  int width;
  int top;
  int rows;
  int sample_bytes;
  int channels;
} Rows;

// A rectangle of threads, and where its corner lies in planes with a margin.
typedef struct {
  int width;
  int height;
  int origin;
  int stride;
} Region;

// As Target in rows.h. Values are multiplied by `scale` first.
typedef struct {
  int sample_bytes;
  float scale;
  float least;
  float most;
} Output;

#define OCTAVE 8388608.0f

FUNCTION float from_bits(float bits) { return as_float((int)bits); }
FUNCTION float rough_exp2(float x) { return from_bits(fma(x, OCTAVE, 127 * OCTAVE)); }

FUNCTION float colour_distance(uint a, uint b) {
  return (float)(int)dot4_uu(abs_diff4(a, b), 0x01010101u, 0);
}

FUNCTION int place_in(Rows rows, int x, int y) {
  return clamp(y - rows.top, 0, rows.rows - 1) * rows.width + clamp(x, 0, rows.width - 1);
}

FUNCTION float as_reading(float sample) { return isfinite(sample) && sample > 0 ? sample : 0.0f; }

FUNCTION int mean_up(int a, int b) { return (a + b + 1) >> 1; }

// As Colours in rows.h.
FUNCTION uint read_colour(GLOBAL const uchar* guide, int channels, int place, bool opponent) {
  GLOBAL const uchar* pixel = guide + place * channels;
  const int step = channels < 3 ? 0 : 1;
  const int red = pixel[0];
  const int green = pixel[step];
  const int blue = pixel[2 * step];
  if (!opponent) return red | green << 8 | blue << 16;
  return clamp(mean_up(red, 255 - green) - 64, 0, 127) |
         mean_up(mean_up(red, blue), green) >> 1 << 8 |
         clamp(mean_up(blue, 255 - green) - 64, 0, 127) << 16;
}

FUNCTION void write_depth(GLOBAL uchar* out, Output output, int place, float value) {
  write_sample(out, output.sample_bytes, place,
               fmin(fmax(value * output.scale, output.least), output.most));
}

// Fills a plane, whose corner is the pixel (left, top), with depths times `scale` and colours.
KERNEL(GROUP_SIZE, 4)
void pack(GLOBAL const uchar* RESTRICT depth, GLOBAL const uchar* RESTRICT guide, Rows rows,
          GLOBAL uint2* RESTRICT plane, Region region, int left, int top, float scale,
          int opponent) {
  const int2 p = thread_place(region.width);
  if (p.x >= region.width || p.y >= region.height) return;
  const int place = place_in(rows, left + p.x, top + p.y);
  plane[p.y * region.stride + p.x] =
      make_uint2(as_uint(as_reading(read_sample(depth, rows.sample_bytes, place)) * scale),
                 read_colour(guide, rows.channels, place, opponent != 0));
}
