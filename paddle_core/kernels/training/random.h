/* Random numbers. The engine and the distributions follow the C++ library that Paddle uses,
 * so an op with a fixed seed gives Paddle's numbers. */
#ifndef PADDLE_CORE_KERNELS_RANDOM_H
#define PADDLE_CORE_KERNELS_RANDOM_H

#include <stdint.h>

enum { PCK_RANDOM_WORDS = 312 };

/* The 64-bit Mersenne Twister. */
typedef struct pck_random {
    uint64_t words[PCK_RANDOM_WORDS];
    int next;
} pck_random;

void pck_random_seed(pck_random* random, uint64_t seed);
/* Uniform in [0, bound), for a bound above 0. */
uint64_t pck_random_below(pck_random* random, uint64_t bound);
/* Uniform in [0, 1). */
double pck_random_unit(pck_random* random);

/* `dtype` is PC_FP32 or PC_FP64. */
void pck_random_uniform(pck_random* random, int dtype, void* out, int64_t count, double low, double high);
void pck_random_normal(pck_random* random, int dtype, void* out, int64_t count, double mean, double deviation);
/* A normal distribution cut off at `low` and `high` deviations from its mean. */
void pck_random_truncated_normal(pck_random* random, int dtype, void* out, int64_t count, double mean,
                                 double deviation, double low, double high);

/* Sets each byte to 0 with the given probability, else to 1. */
void pck_random_mask(pck_random* random, uint8_t* mask, int64_t count, float drop_probability);
/* out = x * scale, and 0 where `mask` is 0. `mask` may be NULL and `out` may be `x`. */
void pck_masked_scale(int dtype, void* out, const void* x, const uint8_t* mask, int64_t count, double scale);

#endif
