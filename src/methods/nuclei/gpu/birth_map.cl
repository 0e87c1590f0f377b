// The learned birth map: its layers, its head and its peaks. Activations lie in planes of 16
// channels, so that a position is one load and neighbouring threads read neighbouring positions.
//
// Defined before this: GROUP, POSITIONS (of a thread), FEATURES and OUTPUTS (of the head).

// As the host's Step. Places and pitches are in positions.
typedef struct {
  int side, stride, in_planes, out_planes;
  int width, height;  // Of the output.
  int in_first, in_pitch, in_plane;
  int out_first, out_pitch, out_plane;
  int unfold;  // 2 if the output's planes are dealt out to 2 x 2 positions, and otherwise 1.
} Step;

// Makes one position of each 2 x 2 pixels: their 12 bytes, row by row, and 4 of zero.
KERNEL(GROUP, 1)
void fold_pixels(GLOBAL const ushort* RESTRICT pixels, GLOBAL uint4* RESTRICT out, GLOBAL int* list,
                 int width, int height) {
  clear_list(list);
  const int i = GLOBAL_INDEX;
  if (i >= width * height) return;
  GLOBAL const ushort* upper = pixels + 3 * (i + i / width * width);
  GLOBAL const ushort* lower = upper + 3 * width;
  out[i] = make_uint4(upper[0] | (uint)upper[1] << 16, upper[2] | (uint)lower[0] << 16,
                      lower[1] | (uint)lower[2] << 16, 0u);
}

FUNCTION int dot16(uint4 bytes, uint4 weights, int sum) {
  sum = dot4_us(bytes.y, weights.y, dot4_us(bytes.x, weights.x, sum));
  return dot4_us(bytes.w, weights.w, dot4_us(bytes.z, weights.z, sum));
}

// A thread makes one plane of POSITIONS positions, in registers: 20 loads feed 256 dot products. All
// threads of a group read the same weights, which are ordered by output plane, row, column, input
// plane and output. `scales` holds each output's bias and shift.
KERNEL(GROUP, 3)
void convolve(GLOBAL const uint4* RESTRICT in, GLOBAL uint4* RESTRICT out,
              GLOBAL const uint4* RESTRICT weights, GLOBAL const int2* RESTRICT scales, Step step) {
  const int plane = GROUP_INDEX % step.out_planes;
  const int first = GROUP_INDEX / step.out_planes * GROUP + THREAD_INDEX;
  const int positions = step.width * step.height;
  const int apart = (positions + POSITIONS - 1) / POSITIONS;
  if (first >= apart) return;
  weights += plane * step.side * step.side * step.in_planes * 16;
  scales += plane * 16;

  int corners[POSITIONS];
  int sums[POSITIONS][16];
  UNROLL
  for (int k = 0; k < POSITIONS; ++k) {
    const int i = min(first + k * apart, positions - 1);
    corners[k] = step.in_first + (i / step.width * step.in_pitch + i % step.width) * step.stride;
    UNROLL
    for (int o = 0; o < 16; ++o) sums[k][o] = 0;
  }

  for (int tap = 0; tap < step.side * step.side; ++tap) {
    int offset = tap / step.side * step.in_pitch + tap % step.side;
    _Pragma("unroll 1")
    for (int p = 0; p < step.in_planes; ++p, offset += step.in_plane, weights += 16) {
      uint4 bytes[POSITIONS];
      UNROLL
      for (int k = 0; k < POSITIONS; ++k) bytes[k] = in[corners[k] + offset];
      UNROLL
      for (int o = 0; o < 16; ++o) {
        const uint4 factors = weights[o];
        UNROLL
        for (int k = 0; k < POSITIONS; ++k) sums[k][o] = dot16(bytes[k], factors, sums[k][o]);
      }
    }
  }

  const int planes_of_cell = step.out_planes / (step.unfold * step.unfold);
  const int cell = plane / planes_of_cell;
  out += step.out_first + plane % planes_of_cell * step.out_plane + cell / 2 * step.out_pitch +
         cell % 2;
  UNROLL
  for (int k = 0; k < POSITIONS; ++k) {
    uint words[4] = {0, 0, 0, 0};
    UNROLL
    for (int o = 0; o < 16; ++o) {
      const int2 scale = scales[o];
      words[o / 4] |= (uint)clamp((sums[k][o] + scale.x) >> scale.y, 0, 255) << (o % 4 * 8);
    }
    const int i = first + k * apart;
    if (i < positions) {
      out[(i / step.width * step.out_pitch + i % step.width) * step.unfold] =
          make_uint4(words[0], words[1], words[2], words[3]);
    }
  }
}

// One of the head's outputs for cell (x, y), of `columns` x `rows`. For each of a position's cells
// and each output, `head` holds the weights and then the bias.
FUNCTION int head_at(GLOBAL const uint* features, GLOBAL const int* head, int columns, int rows,
                     int x, int y, int output) {
  head += ((y % 2 * 2 + x % 2) * OUTPUTS + output) * (FEATURES + 1);
  features += 4 * (y / 2 * (columns / 2) + x / 2);
  int sum = head[FEATURES];
  for (int i = 0; i < FEATURES / 4; ++i) {
    const uint bytes = features[i / 4 * columns * rows + i % 4];
    UNROLL
    for (int j = 0; j < 4; ++j) sum += head[4 * i + j] * (int)(bytes >> (8 * j) & 255);
  }
  return sum;
}

KERNEL(GROUP, 1)
void find_logits(GLOBAL const uint* RESTRICT features, GLOBAL const int* RESTRICT head,
                 GLOBAL int* RESTRICT logits, int columns, int rows) {
  const int i = GLOBAL_INDEX;
  if (i >= columns * rows) return;
  logits[i] = head_at(features, head, columns, rows, i % columns, i / columns, 0);
}

// Lists the maxima, as the host's Peak, with (left, top) added to their cells. Two cells on each
// side are not the piece's own. Of equal neighbours, the first in raster order is the maximum.
KERNEL(GROUP, 1)
void find_peaks(GLOBAL const uint* RESTRICT features, GLOBAL const int* RESTRICT head,
                GLOBAL const int* RESTRICT logits, GLOBAL int* list, int capacity, int columns,
                int rows, int left, int top, int least) {
  const int x = GLOBAL_INDEX % columns;
  const int y = GLOBAL_INDEX / columns;
  if (x < 2 || x >= columns - 2 || y < 2 || y >= rows - 2) return;
  GLOBAL const int* here = logits + GLOBAL_INDEX;
  if (*here < least) return;
  GLOBAL const int* above = here - columns;
  GLOBAL const int* below = here + columns;
  if (*here <= max(max(above[-1], above[0]), max(above[1], here[-1])) ||
      *here < max(max(here[1], below[-1]), max(below[0], below[1]))) {
    return;
  }
  const int index = append_to(list);
  if (index >= capacity) return;
  GLOBAL int* peak = (GLOBAL int*)records_of(list) + index * (2 + OUTPUTS);
  peak[0] = left + x;
  peak[1] = top + y;
  for (int i = 0; i < OUTPUTS; ++i) peak[2 + i] = head_at(features, head, columns, rows, x, y, i);
}
