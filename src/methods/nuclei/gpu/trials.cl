// The published model's birth map, births, marks and Bhattacharyya distances, with the same bits as
// blobs.cc, trials.cc and bhattacharyya.cc, which say what each step means. A piece's pixels are
// numbered row by row. Sums that would run over its side are wrong, but lie in its margin.
//
// Defined before this: GROUP, LANES (the threads that share a place's births), and the constants of
// those files.

#define AREA_OF(radius) ((2 * (radius) + 1) * (2 * (radius) + 1))

// Also clears the lists.
KERNEL(GROUP, 1)
void darken(GLOBAL const uchar* RESTRICT rgb, GLOBAL uchar* RESTRICT raw, GLOBAL int* places,
            GLOBAL int* hits, int pixels) {
  clear_list(places);
  clear_list(hits);
  const int i = GLOBAL_INDEX;
  if (i < pixels) raw[i] = max(255 - rgb[3 * i] - (77 * (255 - rgb[3 * i + 2]) >> 8), 0);
}

// `darkness` is the mean of 3 x 3. `lines` holds the sums along the row, as far as BLOB_RADIUS in
// its low half and as far as BLOB_REACH in its high half.
KERNEL(GROUP, 1)
void sum_rows(GLOBAL const uchar* RESTRICT raw, GLOBAL uchar* RESTRICT darkness,
              GLOBAL uint* RESTRICT lines, int width, int pixels) {
  const int i = GLOBAL_INDEX;
  if (i <= width || i >= pixels - width - 1) return;
  uint sums = 0;
  UNROLL
  for (int x = -BLOB_REACH; x <= BLOB_REACH; ++x) {
    sums += raw[i + x] * (x < -BLOB_RADIUS || x > BLOB_RADIUS ? 0x10000u : 0x10001u);
  }
  lines[i] = sums;
  int square = 0;
  UNROLL
  for (int j = 0; j < 9; ++j) square += raw[i + (j / 3 - 1) * width + j % 3 - 1];
  darkness[i] = square / 9;
}

KERNEL(GROUP, 1)
void sum_middles(GLOBAL const uint* RESTRICT lines, GLOBAL ushort* RESTRICT middles, int width,
                 int pixels) {
  const int i = GLOBAL_INDEX;
  if (i < BLOB_REACH * width || i >= pixels - BLOB_REACH * width) return;
  uint sum = 0;
  UNROLL
  for (int y = -BLOB_RADIUS; y <= BLOB_RADIUS; ++y) sum += lines[i + y * width];
  middles[i] = (ushort)sum;
}

// Lists the pixels where the birth map is 1. There is room for all.
KERNEL(GROUP, 1)
void find_places(GLOBAL const uint* RESTRICT lines, GLOBAL const ushort* RESTRICT middles,
                 GLOBAL int* places, int width, int height) {
  const int i = GLOBAL_INDEX;
  const int x = i % width;
  const int y = i / width;
  if (x < MARGIN || x >= width - MARGIN || y < MARGIN || y >= height - MARGIN) return;
  const uint middle = middles[i];
  if (middle < middles[i - BLOB_RADIUS] || middle < middles[i - BLOB_RADIUS * width] ||
      middle < middles[i + BLOB_RADIUS] || middle < middles[i + BLOB_RADIUS * width]) {
    return;
  }
  uint least = CONTRAST * AREA_OF(BLOB_REACH);
  for (int row = -BLOB_REACH; row <= BLOB_REACH; ++row) least += lines[i + row * width] >> 16;
  if (middle * AREA_OF(BLOB_REACH) < least * AREA_OF(BLOB_RADIUS)) return;
  ((GLOBAL int*)records_of(places))[append_to(places)] = i;
}

FUNCTION ulong draw(ulong key, ulong index) {
  ulong bits = key + (index + 1) * 0x9e3779b97f4a7c15UL;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9UL;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebUL;
  return bits ^ (bits >> 31);
}

// The nearest float to a / b, without quotient()'s exception. Requires a >= 0 and b > 0.
FUNCTION float over(float a, float b) {
  const float near = quotient(a, b);
  const float rest = fma(-near, b, a);
  const float next = as_float(as_int(near) + (rest < 0 ? -1 : 1));
  return fabs(fma(-next, b, a)) < fabs(rest) ? next : near;
}

