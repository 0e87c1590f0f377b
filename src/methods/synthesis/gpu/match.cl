// The sums of one tile a group; job.h defines them, and shape.cc the macros.
//
// A group is ROWS rows of LANES threads. A thread owns one x and a brick of BRICK_Y x BRICK_Z
// centres, and keeps their part of the target and their sums in registers. It sums patches along z
// and y by itself, and along x with its neighbours, so the outermost lanes are only margin. The
// atlas comes through local memory, for CHUNK_X x CHUNK_Y shifts at a time. From one shift along y
// to the next, a thread fetches only one new row of it.

#define THREADS (LANES * ROWS)
#define CENTRES (BRICK_Y * BRICK_Z)
// What a brick's patches cover,
#define PATCHES_Y (BRICK_Y + PATCH_Y - 1)
#define PATCHES_Z (BRICK_Z + PATCH_Z - 1)
// and what it votes on.
#define SPREAD_X (ADAPTIVE * (PATCH_X / 2))
#define SPREAD_Y (ADAPTIVE * (PATCH_Y / 2))
#define SPREAD_Z (ADAPTIVE * (PATCH_Z / 2))
#define VOTED_Y (BRICK_Y + 2 * SPREAD_Y)
#define VOTED_Z (BRICK_Z + 2 * SPREAD_Z)
// The blocks of the atlas in local memory.
#define WIDTH (LANES + CHUNK_X - 1)
#define SOURCE_ROWS ((ROWS - 1) * BRICK_Y + PATCHES_Y + CHUNK_Y - 1)
#define OUTPUT_ROWS ((ROWS - 1) * BRICK_Y + VOTED_Y + CHUNK_Y - 1)
#define SOURCE_FLOATS (WIDTH * SOURCE_ROWS * PATCHES_Z)
#define OUTPUT_FLOATS (WIDTH * OUTPUT_ROWS * VOTED_Z)

// Float sums are handed on after this many terms, to keep their rounding small.
#define LONGEST_RUN 700

#define REPEAT(i, count) _Pragma(UNROLLING) for (int i = 0; i < (count); ++i)

typedef struct {
  int x, y, z;
} Triple;

typedef struct {
  Triple origin, size;
  int first_channel, channels, first_sum;
} Tile;

typedef struct {
  int kind;
  float label;
} Channel;

// All that a thread knows. Every index into its arrays is a constant once loops are unrolled.
typedef struct {
  GLOBAL const Tile* record;
  Tile tile;
  Triple volume;
  int first_slice, slab_voxels, atlases;
  float scale;
  GLOBAL const float* sources;
  GLOBAL const float* outputs;
  GLOBAL float* sums;
  LOCAL float* memory;
  int lane, row;

  float target[PATCHES_Y][PATCHES_Z];
  float gain[CENTRES];
  float share[CENTRES];
  float run[CENTRES];  // The least distance, or a sum of weights.
  float total[CENTRES];
  float votes[VOTED_Y][VOTED_Z];
} Thread;

enum { FIND_LEAST, SUM_WEIGHTS, VOTE };

FUNCTION int clamped(int i, int size) { return min(max(i, 0), size - 1); }

FUNCTION int slab_index(const Thread* t, int x, int y, int z) {
  const int slice = clamped(z, t->volume.z) - t->first_slice;
  return (slice * t->volume.y + clamped(y, t->volume.y)) * t->volume.x + clamped(x, t->volume.x);
}

FUNCTION int first_x(const Thread* t) { return t->tile.origin.x - PATCH_X / 2; }

FUNCTION float scaled_source(const Thread* t, float v) {
  return fmin(fmax(v * t->scale, -LARGEST_SOURCE), LARGEST_SOURCE);
}

FUNCTION float channel_value(Channel channel, float v) {
  if (channel.kind == CHANNEL_LABEL) return v == channel.label ? 1.0f : 0.0f;
  return channel.kind == CHANNEL_SQUARE ? v * v : v;
}

// Copies the atlas block whose first shift is `shift` into local memory.
FUNCTION void fetch(const Thread* t, int atlas, Triple shift, int is_output, Channel channel) {
  GLOBAL const float* from = (is_output ? t->outputs : t->sources) + (size_t)atlas * t->slab_voxels;
  LOCAL float* to = t->memory + (is_output ? SOURCE_FLOATS : 0);
  const int plane = WIDTH * (is_output ? OUTPUT_ROWS : SOURCE_ROWS);
  const int x = first_x(t) + shift.x - SEARCH_X / 2;
  const int y = t->tile.origin.y + shift.y - SEARCH_Y / 2 - (is_output ? SPREAD_Y : PATCH_Y / 2);
  const int z = t->tile.origin.z + shift.z - SEARCH_Z / 2 - (is_output ? SPREAD_Z : PATCH_Z / 2);
  for (int i = THREAD_INDEX; i < plane; i += THREADS) {
    REPEAT(k, is_output ? VOTED_Z : PATCHES_Z) {
      const float v = from[slab_index(t, x + i % WIDTH, y + i / WIDTH, z + k)];
      to[k * plane + i] = is_output ? channel_value(channel, v) : scaled_source(t, v);
    }
  }
}

