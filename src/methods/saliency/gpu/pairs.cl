// Work on all pairs of superpixels, as in graph/pairs.cc.

/// Over `rows` of the features, in the processor's order, so that ties fall the same way.
FUNCTION float squared_distance(GLOBAL const float* features, int stride, int rows, int p, int q) {
  float sum = 0;
  for (int i = 0; i < rows; ++i) {
    const float step = features[i * stride + q] - features[i * stride + p];
    sum = fma(step, step, sum);
  }
  return sum;
}

#define NOBODY (~(ulong)0)

/// Of this thread's candidates, the first from `least` on, as a distance's bits above an index.
FUNCTION ulong next_nearest(GLOBAL const float* features, int stride, int count, ulong least) {
  ulong best = NOBODY;
  for (int q = THREAD_INDEX; q < count; q += GROUP_SIZE) {
    const float distance = squared_distance(features, stride, 5, GROUP_INDEX, q);
    const ulong key = (ulong)as_int(distance) << 32 | (uint)q;
    if (q != GROUP_INDEX && key >= least && key < best) best = key;
  }
  return best;
}

/// A group a superpixel. `found` gets the k nearest of each, then their squared distances, and then
/// each one's contrast if `exponent`, the power of 2 for a squared distance of 1, is not 0.
KERNEL(GROUP_SIZE, 1)
void compare(GLOBAL const float* features, GLOBAL uint* found, int count, int stride, int k,
             float exponent LOCAL_MEMORY_PARAMETER) {
  DECLARE_LOCAL_MEMORY;
  LOCAL float* parts = local_memory;
  LOCAL uint* distances = (LOCAL uint*)(parts + GROUP_SIZE);
  LOCAL uint* targets = distances + k;
  const int p = GROUP_INDEX;
  const int t = THREAD_INDEX;

  float part = 0;
  for (int q = t; q < count && exponent != 0; q += GROUP_SIZE) {
    part += fast_exp2(exponent * squared_distance(features + 3 * stride, stride, 2, p, q)) *
            squared_distance(features, stride, 3, p, q);
  }
  parts[t] = part;
  for (int i = t; i < 2 * k; i += GROUP_SIZE) distances[i] = ~0u;
  ulong mine = next_nearest(features, stride, count, 0);
  BARRIER;
  for (int i = 0; i < k; ++i) {
    if (mine != NOBODY) atomic_min(distances + i, (uint)(mine >> 32));
    BARRIER;
    if ((uint)(mine >> 32) == distances[i]) atomic_min(targets + i, (uint)mine);
    BARRIER;
    if ((uint)mine == targets[i]) mine = next_nearest(features, stride, count, mine + 1);
  }
  for (int i = t; i < k; i += GROUP_SIZE) {
    found[p * k + i] = targets[i];
    found[(count + p) * k + i] = distances[i];
  }
  if (t != 0) return;
  float contrast = 0;
  for (int i = 0; i < GROUP_SIZE; ++i) contrast += parts[i];
  found[2 * count * k + p] = as_int(contrast);
}
