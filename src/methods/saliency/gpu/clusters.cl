// Lab and SLIC's k-means. Each rounding is the processor's, so the clusters are too.

/// As clusters.h's.
typedef struct {
  int colour[3];
  float x;
  float y;
} Centre;

/// Over the pixels that a centre won: L, a, b, column and row.
typedef struct {
  Sum sums[5];
  uint count;
} Winnings;

/// As survey.cc's.
typedef struct {
  int width;
  int height;
  int columns;
  int rows;
  float across;  ///< Cells a pixel.
  float down;
  int reach_x;
  int reach_y;
  float weight;
} Grid;

// `state` holds two drifts and then two sets of centres; a pass reads one of each and writes the
// other. No centre of a set is more cells from its own, along either axis, than the set's drift.
// There are three sets of winnings: a pass reads one, adds to the next, and clears the third.

// pixels/lab.cc and simd/lab-inl.h explain these three.
FUNCTION float linear_light(int value) {
  const float t = (float)value * (1.0f / 255);
  const float high = fma(t, fma(t, -0.12019258f, 0.53207379f), 0.55780358f);
  return value < 11 ? fma(t, 1 / 12.92f, 0.0f) : fma(t, fma(t, high, 0.02872772f), 0.0010393f);
}

FUNCTION float lab_curve(float t) {
  if (t <= 216.0f / 24389) return fma(t, 841.0f / 108, 4.0f / 29);
  const float third = 1.0f / 3;
  float r = as_float(convert_int_rte(fma(-(float)as_int(t), third, 1.41993e9f)));
  float error = fma(-(t * r), r * r, 1.0f);
  r = fma(r * error, fma(error, 2.0f / 9, third), r);
  error = fma(-(t * r), r * r, 1.0f);
  r = fma(r * third, error, r);
  return fma(t * r, r, 0.0f);
}

FUNCTION uint fixed(float value, float factor, float offset) {
  return (uint)convert_int_rte(fma(value, factor * LAB_SCALE, offset * LAB_SCALE));
}

FUNCTION int cell_of(int position, float cells_per_pixel) {
  return (int)((float)position * cells_per_pixel);
}

FUNCTION void note_drift(GLOBAL int* drift, Centre centre, int cell, Grid grid) {
  const int x = cell_of(convert_int_rte(centre.x), grid.across) - cell % grid.columns;
  const int y = cell_of(convert_int_rte(centre.y), grid.down) - cell / grid.columns;
  if (x != 0 || y != 0) atomic_max(drift, max(max(x, -x), max(y, -y)));
}

FUNCTION void clear(GLOBAL Winnings* winnings) {
  const Winnings none = {{{0, 0}, {0, 0}, {0, 0}, {0, 0}, {0, 0}}, 0};
  *winnings = none;
}

/// A thread a pixel. It also prepares for the first pass.
KERNEL(GROUP_SIZE, 1)
void convert(GLOBAL const uchar* rgb, GLOBAL uint* lab, GLOBAL int* state,
             GLOBAL Winnings* winnings, Grid grid) {
  const int i = GLOBAL_INDEX;
  if (i >= grid.width * grid.height) return;
  const float green = linear_light(rgb[3 * i + 1]);
  const float red = linear_light(rgb[3 * i]) - green;
  const float blue = linear_light(rgb[3 * i + 2]) - green;
  const float x = lab_curve(fma(red, 0.4339499f, fma(blue, 0.1898403f, green)));
  const float y = lab_curve(fma(red, 0.2126729f, fma(blue, 0.0721750f, green)));
  const float z = lab_curve(fma(red, 0.0177566f, fma(blue, 0.8727754f, green)));
  lab[i] = fixed(y, 116, -16) << 22 | fixed(x - y, 500, LAB_OFFSET) << 11 |
           fixed(y - z, 200, LAB_OFFSET);

  const int cells = grid.columns * grid.rows;
  if (i >= cells) return;
  clear(winnings + i);
  clear(winnings + cells + i);
  note_drift(state, ((GLOBAL Centre*)(state + 2))[i], i, grid);
}

