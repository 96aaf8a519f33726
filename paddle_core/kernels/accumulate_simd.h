/* The multiply-add for a tile that nearly fills the registers. */
#ifndef PADDLE_CORE_KERNELS_ACCUMULATE_SIMD_H
#define PADDLE_CORE_KERNELS_ACCUMULATE_SIMD_H

#include "simd.h"

/* sums += a * b, for vectors of any type that hold the bits of floats. In an unrolled loop, GCC lets vf_fma overwrite a
 * factor instead, and then moves and spills the sums to get them back into place. */
#if (VF_NATIVE_512 || VF_NATIVE_256) && defined(__clang__) /* it would load factors early, and spill a sum for room */
#define PCK_ACCUMULATE(sums, a, b) __asm__ volatile("vfmadd231ps %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b))
#elif VF_NATIVE_512 || VF_NATIVE_256
#define PCK_ACCUMULATE(sums, a, b) __asm__("vfmadd231ps %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b))
#else
#define PCK_ACCUMULATE(sums, a, b) ((sums) = (__typeof__(sums))vf_fma((vf)(a), (vf)(b), (vf)(sums)))
#endif

#endif
