// From clusters to connected superpixels and their sums, with the results of slic/connect.cc.
//
// A piece is named by its first pixel, and `owners` has each pixel's piece. Pieces are joined in
// `parents`, a union-find forest, and then merged. Unless it is said, there is a thread a pixel.

/// Only those at the names of pieces mean anything.
typedef struct {
  Sum colour[3];  ///< Each run counts with the colour at its middle.
  uint area;
  int choice;  ///< The neighbour that a small piece is to join, or -1.
} Piece;

/// As survey.cc's.
typedef struct {
  Sum sums[5];  ///< L, a, b, and twice the column and the row of the pixels' centres.
  uint area;
  uint sides;
} Region;

/// While other threads join. A parent only ever gets less.
FUNCTION int find(GLOBAL int* parents, int member) {
  for (int parent = atomic_add(parents + member, 0); parent != member;) {
    const int next = atomic_add(parents + parent, 0);
    if (next != parent) atomic_min(parents + member, next);
    member = parent;
    parent = next;
  }
  return member;
}

FUNCTION void join(GLOBAL int* parents, int a, int b) {
  for (;;) {
    a = find(parents, a);
    b = find(parents, b);
    if (a == b) return;
    const int later = max(a, b);
    b = min(a, b);
    // If `later` got a parent meanwhile, that is what remains to be joined.
    a = atomic_min(parents + later, b);
    if (a == later) return;
  }
}

FUNCTION bool starts_run(GLOBAL const int* labels, int i, int width) {
  return i % width == 0 || labels[i - 1] != labels[i];
}

FUNCTION int run_length(GLOBAL const int* labels, int i, int width) {
  const int most = width - i % width;
  int length = 1;
  while (length < most && labels[i + length] == labels[i]) ++length;
  return length;
}

/// Makes each run a piece.
KERNEL(GROUP_SIZE, 1)
void find_runs(GLOBAL const uint* lab, GLOBAL const int* labels, GLOBAL int* owners,
               GLOBAL int* parents, GLOBAL Piece* pieces, int width, int pixels) {
  const int i = GLOBAL_INDEX;
  if (i >= pixels || !starts_run(labels, i, width)) return;
  const int length = run_length(labels, i, width);
  for (int j = 0; j < length; ++j) owners[i + j] = i;
  parents[i] = i;
  Piece piece;
  for (int c = 0; c < 3; ++c) {
    piece.colour[c].low = (uint)length * channel(lab[i + length / 2], c);
    piece.colour[c].high = 0;
  }
  piece.area = length;
  piece.choice = -1;
  pieces[i] = piece;
}

KERNEL(GROUP_SIZE, 1)
void join_runs(GLOBAL const int* labels, GLOBAL const int* owners, GLOBAL int* parents, int width,
               int pixels) {
  const int i = GLOBAL_INDEX;
  const int above = i - width;
  if (i >= pixels || above < 0 || labels[i] != labels[above]) return;
  if (owners[i] == i || owners[above] == above) join(parents, owners[i], owners[above]);
}

/// Makes one piece of those that were joined.
KERNEL(GROUP_SIZE, 1)
void merge(GLOBAL int* owners, GLOBAL const int* parents, GLOBAL Piece* pieces, int pixels) {
  const int i = GLOBAL_INDEX;
  if (i >= pixels) return;
  const int owner = owners[i];
  int root = owner;
  while (parents[root] != root) root = parents[root];
  if (root == owner) return;
  owners[i] = root;
  if (owner != i) return;
  const Piece piece = pieces[i];
  const ulong values[3] = {total(piece.colour[0]), total(piece.colour[1]), total(piece.colour[2])};
  atomic_add(&pieces[root].area, piece.area);
  add_all(pieces[root].colour, values, 3);
}