// Replaces each value by its sum over the patch's width. Lanes wrap round at the row's ends.
FUNCTION void sum_along_x(const Thread* t, float* values) {
#if PATCH_X > 1 && SHUFFLES
  REPEAT(i, CENTRES) {
    const float own = values[i];
    REPEAT(k, PATCH_X / 2) {
      values[i] += SHUFFLE(own, t->lane - k - 1);
      values[i] += SHUFFLE(own, t->lane + k + 1);
    }
  }
#elif PATCH_X > 1
  LOCAL float* row = t->memory + SOURCE_FLOATS + OUTPUT_FLOATS + t->row * LANES;
  REPEAT(i, CENTRES) row[i * THREADS + t->lane] = values[i];
  BARRIER;
  REPEAT(i, CENTRES) {
    REPEAT(k, PATCH_X / 2) {
      values[i] += row[i * THREADS + ((t->lane - k - 1) & (LANES - 1))];
      values[i] += row[i * THREADS + ((t->lane + k + 1) & (LANES - 1))];
    }
  }
  BARRIER;
#endif
}

// to[i] is the sum of those of from[i - lead], ..., from[i - lead + size - 1] that exist. Two
// neighbouring sums share all but their outer terms. Adding to -0.0f costs nothing.
FUNCTION void window_sums(const float* from, int from_count, int from_step, float* to, int to_count,
                          int to_step, int size, int lead) {
  REPEAT(pair, (to_count + 1) / 2) {
    const int first = 2 * pair - lead;
    float shared = -0.0f;
    REPEAT(k, size - 1) {
      const int at = first + 1 + k;
      if (at >= 0 && at < from_count) shared += from[at * from_step];
    }
    REPEAT(side, 2) {
      const int at = first + side * size;
      const int i = 2 * pair + side;
      if (i < to_count) to[i * to_step] = at >= 0 && at < from_count ? shared + from[at * from_step] : shared;
    }
  }
}

FUNCTION void find_distances(const Thread* t, float source[PATCHES_Y][PATCHES_Z], float* distances) {
  float along_z[PATCHES_Y * BRICK_Z];
  REPEAT(y, PATCHES_Y) {
    float d[PATCHES_Z];
    REPEAT(z, PATCHES_Z) d[z] = t->target[y][z] - source[y][z];
    // As window_sums, with each square fused into its addition.
    REPEAT(pair, (BRICK_Z + 1) / 2) {
      const int z = 2 * pair;
      float shared = -0.0f;
      REPEAT(k, PATCH_Z - 1) shared = fma(d[z + 1 + k], d[z + 1 + k], shared);
      along_z[y * BRICK_Z + z] = fma(d[z], d[z], shared);
      if (z + 1 < BRICK_Z) along_z[y * BRICK_Z + z + 1] = fma(d[z + PATCH_Z], d[z + PATCH_Z], shared);
    }
  }
  REPEAT(z, BRICK_Z) {
    window_sums(along_z + z, PATCHES_Y, BRICK_Z, distances + z, BRICK_Y, BRICK_Z, PATCH_Y, 0);
  }
  sum_along_x(t, distances);
}

// Adds each centre's weight, times the output, to the votes of the voxels that it reaches.
FUNCTION void add_votes(Thread* t, float* weights, float output[VOTED_Y][VOTED_Z]) {
  if (ADAPTIVE) sum_along_x(t, weights);
  float along_y[VOTED_Y * BRICK_Z];
  REPEAT(z, BRICK_Z) {
    window_sums(weights + z, BRICK_Y, BRICK_Z, along_y + z, VOTED_Y, BRICK_Z, 2 * SPREAD_Y + 1,
                2 * SPREAD_Y);
  }
  REPEAT(y, VOTED_Y) {
    float along_z[VOTED_Z];
    window_sums(along_y + y * BRICK_Z, BRICK_Z, 1, along_z, VOTED_Z, 1, 2 * SPREAD_Z + 1,
                2 * SPREAD_Z);
    REPEAT(z, VOTED_Z) t->votes[y][z] = fma(along_z[z], output[y][z], t->votes[y][z]);
  }
}

