/* Converting elements between dtypes. */
#ifndef PADDLE_CORE_KERNELS_DTYPE_CONVERT_H
#define PADDLE_CORE_KERNELS_DTYPE_CONVERT_H

#include "paddle_core/value.h"

static inline int pck_is_real(int dtype) {
    return dtype == PC_FP32 || dtype == PC_FP64 || dtype == PC_FP16 || dtype == PC_BF16;
}

/* Bool counts as an integer. */
static inline int pck_is_integer(int dtype) {
    return (dtype >= PC_BOOL && dtype <= PC_INT64) || (dtype >= PC_SIZE_T && dtype <= PC_INT8) ||
           (dtype >= PC_UINT16 && dtype <= PC_UINT64);
}

static inline int pck_is_complex(int dtype) { return dtype == PC_COMPLEX64 || dtype == PC_COMPLEX128; }

/* The dtype of a complex dtype's parts; any other dtype itself. */
static inline int pck_part_dtype(int dtype) {
    return dtype == PC_COMPLEX64 ? PC_FP32 : dtype == PC_COMPLEX128 ? PC_FP64 : dtype;
}

/* The dtype in which arithmetic on `dtype` is done when it has no kernel of its own. */
static inline int pck_wide_dtype(int dtype) {
    return pck_is_complex(dtype) ? PC_COMPLEX128 : pck_is_real(dtype) ? PC_FP64 : PC_INT64;
}

/* Both dtypes are complex, real or integer. Integers wrap. A real that does not fit an integer dtype
 * gives what x86 gives, on every processor. Of a complex number, only bool and the complex dtypes keep
 * more than the real part. The two may be one array if their items have one size. */
void pck_convert(void* target, int target_dtype, const void* source, int source_dtype, int64_t count);

#endif
