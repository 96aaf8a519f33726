/* The int8 rows for AVX-VNNI, AVX-512 VNNI and Arm's dot product. The table has no use for the portable copy. */
#define PCK_DOT 1
#define PCK_ROW pck_int8_dot_kernel
#include "row_simd.h"
