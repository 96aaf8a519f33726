/* Choosing among the copies of a *_simd.c file, one for each instruction set. */
#ifndef PADDLE_CORE_KERNELS_DISPATCH_H
#define PADDLE_CORE_KERNELS_DISPATCH_H

#include "paddle_core/cpu.h"
#include "paddle_core/platform/instruction_sets.h"

/* PCK_DECLARE(void, scale, (float* data, int64_t count)) declares every copy of a function, and
 * PCK_PICK(cpu, scale)(data, count) calls the one for cpu->isa. */
#define PCK_DECLARE(result, name, parameters) \
    PC_INSTRUCTION_SETS(PCK_DECLARE_COPY, result, name, parameters) result name##_portable parameters
#define PCK_PICK(cpu, name) ((void)(cpu), PC_INSTRUCTION_SETS(PCK_PICK_COPY, cpu, name) name##_portable)

#define PCK_DECLARE_COPY(set, number, lanes, registers, flags, result, name, parameters) result name##_##set parameters;
#define PCK_PICK_COPY(set, number, lanes, registers, flags, cpu, name) (cpu)->isa == (number) ? name##_##set :

#endif
