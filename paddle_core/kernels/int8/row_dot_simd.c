/* The int8 rows for AVX-VNNI, AVX-512 VNNI and Arm's dot product. The table has no use for the portable copy. */
#define PCK_DOT 1
#define PCK_ROW pck_int8_dot_kernel

#if defined(__clang__) && defined(__ARM_NEON) /* its assembler goes by the function's features */
#include "levels_simd.h"
#pragma clang attribute push(__attribute__((target("dotprod"))), apply_to = function)
#include "row_simd.h"
#pragma clang attribute pop
#else
#include "row_simd.h"
#endif