/// The other piece that pixel i touches on its right (side 0) or below (side 1). It is -1 if there
/// is none, or if the pixel before it along their boundary finds the same pair.
FUNCTION int touched(GLOBAL const int* owners, int i, int side, int width, int pixels) {
  const int x = i % width;
  if (side == 0 ? x == width - 1 : i + width >= pixels) return -1;
  const int beyond = side == 0 ? 1 : width;
  const int other = owners[i + beyond];
  if (other == owners[i]) return -1;
  if (side == 0 ? i < width : x == 0) return other;
  const int before = i - (side == 0 ? width : 1);
  return owners[before] == owners[i] && owners[before + beyond] == other ? -1 : other;
}

FUNCTION uint mean_colour(GLOBAL const Piece* piece) {
  uint pixel = 0;
  for (int c = 0; c < 3; ++c) {
    pixel = pixel << 11 | (uint)(total(piece->colour[c]) / piece->area);
  }
  return pixel;
}

/// The cost of joining `other`, above its name.
FUNCTION ulong rank(uint colour, GLOBAL const Piece* pieces, int other, uint least_area) {
  const uint theirs = mean_colour(pieces + other);
  int cost = pieces[other].area < least_area ? SMALL_HANDICAP : 0;
  for (int c = 0; c < 3; ++c) {
    const int step = channel(colour, c) - channel(theirs, c);
    cost += step * step;
  }
  return (ulong)cost << 32 | (uint)other;
}

/// A rank has too many bits to exchange, so the rank of the choice so far is worked out again.
FUNCTION void offer(GLOBAL Piece* pieces, int to, int from, uint least_area) {
  if (pieces[to].area >= least_area) return;
  int chosen = atomic_cmpxchg(&pieces[to].choice, -1, from);
  if (chosen < 0 || chosen == from) return;
  const uint colour = mean_colour(pieces + to);
  const ulong offered = rank(colour, pieces, from, least_area);
  while (offered < rank(colour, pieces, chosen, least_area)) {
    const int found = atomic_cmpxchg(&pieces[to].choice, chosen, from);
    if (found == chosen) return;
    chosen = found;
  }
}

/// Each small piece chooses a neighbour.
KERNEL(GROUP_SIZE, 1)
void choose(GLOBAL const int* owners, GLOBAL Piece* pieces, int width, int pixels, int least_area) {
  const int i = GLOBAL_INDEX;
  if (i >= pixels) return;
  for (int side = 0; side < 2; ++side) {
    const int other = touched(owners, i, side, width, pixels);
    for (int turn = 0; turn < 2 && other >= 0; ++turn) {
      offer(pieces, turn == 0 ? owners[i] : other, turn == 0 ? other : owners[i], least_area);
    }
  }
}

KERNEL(GROUP_SIZE, 1)
void join_chosen(GLOBAL const int* owners, GLOBAL int* parents, GLOBAL Piece* pieces, int pixels) {
  const int i = GLOBAL_INDEX;
  if (i >= pixels || owners[i] != i || pieces[i].choice < 0) return;
  join(parents, i, pieces[i].choice);
  pieces[i].choice = -1;
}

/// A thread for each `stretch` of pixels. A group's two `counts` are its pieces, and how many of
/// them are small. It also clears `words` of the report, from `at`.
KERNEL(GROUP_SIZE, 1)
void count_pieces(GLOBAL const int* owners, GLOBAL const Piece* pieces, GLOBAL int* counts,
                  GLOBAL int* report, int at, int words, int pixels, int least_area, int stretch) {
  SHARED int found[2];
  for (int i = GLOBAL_INDEX; i < words; i += GROUP_COUNT * GROUP_SIZE) report[at + i] = 0;
  if (THREAD_INDEX < 2) found[THREAD_INDEX] = 0;
  BARRIER;
  for (int i = GLOBAL_INDEX * stretch, end = min(i + stretch, pixels); i < end; ++i) {
    if (owners[i] != i) continue;
    atomic_add(found, 1);
    if (pieces[i].area < (uint)least_area) atomic_add(found + 1, 1);
  }
  BARRIER;
  if (THREAD_INDEX < 2) counts[2 * GROUP_INDEX + THREAD_INDEX] = found[THREAD_INDEX];
}

