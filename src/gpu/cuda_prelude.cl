// What a kernel's macros mean in CUDA. opencl_prelude.cl says what each is for.
#define KERNEL(group_size, groups_per_unit) \
  extern "C" __global__ __launch_bounds__(group_size, groups_per_unit)
#define FUNCTION static __device__ __forceinline__
#define GLOBAL
#define LOCAL
#define RESTRICT __restrict__
#define CONSTANT __constant__ const
#define SHARED __shared__
#define LOCAL_MEMORY_PARAMETER
#define DECLARE_LOCAL_MEMORY extern __shared__ __align__(16) float local_memory[]
#define GROUP_INDEX ((int)blockIdx.x)
#define GROUP_COUNT ((int)gridDim.x)
#define THREAD_INDEX ((int)threadIdx.x)
#define GLOBAL_INDEX ((int)(blockIdx.x * blockDim.x + threadIdx.x))
#define BARRIER __syncthreads()
#define UNROLL _Pragma("unroll")
#define SHUFFLE(value, lane) __shfl_sync(0xFFFFFFFFu, value, lane)

typedef signed char schar;
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;

#define atomic_add atomicAdd
#define atomic_sub atomicSub
#define atomic_min atomicMin
#define atomic_max atomicMax
#define atomic_and atomicAnd
#define atomic_or atomicOr
#define atomic_xchg atomicExch
#define atomic_cmpxchg atomicCAS

template <class T>
FUNCTION T clamp(T x, T low, T high) { return min(max(x, low), high); }
FUNCTION int mul_hi(int a, int b) { return __mulhi(a, b); }
FUNCTION uint mul_hi(uint a, uint b) { return __umulhi(a, b); }
FUNCTION int popcount(uint x) { return __popc(x); }
FUNCTION int clz(uint x) { return __clz(x); }
FUNCTION uint abs_diff(int a, int b) { return __sad(a, b, 0); }
FUNCTION uint abs_diff(uint a, uint b) { return __usad(a, b, 0); }
FUNCTION int as_int(float x) { return __float_as_int(x); }
FUNCTION int as_int(uint x) { return x; }
FUNCTION uint as_uint(float x) { return __float_as_uint(x); }
FUNCTION uint as_uint(int x) { return x; }
FUNCTION float as_float(int x) { return __int_as_float(x); }
FUNCTION float as_float(uint x) { return __uint_as_float(x); }
FUNCTION int convert_int_rte(float x) { return __float2int_rn(x); }

FUNCTION float fast_exp2(float x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
FUNCTION float fast_reciprocal(float x) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

FUNCTION uint dot4_uu(uint a, uint b, uint sum) {
  asm("dp4a.u32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
  return sum;
}
FUNCTION int dot4_us(uint a, uint b, int sum) {
  asm("dp4a.u32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
  return sum;
}
FUNCTION int dot4_ss(uint a, uint b, int sum) {
  asm("dp4a.s32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
  return sum;
}
FUNCTION uint abs_diff4(uint a, uint b) { return __vabsdiffu4(a, b); }
FUNCTION uint bytes_from(uint low, uint high, int skip) {
  return __funnelshift_r(low, high, 8 * skip);
}