FUNCTION float logarithm(float x) {
  const int exponent = (as_int(x) - (127 << 23)) >> 23;
  const float mantissa = as_float(as_int(x) - exponent * (1 << 23));
  const float z = over(mantissa - 1, mantissa + 1);
  const float z2 = product(z, z);
  const float series = 2 + product(z2, 2.0f / 3 + product(z2, 2.0f / 5 + product(z2, 0.31f)));
  return product((float)exponent, 0.693147182f) + product(z, series);
}

// The mean and the variance. `share` is that of one sample.
FUNCTION float2 moments(GLOBAL const uchar* centre, int width, float major, float minor,
                        float2 turn, GLOBAL const float2* points, int pairs, float share) {
  int sum = 0;
  int squares = 0;
  for (int i = 0; i < pairs; ++i) {
    const float along = product(major, points[i].x);
    const float across = product(minor, points[i].y);
    const int offset = convert_int_rte(product(along, turn.y) + product(across, turn.x)) * width +
                       convert_int_rte(product(along, turn.x) - product(across, turn.y));
    const int one = centre[offset];
    const int other = centre[-offset];
    sum += one + other;
    squares += one * one + other * other;
  }
  const float mean = product((float)sum, share);
  return make_float2(mean, product((float)squares, share) - product(mean, mean) + NOISE);
}

// `points` holds the inside's, the ring's, and the table of directions.
FUNCTION float distance_of(GLOBAL const uchar* centre, int width, GLOBAL const float2* points,
                           ulong bits) {
  const float size = product((float)((uint)bits & 65535), 1.0f / 65536);
  const float aspect = 0.5f + product((float)((uint)bits >> 16), 0.5f / 65536);
  const float long_axis =
      SHORTEST_MAJOR + product(product(LONGEST_MAJOR - SHORTEST_MAJOR, size), size);
  const float short_axis = fmax(SHORTEST_MINOR, product(long_axis, aspect));
  const float major = product(floor(long_axis * SUBPIXELS), 1.0f / SUBPIXELS);
  const float minor = product(floor(short_axis * SUBPIXELS), 1.0f / SUBPIXELS);
  const int angle = (int)(bits >> 32) & 65535;
  const float2 turn = points[INSIDE_PAIRS + RING_PAIRS + angle / (65536 / DIRECTIONS)];

  const float2 inside =
      moments(centre, width, major, minor, turn, points, INSIDE_PAIRS, 0.5f / INSIDE_PAIRS);
  const float2 ring = moments(centre, width, major + RING_GAP, minor + RING_GAP, turn,
                              points + INSIDE_PAIRS, RING_PAIRS, 0.5f / RING_PAIRS);
  const float contrast = inside.x - ring.x;
  if (contrast <= 0) return 0;
  const float spread = inside.y + ring.y;
  const float unlikeness = over(product(spread, spread), product(4 * inside.y, ring.y));
  return (over(product(contrast, contrast), spread) + logarithm(unlikeness)) * 0.25f;
}

// As the host's Rules.
typedef struct {
  uint key_low, key_high;
  int frame_x, frame_y;    // Of the piece's corner.
  int window_x, window_y;  // The same, in its window.
  float least_distance;
} Rules;

// Lists the hits, as the host's Hit. `ends` are those of the lottery for the number of births. Any
// number of groups share the work, since only the device knows how many places there are.
KERNEL(GROUP, 4)
void try_births(GLOBAL const uchar* RESTRICT darkness, GLOBAL int* places,
                GLOBAL const float2* RESTRICT points, GLOBAL const int* RESTRICT ends,
                GLOBAL int* hits, int capacity, int width, Rules rules) {
  const ulong key = (ulong)rules.key_high << 32 | rules.key_low;
  const int tasks = places[0] * LANES;
  for (int task = GLOBAL_INDEX; task < tasks; task += GROUP_COUNT * GROUP) {
    const int i = ((GLOBAL int*)records_of(places))[task / LANES];
    const int x = i % width;
    const int y = i / width;
    const ulong here = draw(key, (ulong)(rules.frame_y + y) << 32 | (uint)(rules.frame_x + x));
    // The place has more than n births if its ticket is past the nth end.
    for (int n = task % LANES; n < MOST_BIRTHS && ends[n] <= ((int)here & 65535); n += LANES) {
      const ulong bits = draw(here, n + 1);
      const float distance = distance_of(darkness + i, width, points, bits);
      if (distance < rules.least_distance) continue;
      const int index = append_to(hits);
      if (index >= capacity) continue;
      records_of(hits)[index] = make_int4((int)bits, (int)(bits >> 32), as_int(distance),
                                          (rules.window_x + x) | (rules.window_y + y) << 16);
    }
  }
}
