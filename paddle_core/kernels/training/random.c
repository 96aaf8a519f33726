#include "random.h"

#include <float.h>
#include <math.h>

#include "paddle_core/value.h"

enum { SHIFT = 156 };

void pck_random_seed(pck_random* random, uint64_t seed) {
    for (int index = 0; index < PCK_RANDOM_WORDS; index++) {
        random->words[index] = seed;
        seed = 6364136223846793005u * (seed ^ (seed >> 62)) + (uint64_t)index + 1;
    }
    random->next = PCK_RANDOM_WORDS;
}

static inline uint64_t twist(uint64_t word, uint64_t following, uint64_t distant) {
    uint64_t joined = (word & 0xFFFFFFFF80000000u) | (following & 0x7FFFFFFFu);
    return distant ^ (joined >> 1) ^ (-(joined & 1) & 0xB5026F5AA96619E9u);
}

__attribute__((noinline)) static void refill(pck_random* random) {
    uint64_t* words = random->words;
    const int last = PCK_RANDOM_WORDS - 1;
    for (int k = 0; k < SHIFT; k++) words[k] = twist(words[k], words[k + 1], words[k + SHIFT]);
    for (int k = SHIFT; k < last; k++) words[k] = twist(words[k], words[k + 1], words[k - SHIFT]);
    words[last] = twist(words[last], words[0], words[SHIFT - 1]);
    random->next = 0;
}

static inline uint64_t draw(pck_random* random) {
    if (random->next == PCK_RANDOM_WORDS) refill(random);
    uint64_t bits = random->words[random->next++];
    bits ^= (bits >> 29) & 0x5555555555555555u;
    bits ^= (bits << 17) & 0x71D67FFFEDA60000u;
    bits ^= (bits << 37) & 0xFFF7EEE000000000u;
    return bits ^ (bits >> 43);
}

/* Halved, with a sticky last bit: it rounds as the whole word would, and converts without a branch. */
static inline int64_t draw_halved(pck_random* random) {
    uint64_t bits = draw(random);
    return (int64_t)((bits >> 1) | (bits & 1));
}

static inline float unit_float(pck_random* random) {
    float value = (float)draw_halved(random) * 0x1p-63f;
    return value < 1 ? value : 1 - FLT_EPSILON / 2;
}

static inline double unit_double(pck_random* random) {
    double value = (double)draw_halved(random) * 0x1p-63;
    return value < 1 ? value : 1 - DBL_EPSILON / 2;
}

double pck_random_unit(pck_random* random) { return unit_double(random); }

uint64_t pck_random_below(pck_random* random, uint64_t bound) {
    uint64_t share = UINT64_MAX / bound, bits;
    do bits = draw(random);
    while (bits >= share * bound);
    return bits / share;
}

/* Halley's method on the normal distribution function, from a logistic first guess. */
static double normal_quantile(double probability) {
    double tail = fmax(fmin(probability, 1 - probability), DBL_MIN);
    double x = tail > 0.02 ? log(tail / (1 - tail)) / 1.7 : -sqrt(-2 * log(tail) - log(-4 * M_PI * log(tail)));
    for (int round = 0; round < 3; round++) {
        double step = (erfc(-x * M_SQRT1_2) / 2 - tail) * sqrt(2 * M_PI) * exp(x * x / 2);
        x -= step / (1 + x * step / 2);
    }
    return probability > 0.5 ? -x : x;
}

#define DEFINE_FOR(T)                                                                                        \
    static void uniform_##T(pck_random* random, T* out, int64_t count, T low, T high) {                      \
        for (int64_t k = 0; k < count; k++) out[k] = unit_##T(random) * (high - low) + low;                  \
    }                                                                                                        \
    /* Marsaglia's polar method, which gives two numbers at a time. */                                       \
    static void normal_##T(pck_random* random, T* out, int64_t count, T mean, T deviation) {                 \
        for (int64_t k = 0; k < count; k += 2) {                                                             \
            T x, y, radius;                                                                                  \
            do {                                                                                             \
                x = 2 * unit_##T(random) - 1;                                                                \
                y = 2 * unit_##T(random) - 1;                                                                \
                radius = x * x + y * y;                                                                      \
            } while (radius > 1 || radius == 0);                                                             \
            T factor = (T)sqrt(-2 * log(radius) / radius);                                                   \
            out[k] = y * factor * deviation + mean;                                                          \
            if (k + 1 < count) out[k + 1] = x * factor * deviation + mean;                                   \
        }                                                                                                    \
    }                                                                                                        \
    static void masked_scale_##T(T* out, const T* x, const uint8_t* mask, int64_t count, T scale) {          \
        if (mask == NULL) {                                                                                  \
            for (int64_t k = 0; k < count; k++) out[k] = x[k] * scale;                                       \
            return;                                                                                          \
        }                                                                                                    \
        for (int64_t k = 0; k < count; k++) {                                                                \
            T choices[2] = {0, x[k] * scale}; /* a branch here would be mispredicted half the time */        \
            out[k] = choices[mask[k] != 0];                                                                  \
        }                                                                                                    \
    }

DEFINE_FOR(float)
DEFINE_FOR(double)

void pck_random_uniform(pck_random* random, int dtype, void* out, int64_t count, double low, double high) {
    if (dtype == PC_FP32) uniform_float(random, out, count, (float)low, (float)high);
    else uniform_double(random, out, count, low, high);
}

void pck_random_normal(pck_random* random, int dtype, void* out, int64_t count, double mean, double deviation) {
    if (dtype == PC_FP32) normal_float(random, out, count, (float)mean, (float)deviation);
    else normal_double(random, out, count, mean, deviation);
}

void pck_random_truncated_normal(pck_random* random, int dtype, void* out, int64_t count, double mean,
                                 double deviation, double low, double high) {
    double first = erfc(-low * M_SQRT1_2) / 2, last = erfc(-high * M_SQRT1_2) / 2;
    for (int64_t k = 0; k < count; k++) {
        double value = normal_quantile(first + (last - first) * unit_double(random));
        value = fmin(fmax(value, low), high) * deviation + mean;
        if (dtype == PC_FP32) ((float*)out)[k] = (float)value;
        else ((double*)out)[k] = value;
    }
}

void pck_random_mask(pck_random* random, uint8_t* mask, int64_t count, float drop_probability) {
    for (int64_t k = 0; k < count; k++) mask[k] = unit_float(random) >= drop_probability;
}

void pck_masked_scale(int dtype, void* out, const void* x, const uint8_t* mask, int64_t count, double scale) {
    if (dtype == PC_FP32) masked_scale_float(out, x, mask, count, (float)scale);
    else masked_scale_double(out, x, mask, count, scale);
}
