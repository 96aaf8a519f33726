/* Prints the GFLOP/s of independent fused multiply-adds on one core, in its widest vectors. */
#include <stdio.h>
#include <time.h>

#if defined(__AVX512F__)
enum { LANES = 16 };
#elif defined(__AVX2__)
enum { LANES = 8 };
#else
enum { LANES = 4 };
#endif
enum { CHAINS = 12, STEPS = 1 << 21, ROUNDS = 50 };

typedef float vector __attribute__((vector_size(LANES * sizeof(float))));

int main(void) {
    volatile float source = 0.5f, sink;
    double best = 0;
    for (int round = 0; round < ROUNDS; round++) {
        vector factor = source - (vector){0}, sums[CHAINS];
        struct timespec begin, end;
        for (int chain = 0; chain < CHAINS; chain++) sums[chain] = factor + (float)chain;
        clock_gettime(CLOCK_MONOTONIC, &begin);
        for (int step = 0; step < STEPS; step++) {
#pragma GCC unroll 12
            for (int chain = 0; chain < CHAINS; chain++) sums[chain] = sums[chain] * factor + factor;
        }
        for (int chain = 1; chain < CHAINS; chain++) sums[0] += sums[chain];
        for (int lane = 0; lane < LANES; lane++) sink = sums[0][lane];
        clock_gettime(CLOCK_MONOTONIC, &end);
        double rate = 2.0 * LANES * CHAINS * STEPS / ((end.tv_sec - begin.tv_sec) * 1e9 + end.tv_nsec - begin.tv_nsec);
        if (rate > best) best = rate;
    }
    printf("%f\n", best);
    return sink < 0;
}
