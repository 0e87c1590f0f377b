// Kernels that test the device interface and the preludes.

typedef struct {
  int count;
  float factor;
} Scaling;

KERNEL(16, 1)
void scale(GLOBAL float* RESTRICT values, GLOBAL const float* RESTRICT terms, Scaling scaling) {
  const int i = GLOBAL_INDEX;
  if (i < scaling.count) values[i] = values[i] * scaling.factor + (terms ? terms[i] : 0.0f);
}

// totals[0] gains the sum of the values, and totals[1] becomes at least the greatest.
KERNEL(16, 1)
void gather(GLOBAL const int* values, GLOBAL int* totals LOCAL_MEMORY_PARAMETER) {
  DECLARE_LOCAL_MEMORY;
  SHARED int sum;
  LOCAL int* copy = (LOCAL int*)local_memory;
  if (THREAD_INDEX == 0) sum = 0;
  copy[THREAD_INDEX] = values[(GROUP_COUNT - 1 - GROUP_INDEX) * 16 + THREAD_INDEX];
  BARRIER;
  atomic_add(&sum, copy[15 - THREAD_INDEX]);
  atomic_max(totals + 1, copy[THREAD_INDEX]);
  BARRIER;
  if (THREAD_INDEX == 0) atomic_add(totals, sum);
}

CONSTANT int kSkips[2] = {0, 3};

KERNEL(1, 1)
void arithmetic(GLOBAL uint* out, uint a, uint b, float x) {
  *out++ = dot4_uu(a, b, 1);
  *out++ = dot4_us(a, b, 2);
  *out++ = dot4_ss(a, b, 3);
  *out++ = abs_diff4(a, b);
  UNROLL for (int i = 0; i < 2; ++i) *out++ = bytes_from(a, b, kSkips[i]);
  *out++ = mul_hi(a, b);
  *out++ = mul_hi(as_int(a), as_int(b));
  *out++ = abs_diff(a, b);
  *out++ = popcount(a) + 100 * clz(b >> 5);
  *out++ = clamp((int)(schar)a, -5, 5);
  *out++ = convert_int_rte(x);
  const float2 pair = make_float2(fast_exp2(x + 0.5f), as_float(as_uint(x) + (1u << 23)));
  *out++ = convert_int_rte(100 * pair.x + pair.y);
}