/// To the nearest, with ties to even.
FUNCTION int whole_mean(ulong sum, uint count) {
  const ulong whole = sum / count;
  return (int)(whole + (2 * (sum - whole * count) + (whole & 1) > count ? 1 : 0));
}

/// To the nearest float, which OpenCL's own division does not promise.
FUNCTION float float_mean(ulong sum, uint count) {
  const ulong whole = sum / count;
  const ulong rest = (sum - whole * count) << 34;
  const ulong fraction = rest / count;
  const ulong inexact = fraction * count != rest ? 1 : 0;
  return (float)(whole << 34 | fraction | inexact) * (1.0f / 17179869184.0f);
}

/// A centre that won no pixel stays where it is, and a seed takes its pixel's colour.
FUNCTION void move(Centre* centre, GLOBAL const Winnings* won, GLOBAL const uint* lab, int width) {
  const uint count = won->count;
  if (count != 0) {
    for (int c = 0; c < 3; ++c) centre->colour[c] = whole_mean(total(won->sums[c]), count);
    centre->x = float_mean(total(won->sums[3]), count);
    centre->y = float_mean(total(won->sums[4]), count);
  } else if (centre->colour[0] < 0) {
    const uint pixel = lab[(int)centre->y * width + (int)centre->x];
    for (int c = 0; c < 3; ++c) centre->colour[c] = channel(pixel, c);
  }
}

FUNCTION int spatial_term(int position, float centre, float weight) {
  const float step = (float)position - centre;
  return convert_int_rte(fmin(step * step * weight, 268435456.0f));
}

FUNCTION bool within(float centre, int first, int last, int reach) {
  const int nearest = convert_int_rte(centre);
  return nearest >= first - reach && nearest <= last + reach;
}

/// Pixels of one tile add up in three words: each colour in the low 19 bits, and above them the
/// rows, the count and the columns, all within the tile.
FUNCTION void add_to_centre(GLOBAL Winnings* to, uint l, uint a, uint b, int left, int top,
                            int row_step) {
  const uint count = a >> 19;
  const uint low = (1 << 19) - 1;
  const ulong values[5] = {l & low, a & low, b & low, (b >> 19) + count * left,
                           (l >> 19) * row_step + count * top};
  atomic_add(&to->count, count);
  add_all(to->sums, values, 5);
}

