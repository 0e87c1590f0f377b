// What a kernel's macros mean in CUDA. opencl_prelude.cl says what each is for.
#define KERNEL(group_size, groups_per_unit) \
  extern "C" __global__ __launch_bounds__(group_size, groups_per_unit)
#define FUNCTION static __device__ __forceinline__
#define GLOBAL
#define LOCAL
#define LOCAL_MEMORY_PARAMETER
#define DECLARE_LOCAL_MEMORY extern __shared__ float local_memory[]
#define GROUP_INDEX ((int)blockIdx.x)
#define THREAD_INDEX ((int)threadIdx.x)
#define BARRIER __syncthreads()
#define SHUFFLE(value, lane) __shfl_sync(0xFFFFFFFFu, value, lane)

FUNCTION float fast_exp2(float x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