FUNCTION int voted_count(const Tile* tile) {
  return (tile->size.x + 2 * SPREAD_X) * (tile->size.y + 2 * SPREAD_Y) *
         (tile->size.z + 2 * SPREAD_Z);
}

// Moves the votes into a channel's sums. Rows whose bricks overlap take turns, in a fixed order.
FUNCTION void flush_votes(Thread* t, int channel) {
  const int x = t->lane - PATCH_X / 2 + SPREAD_X;
  const int turns = (VOTED_Y + BRICK_Y - 1) / BRICK_Y;
  _Pragma("unroll 1") for (int turn = 0; turn < turns; ++turn) {
    // Read afresh, or the addresses would be worked out early and crowd the matching's registers.
    const Tile tile = *t->record;
    const int width = tile.size.x + 2 * SPREAD_X;
    const int height = tile.size.y + 2 * SPREAD_Y;
    GLOBAL float* sums = t->sums + channel * voted_count(&tile);
    if (t->row % turns == turn && x >= 0 && x < width) {
      REPEAT(y, VOTED_Y) REPEAT(z, VOTED_Z) {
        const int at_y = t->row * BRICK_Y + y;
        if (at_y < height && z < tile.size.z + 2 * SPREAD_Z) {
          sums[(z * height + at_y) * width + x] += t->votes[y][z];
        }
      }
    }
    BARRIER;
  }
  REPEAT(y, VOTED_Y) REPEAT(z, VOTED_Z) t->votes[y][z] = 0;
}

// The matches of one shift along x and z, and `count` shifts along y.
FUNCTION void slide(Thread* t, int pass, int dx, int count) {
  LOCAL const float* sources = t->memory + t->row * BRICK_Y * WIDTH + t->lane + dx;
  LOCAL const float* outputs = sources + SOURCE_FLOATS;
  float source[PATCHES_Y][PATCHES_Z];
  float output[VOTED_Y][VOTED_Z];
  REPEAT(dy, CHUNK_Y) {
    if (SEARCH_Y % CHUNK_Y != 0 && dy >= count) break;
    REPEAT(y, PATCHES_Y) REPEAT(z, PATCHES_Z) {
      source[y][z] = dy > 0 && y + 1 < PATCHES_Y ? source[y + 1][z]
                                                 : sources[(z * SOURCE_ROWS + y + dy) * WIDTH];
    }
    float values[CENTRES];
    find_distances(t, source, values);
    REPEAT(i, CENTRES) {
      if (pass == FIND_LEAST) {
        t->run[i] = fmin(t->run[i], values[i]);
      } else {
        values[i] = fast_exp2(ADAPTIVE ? values[i] * t->gain[i] : -values[i]);
        if (ADAPTIVE && pass == VOTE) {
          values[i] *= t->share[i];
        } else {
          t->run[i] += values[i];
        }
      }
    }
    if (pass == VOTE) {
      REPEAT(y, VOTED_Y) REPEAT(z, VOTED_Z) {
        output[y][z] = dy > 0 && y + 1 < VOTED_Y ? output[y + 1][z]
                                                 : outputs[(z * OUTPUT_ROWS + y + dy) * WIDTH];
      }
      add_votes(t, values, output);
    }
  }
}

FUNCTION void end_run(Thread* t, int pass, int channel) {
  if (pass == SUM_WEIGHTS) REPEAT(i, CENTRES) t->total[i] += t->run[i];
  if (pass == VOTE) flush_votes(t, channel);
  if (pass == VOTE && !ADAPTIVE && channel == 1) {
    REPEAT(i, CENTRES) t->votes[i / BRICK_Z][i % BRICK_Z] = t->run[i];
    flush_votes(t, 0);
  }
  if (pass != FIND_LEAST) REPEAT(i, CENTRES) t->run[i] = 0;
}

FUNCTION void match_all(Thread* t, int pass, int index, Channel channel) {
  const int chunks_x = (SEARCH_X + CHUNK_X - 1) / CHUNK_X;
  const int chunks_y = (SEARCH_Y + CHUNK_Y - 1) / CHUNK_Y;
  const int chunks = chunks_x * chunks_y * SEARCH_Z;
  const int run = (LONGEST_RUN + CHUNK_X * CHUNK_Y - 1) / (CHUNK_X * CHUNK_Y);
  const int steps = t->atlases * chunks;
  for (int first = 0; first < steps; first += run) {
    for (int step = first; step < min(first + run, steps); ++step) {
      const Triple shift = {step % chunks_x * CHUNK_X, step / chunks_x % chunks_y * CHUNK_Y,
                            step / (chunks_x * chunks_y) % SEARCH_Z};
      fetch(t, step / chunks, shift, 0, channel);
      if (pass == VOTE) fetch(t, step / chunks, shift, 1, channel);
      BARRIER;
      _Pragma("unroll 1") for (int dx = 0; dx < min(CHUNK_X, SEARCH_X - shift.x); ++dx) {
        slide(t, pass, dx, SEARCH_Y - shift.y);
      }
      BARRIER;
    }
    end_run(t, pass, index);
  }
}

