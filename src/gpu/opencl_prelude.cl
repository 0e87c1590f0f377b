// What a kernel's macros mean in OpenCL 1.2. Launches are one-dimensional.
//
// Kernels may also use these of OpenCL's own, on scalars, since cuda_prelude.cl provides them:
// - uchar, ushort, uint and ulong; and int2, float4, uint4 and the like, through .x, .y, .z and .w;
// - min, max and clamp, on arguments of one type; abs, which is unsigned here and signed in CUDA;
// - mul_hi, popcount, clz, abs_diff, as_int, as_uint, as_float and convert_int_rte;
// - atomic_add, _sub, _min, _max, _and, _or, _xchg and _cmpxchg, on global and local int and uint;
// - C's functions on floats, such as fma, fmin, sqrt and floor, and rsqrt. Either compiler may fuse
//   a product into a sum, and division and roots may be inexact; rounding.cl has remedies.

// groups_per_unit is a hint: how many groups should fit on a compute unit at once.
#define KERNEL(group_size, groups_per_unit) \
  __kernel __attribute__((reqd_work_group_size(group_size, 1, 1)))
#define FUNCTION static inline __attribute__((always_inline))
// For pointers.
#define GLOBAL __global
#define LOCAL __local
#define RESTRICT restrict
// Declares a table outside functions.
#define CONSTANT __constant
// Declares a group's variable or array, in a kernel's outermost block: 48 KB at most in all.
#define SHARED __local
// The first ends a kernel's parameters and the second starts its body. Together they give it
// `local_memory`: floats, aligned to 16 bytes, of the size that the host asks for.
#define LOCAL_MEMORY_PARAMETER , __local float4* local_vectors
#define DECLARE_LOCAL_MEMORY __local float* local_memory = (__local float*)local_vectors
#define GROUP_INDEX ((int)get_group_id(0))
#define GROUP_COUNT ((int)get_num_groups(0))
#define THREAD_INDEX ((int)get_local_id(0))
#define GLOBAL_INDEX ((int)get_global_id(0))
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define UNROLL _Pragma("unroll")
// SHUFFLE(value, lane) exists only where Limits::shuffle_width is not 0.

#define make_int2(x, y) ((int2)(x, y))
#define make_uint2(x, y) ((uint2)(x, y))
#define make_float2(x, y) ((float2)(x, y))
#define make_int4(x, y, z, w) ((int4)(x, y, z, w))
#define make_uint4(x, y, z, w) ((uint4)(x, y, z, w))
#define make_float4(x, y, z, w) ((float4)(x, y, z, w))

// A plain char may be unsigned in CUDA.
typedef char schar;

FUNCTION float fast_exp2(float x) { return exp2(x); }
FUNCTION float fast_reciprocal(float x) { return native_recip(x); }

// `sum` plus the four products of a's and b's bytes, each of which is unsigned or signed.
FUNCTION int dot4_of(int4 a, int4 b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }
FUNCTION uint dot4_uu(uint a, uint b, uint sum) {
  return sum + dot4_of(convert_int4(as_uchar4(a)), convert_int4(as_uchar4(b)));
}
FUNCTION int dot4_us(uint a, uint b, int sum) {
  return sum + dot4_of(convert_int4(as_uchar4(a)), convert_int4(as_char4(b)));
}
FUNCTION int dot4_ss(uint a, uint b, int sum) {
  return sum + dot4_of(convert_int4(as_char4(a)), convert_int4(as_char4(b)));
}

// The absolute differences of four unsigned bytes.
FUNCTION uint abs_diff4(uint a, uint b) { return as_uint(abs_diff(as_uchar4(a), as_uchar4(b))); }

// The four bytes that start `skip` bytes, from 0 to 3, into the eight of `low` and then `high`.
FUNCTION uint bytes_from(uint low, uint high, int skip) {
  return (uint)(upsample(high, low) >> (8 * skip));
}
