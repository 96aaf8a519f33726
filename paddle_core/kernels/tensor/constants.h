/* Numbers from attributes, written as any dtype. */
#ifndef PADDLE_CORE_KERNELS_CONSTANTS_H
#define PADDLE_CORE_KERNELS_CONSTANTS_H

#include <stdint.h>

/* Room for one element of any dtype. */
typedef struct pck_item {
    int64_t words[2];
} pck_item;

/* Integer dtypes take their values from `ints`, and the others from `floats`. Returns 0 for a dtype
 * that numbers cannot be written as; a `count` of 0 only asks that. */
int pck_store_numbers(void* target, int dtype, const int64_t* ints, const double* floats, int64_t count);

/* Sets the imaginary parts of complex numbers. Any other dtype is left alone. */
void pck_store_imaginary(void* target, int dtype, const double* parts, int64_t count);

/* target[k] = start + k * step, for float32, float64, int32 and int64. */
void pck_store_range(void* target, int dtype, const void* start, const void* step, int64_t count);

/* The number of steps from start to before end, or up to it if `inclusive`; -1 if the step is 0, or a bound is not
 * finite. */
int64_t pck_range_length(int dtype, const void* start, const void* end, const void* step, int inclusive);

#endif
