/* The public headers as MSVC sees them: the system's headers come first, and then nothing of GNU C is left. */
#include <Python.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

#undef __GNUC__
#undef __clang__
#pragma GCC poison __attribute__ __extension__ __typeof__ __asm__ __int128 __builtin_mul_overflow __builtin_expect
#pragma GCC poison long /* which has 32 bits on Windows */
#include <paddle_core/api_table.h>

int main(void) {
    const int64_t dims[][3] = {{2, 3, 4}, {2, 0, 4}, {2, -1, 4}, {INT64_MAX / 2, 1, 3}};
    for (int row = 0; row < 4; row++) printf("%" PRId64 "\n", pc_dims_product(dims[row], 0, 3));
    return 0;
}
