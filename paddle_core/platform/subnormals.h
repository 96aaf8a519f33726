/* Taking subnormal numbers for zero, as operands and as results. Some processors are very slow with them. */
#ifndef PADDLE_CORE_PLATFORM_SUBNORMALS_H
#define PADDLE_CORE_PLATFORM_SUBNORMALS_H

#include <stdint.h>

typedef uint64_t pc_float_mode;

#if defined(__x86_64__)
enum { PC_WITHOUT_SUBNORMALS = 0x8040 }; /* MXCSR's flush-to-zero and denormals-are-zero */

static inline pc_float_mode pc_get_float_mode(void) { return __builtin_ia32_stmxcsr(); }
static inline void pc_restore_float_mode(pc_float_mode mode) { __builtin_ia32_ldmxcsr((uint32_t)mode); }
#elif defined(__aarch64__)
enum { PC_WITHOUT_SUBNORMALS = 1 << 24 }; /* FPCR's flush-to-zero */

static inline pc_float_mode pc_get_float_mode(void) {
    pc_float_mode mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}

static inline void pc_restore_float_mode(pc_float_mode mode) { __asm__ volatile("msr fpcr, %0" ::"r"(mode) : "memory"); }
#else
enum { PC_WITHOUT_SUBNORMALS = 0 };

static inline pc_float_mode pc_get_float_mode(void) { return 0; }
static inline void pc_restore_float_mode(pc_float_mode mode) { (void)mode; }
#endif

/* For this thread. Returns the mode to restore. */
static inline pc_float_mode pc_flush_subnormals(void) {
    pc_float_mode mode = pc_get_float_mode();
    pc_restore_float_mode(mode | PC_WITHOUT_SUBNORMALS);
    return mode;
}

#endif
