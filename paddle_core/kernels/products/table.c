#include "table.h"

#include "precision.h"

#ifdef PCK_EMULATE_AVX512 /* a development build's 16-lane copy runs the model too */
enum { BFLOAT16_IN_16_LANES = PCK_BFLOAT16_MODEL };
#else
enum { BFLOAT16_IN_16_LANES = PC_CPU_AVX512_BF16 };
#endif

/* X(number type, the features that it needs, kernel). Within a number type, the fastest comes first. */
#if defined(__x86_64__)
#define NATIVE_ROWS(X)                                                                \
    X(PCK_FLOAT32, PC_CPU_AVX512, pck_float32_kernel_avx512)                          \
    X(PCK_FLOAT32, PC_CPU_AVX2, pck_float32_kernel_avx2)                              \
    X(PCK_FLOAT64, PC_CPU_AVX512, pck_float64_kernel_avx512)                          \
    X(PCK_FLOAT64, PC_CPU_AVX2, pck_float64_kernel_avx2)                              \
    X(PCK_BFLOAT16, PC_CPU_AVX512 | BFLOAT16_IN_16_LANES, pck_bfloat16_kernel_avx512) \
    X(PCK_BFLOAT16, PC_CPU_AVX2 | PCK_BFLOAT16_MODEL, pck_bfloat16_kernel_avx2)       \
    X(PCK_INT8, PC_CPU_AVX512 | PC_CPU_AVX512_VNNI, pck_int8_dot_kernel_avx512)       \
    X(PCK_INT8, PC_CPU_AVX512, pck_int8_kernel_avx512)                                \
    X(PCK_INT8, PC_CPU_AVX2 | PC_CPU_AVX_VNNI, pck_int8_dot_kernel_avx2)              \
    X(PCK_INT8, PC_CPU_AVX2, pck_int8_kernel_avx2)
#elif defined(__aarch64__)
#define NATIVE_ROWS(X)                                                          \
    X(PCK_FLOAT32, PC_CPU_NEON, pck_float32_kernel_neon)                        \
    X(PCK_FLOAT64, PC_CPU_NEON, pck_float64_kernel_neon)                        \
    X(PCK_BFLOAT16, PC_CPU_NEON | PCK_BFLOAT16_MODEL, pck_bfloat16_kernel_neon) \
    X(PCK_INT8, PC_CPU_NEON | PC_CPU_NEON_DOT, pck_int8_dot_kernel_neon)        \
    X(PCK_INT8, PC_CPU_NEON, pck_int8_kernel_neon)
#else
#define NATIVE_ROWS(X)
#endif

#define ROWS(X)                                                       \
    NATIVE_ROWS(X)                                                    \
    X(PCK_FLOAT32, 0, pck_float32_kernel_portable)                    \
    X(PCK_FLOAT64, 0, pck_float64_kernel_portable)                    \
    X(PCK_BFLOAT16, PCK_BFLOAT16_MODEL, pck_bfloat16_kernel_portable) \
    X(PCK_INT8, 0, pck_int8_kernel_portable)

#define DECLARE(number, features, kernel) extern const pck_kernel kernel;
ROWS(DECLARE)

const pck_kernel* pck_find_kernel(const pc_cpu* cpu, pck_number wanted) {
#define TRY(number, needed, kernel) \
    if (wanted == (number) && (cpu->features & (needed)) == (needed)) return &kernel;
    ROWS(TRY)
    return NULL;
}