/// With the same threads. Unless small pieces remain to be joined, it reports the number of
/// superpixels at `at`, and replaces each one's parent with its number.
KERNEL(GROUP_SIZE, 1)
void number_pieces(GLOBAL const int* owners, GLOBAL const int* counts, GLOBAL int* parents,
                   GLOBAL int* report, int at, int pixels, int stretch) {
  SHARED int of_thread[GROUP_SIZE];
  SHARED int found[3];  // In all, small, and in the groups before.
  const int first = GLOBAL_INDEX * stretch;
  const int end = min(first + stretch, pixels);
  int mine = 0;
  for (int i = first; i < end; ++i) mine += owners[i] == i ? 1 : 0;
  of_thread[THREAD_INDEX] = mine;
  if (THREAD_INDEX < 3) found[THREAD_INDEX] = 0;
  BARRIER;
  for (int group = THREAD_INDEX; group < GROUP_COUNT; group += GROUP_SIZE) {
    const int count = counts[2 * group];
    if (count == 0) continue;
    atomic_add(found, count);
    atomic_add(found + 1, counts[2 * group + 1]);
    if (group < GROUP_INDEX) atomic_add(found + 2, count);
  }
  BARRIER;
  if (mine == 0 || (found[0] > 1 && found[1] > 0)) return;
  if (first == 0) report[at] = found[0];
  int number = found[2];
  for (int t = 0; t < THREAD_INDEX; ++t) number += of_thread[t];
  for (int i = first; i < end; ++i) {
    if (owners[i] == i) parents[i] = number++;
  }
}

/// Once the pieces have numbers, writes the labels. If there are `slots`, then after the number of
/// superpixels the report gets a hash table of the pairs that touch, and then the Regions.
KERNEL(GROUP_SIZE, 1)
void describe(GLOBAL const uint* lab, GLOBAL const int* owners, GLOBAL const int* numbers,
              GLOBAL int* labels, GLOBAL uint* report, int at, int slots, int width, int pixels) {
  const int i = GLOBAL_INDEX;
  if (i >= pixels || report[at] == 0) return;
  const int label = numbers[owners[i]];
  labels[i] = label;
  if (slots == 0) return;

  GLOBAL uint* table = report + at + 1;
  for (int side = 0; side < 2; ++side) {
    const int other = touched(owners, i, side, width, pixels);
    if (other < 0) continue;
    const uint pair = (uint)min(label, numbers[other]) << 16 | (uint)max(label, numbers[other]);
    for (uint slot = (pair * 2654435761u >> 8) % slots;; slot = (slot + 1) % slots) {
      const uint found = atomic_cmpxchg(table + slot, 0u, pair);
      if (found == 0 || found == pair) break;
    }
  }

  if (!starts_run(owners, i, width)) return;
  const int length = run_length(owners, i, width);
  const int x = i % width;
  const int y = i / width;
  ulong values[5] = {0, 0, 0, (ulong)length * (2 * x + length), (ulong)length * (2 * y + 1)};
  for (int j = 0; j < length; ++j) {
    for (int c = 0; c < 3; ++c) values[c] += channel(lab[i + j], c);
  }
  GLOBAL Region* region = (GLOBAL Region*)(table + slots) + label;
  atomic_add(&region->area, (uint)length);
  const uint sides = (y == 0 ? 1 : 0) | (i + width >= pixels ? 2 : 0) | (x == 0 ? 4 : 0) |
                     (x + length == width ? 8 : 0);
  if (sides != 0) atomic_or(&region->sides, sides);
  add_all(region->sums, values, 5);
}

KERNEL(GROUP_SIZE, 1)
void paint(GLOBAL const int* labels, GLOBAL const uchar* levels, GLOBAL uchar* map, int pixels) {
  const int i = GLOBAL_INDEX;
  if (i < pixels) map[i] = levels[labels[i]];
}
