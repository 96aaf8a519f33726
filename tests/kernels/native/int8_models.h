/* Comes before each source of check_int8_rows.c: one copy of the other kernels is enough, and it compiles quickly. */
#include "paddle_core/kernels/dispatch.h"
#undef PCK_PICK
#define PCK_PICK(cpu, name) ((void)(cpu), name##_portable)

#ifdef VF_LANES
#include "paddle_core/kernels/simd.h"
#undef PCK_UNROLL
#define PCK_UNROLL
#endif
