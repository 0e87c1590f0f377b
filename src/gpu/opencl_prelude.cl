// What a kernel's macros mean in OpenCL 1.2. Launches are one-dimensional.

// groups_per_unit is a hint: how many groups should fit on a compute unit at once.
#define KERNEL(group_size, groups_per_unit) \
  __kernel __attribute__((reqd_work_group_size(group_size, 1, 1)))
#define FUNCTION static inline __attribute__((always_inline))
#define GLOBAL __global
#define LOCAL __local
// The first ends a kernel's parameters and the second starts its body. Together they give it
// `local_memory`, of the size that it was compiled for.
#define LOCAL_MEMORY_PARAMETER , __local float* local_memory
#define DECLARE_LOCAL_MEMORY
#define GROUP_INDEX ((int)get_group_id(0))
#define THREAD_INDEX ((int)get_local_id(0))
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
// SHUFFLE(value, lane) exists only where Limits::shuffle_width is not 0.

FUNCTION float fast_exp2(float x) { return exp2(x); }