// Votes with weights of `share` for an output of 1.
FUNCTION void spread_shares(Thread* t, int channel) {
  float weights[CENTRES];
  float ones[VOTED_Y][VOTED_Z];
  REPEAT(i, CENTRES) weights[i] = t->share[i];
  REPEAT(y, VOTED_Y) REPEAT(z, VOTED_Z) ones[y][z] = 1;
  add_votes(t, weights, ones);
  flush_votes(t, channel);
}

KERNEL(THREADS, GROUPS_PER_UNIT)
void match(GLOBAL const float* target, GLOBAL const float* sources, GLOBAL const float* outputs,
           GLOBAL const unsigned char* mask, GLOBAL const Tile* tiles,
           GLOBAL const Channel* all_channels, GLOBAL float* sums, int first_tile, int size_x,
           int size_y, int size_z, int first_slice, int slab_voxels, int atlases, int has_mask,
           float scale, float slope, float floor_ LOCAL_MEMORY_PARAMETER) {
  DECLARE_LOCAL_MEMORY;
  Thread thread;
  Thread* t = &thread;
  t->record = tiles + first_tile + GROUP_INDEX;
  t->tile = *t->record;
  t->volume.x = size_x;
  t->volume.y = size_y;
  t->volume.z = size_z;
  t->first_slice = first_slice;
  t->slab_voxels = slab_voxels;
  t->atlases = atlases;
  t->scale = scale;
  t->sources = sources;
  t->outputs = outputs;
  t->sums = sums + t->tile.first_sum;
  t->memory = local_memory;
  t->lane = THREAD_INDEX % LANES;
  t->row = THREAD_INDEX / LANES;
  GLOBAL const Channel* channels = all_channels + t->tile.first_channel;

  const int x = first_x(t) + t->lane;
  const int y0 = t->tile.origin.y + t->row * BRICK_Y;
  const int z0 = t->tile.origin.z;
  REPEAT(y, PATCHES_Y) REPEAT(z, PATCHES_Z) {
    const float v = target[slab_index(t, x, y0 + y - PATCH_Y / 2, z0 + z - PATCH_Z / 2)];
    // fmin keeps the product from being fused into the differences, where it would round unlike
    // the sources' and leave equal voxels apart.
    t->target[y][z] = fmin(v * scale, 3.4e38f);
  }
  REPEAT(y, VOTED_Y) REPEAT(z, VOTED_Z) t->votes[y][z] = 0;
  REPEAT(i, CENTRES) t->run[i] = ADAPTIVE ? 3.4e38f : 0;
  for (int i = THREAD_INDEX; i < t->tile.channels * voted_count(&t->tile); i += THREADS) {
    t->sums[i] = 0;
  }
  BARRIER;

#if ADAPTIVE
  REPEAT(i, CENTRES) {
    const int y = y0 + i / BRICK_Z;
    const int z = z0 + i % BRICK_Z;
    const int inside = x >= t->tile.origin.x && x < t->tile.origin.x + t->tile.size.x &&
                       y < t->tile.origin.y + t->tile.size.y && z < z0 + t->tile.size.z;
    t->share[i] = inside && (!has_mask || mask[slab_index(t, x, y, z)] != 0) ? 1.0f : 0.0f;
  }
  const int one_label = t->tile.channels == 2 && channels[1].kind == CHANNEL_LABEL;
  for (int channel = 0; channel <= one_label; ++channel) spread_shares(t, channel);
  if (one_label) return;

  match_all(t, FIND_LEAST, 0, channels[0]);
  REPEAT(i, CENTRES) {
    t->gain[i] = -1 / (slope * t->run[i] + floor_);
    t->run[i] = t->total[i] = 0;
  }
  match_all(t, SUM_WEIGHTS, 0, channels[0]);
  REPEAT(i, CENTRES) t->share[i] /= t->total[i];
#endif
  for (int channel = 1; channel < t->tile.channels; ++channel) {
    match_all(t, VOTE, channel, channels[channel]);
  }
}
