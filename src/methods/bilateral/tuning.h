// Comes first in a file whose kernels keep many running sums in registers. Partial redundancy
// elimination makes g++ 12 keep two copies of each, and spill them.
#pragma once

#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("no-tree-pre")
#endif
