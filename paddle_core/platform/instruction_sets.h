/* The instruction sets, besides `portable`, for which each *_simd.c file is compiled. This is the one list: the
 * dispatcher expands it, and so does setup.py, with the compiler that it is about to use. */
#ifndef PADDLE_CORE_PLATFORM_INSTRUCTION_SETS_H
#define PADDLE_CORE_PLATFORM_INSTRUCTION_SETS_H

#if defined(_WIN32) && !(defined(__clang__) && defined(__MINGW32__))
#error "MSVC's dialect has no vector types, and on Windows GCC does not align the stack for AVX."
#elif defined(__clang__) ? __clang_major__ < 13 : __GNUC__ < 11
#error "The kernels need the vector types and the intrinsics of a recent GCC or Clang."
#endif

#if defined(PCK_EMULATE_AVX512) /* a development build runs the 16-lane kernels' logic on any AVX2 machine */
#define PC_AVX512_FLAGS "-mavx2 -mfma -O1"
#else
#define PC_AVX512_FLAGS "-mavx2 -mfma -mavx512f -mavx512vl -mavx512dq -mavx512bw"
#endif

/* F(name, its pc_isa, lanes of float32, vector registers, compiler flags, ...), from the slowest to the fastest. */
#if defined(__x86_64__)
#define PC_INSTRUCTION_SETS(F, ...)                          \
    F(avx2, PC_ISA_AVX2, 8, 16, "-mavx2 -mfma", __VA_ARGS__) \
    F(avx512, PC_ISA_AVX512, 16, 32, PC_AVX512_FLAGS, __VA_ARGS__)
#elif defined(__aarch64__)
#define PC_INSTRUCTION_SETS(F, ...) F(neon, PC_ISA_NEON, 4, 32, "", __VA_ARGS__)
#else
#define PC_INSTRUCTION_SETS(F, ...)
#endif

#endif
