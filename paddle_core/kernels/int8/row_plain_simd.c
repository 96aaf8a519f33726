/* The int8 rows for processors without a dot product of bytes. */
#define PCK_DOT 0
#define PCK_ROW pck_int8_kernel
#include "row_simd.h"