/// One pass: a group a tile, and a thread a pixel. Each group moves the centres near it by what
/// they won in the pass before, which saves a launch. The last pass writes `labels` and `ended`.
KERNEL(GROUP_SIZE, 2)
void assign(GLOBAL const uint* RESTRICT lab, GLOBAL int* state, GLOBAL Winnings* winnings,
            GLOBAL int* labels, GLOBAL Centre* ended, Grid grid, int pass, int last, int first_row,
            int row_step) {
  SHARED Centre rivals[GROUP_SIZE];
  SHARED int places[GROUP_SIZE];
  SHARED uint tallies[3 * GROUP_SIZE];
  SHARED int listed;

  const int cells = grid.columns * grid.rows;
  GLOBAL Centre* both = (GLOBAL Centre*)(state + 2);
  GLOBAL const Centre* centres = both + pass % 2 * cells;
  GLOBAL const Winnings* won = winnings + pass % 3 * cells;
  GLOBAL Winnings* winning = winnings + (pass + 1) % 3 * cells;

  const int width = grid.width;
  const int reach_x = grid.reach_x;
  const int reach_y = grid.reach_y;
  const int t = THREAD_INDEX;
  const int tiles_across = (width + TILE_WIDTH - 1) / TILE_WIDTH;
  const int left = GROUP_INDEX % tiles_across * TILE_WIDTH;
  const int top = first_row + GROUP_INDEX / tiles_across * (GROUP_SIZE / TILE_WIDTH) * row_step;
  const int right = min(left + TILE_WIDTH, width) - 1;
  const int bottom = min(top + (GROUP_SIZE / TILE_WIDTH - 1) * row_step, grid.height - 1);
  const int x = left + t % TILE_WIDTH;
  const int y = top + t / TILE_WIDTH * row_step;
  const bool inside = x < width && y < grid.height;
  const uint pixel = inside ? lab[y * width + x] : 0;

  // A centre moves by at most its reach, so only those of this window of cells can reach the tile.
  const int drift = state[pass % 2];
  const int first_column = max(cell_of(left - 2 * reach_x, grid.across) - drift, 0);
  const int first_line = max(cell_of(top - 2 * reach_y, grid.down) - drift, 0);
  const int span =
      min(cell_of(right + 2 * reach_x, grid.across) + drift + 1, grid.columns) - first_column;
  const int lines =
      min(cell_of(bottom + 2 * reach_y, grid.down) + drift + 1, grid.rows) - first_line;
#define CELL_AT(place) \
  ((first_line + (place) / span) * grid.columns + first_column + (place) % span)

  for (int i = 0; i < 3; ++i) tallies[i * GROUP_SIZE + t] = 0;
  int least = 1 << 30;
  int winner = -1;
  int batch = 0;
  do {
    if (t == 0) listed = 0;
    BARRIER;
    if (batch + t < span * lines) {
      const int cell = CELL_AT(batch + t);
      Centre centre = centres[cell];
      if (within(centre.x, left, right, 2 * reach_x) &&
          within(centre.y, top, bottom, 2 * reach_y)) {
        move(&centre, won + cell, lab, width);
        if (within(centre.x, left, right, reach_x) && within(centre.y, top, bottom, reach_y)) {
          const int at = atomic_add(&listed, 1);
          rivals[at] = centre;
          places[at] = batch + t;
        }
      }
    }
    BARRIER;
    for (int i = 0, count = listed; i < count; ++i) {
      const Centre centre = rivals[i];
      if (!within(centre.x, x, x, reach_x) || !within(centre.y, y, y, reach_y)) continue;
      int distance =
          spatial_term(x, centre.x, grid.weight) + spatial_term(y, centre.y, grid.weight);
      for (int c = 0; c < 3; ++c) {
        const int step = channel(pixel, c) - centre.colour[c];
        distance += step * step;
      }
      if (distance < least || (distance == least && places[i] < winner)) {
        least = distance;
        winner = places[i];
      }
    }
    BARRIER;
    batch += GROUP_SIZE;
  } while (batch < span * lines);

  if (inside && last) {
    labels[y * width + x] = winner < 0 ? -1 : CELL_AT(winner);
  } else if (inside && winner >= 0) {
    const uint l = channel(pixel, 0) | t / TILE_WIDTH << 19;
    const uint a = channel(pixel, 1) | 1 << 19;
    const uint b = channel(pixel, 2) | t % TILE_WIDTH << 19;
    if (winner < GROUP_SIZE) {
      atomic_add(tallies + winner, l);
      atomic_add(tallies + GROUP_SIZE + winner, a);
      atomic_add(tallies + 2 * GROUP_SIZE + winner, b);
    } else {
      add_to_centre(winning + CELL_AT(winner), l, a, b, left, top, row_step);
    }
  }
  BARRIER;
  if (tallies[GROUP_SIZE + t] != 0) {
    add_to_centre(winning + CELL_AT(t), tallies[t], tallies[GROUP_SIZE + t],
                  tallies[2 * GROUP_SIZE + t], left, top, row_step);
  }

  GLOBAL Centre* next = last ? ended : both + (pass + 1) % 2 * cells;
  for (int cell = GLOBAL_INDEX; cell < cells; cell += GROUP_COUNT * GROUP_SIZE) {
    Centre centre = centres[cell];
    move(&centre, won + cell, lab, width);
    next[cell] = centre;
    note_drift(state + (pass + 1) % 2, centre, cell, grid);
    clear(winnings + (pass + 2) % 3 * cells + cell);
  }
}
