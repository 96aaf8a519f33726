/* The transpose of 4-byte elements, in square register tiles. Shuffles keep every bit pattern. */
#include "paddle_core/kernels/simd.h"

typedef uint32_t word __attribute__((may_alias));

#if defined(__AVX2__)
enum { TILE = 8 };

/* Half of a tile: four columns of eight rows. Loading rows in halves saves the cross-lane shuffles. */
PCK_INLINE void transpose_half(float* target, int64_t target_stride, const float* source, int64_t source_stride) {
    __m256 row[4];
    for (int k = 0; k < 4; k++) {
        __m256 low = _mm256_castps128_ps256(_mm_loadu_ps(source + k * source_stride));
        row[k] = _mm256_insertf128_ps(low, _mm_loadu_ps(source + (k + 4) * source_stride), 1);
    }
    __m256 low01 = _mm256_unpacklo_ps(row[0], row[1]), high01 = _mm256_unpackhi_ps(row[0], row[1]);
    __m256 low23 = _mm256_unpacklo_ps(row[2], row[3]), high23 = _mm256_unpackhi_ps(row[2], row[3]);
    _mm256_storeu_ps(target, _mm256_shuffle_ps(low01, low23, 0x44));
    _mm256_storeu_ps(target + target_stride, _mm256_shuffle_ps(low01, low23, 0xEE));
    _mm256_storeu_ps(target + 2 * target_stride, _mm256_shuffle_ps(high01, high23, 0x44));
    _mm256_storeu_ps(target + 3 * target_stride, _mm256_shuffle_ps(high01, high23, 0xEE));
}

PCK_INLINE void transpose_tile(word* target, int64_t target_stride, const word* source, int64_t source_stride) {
    transpose_half((float*)target, target_stride, (const float*)source, source_stride);
    transpose_half((float*)target + 4 * target_stride, target_stride, (const float*)source + 4, source_stride);
}
#else
enum { TILE = 4 };
typedef uint32_t quad __attribute__((vector_size(16), aligned(4), may_alias));

PCK_INLINE void transpose_tile(word* target, int64_t target_stride, const word* source, int64_t source_stride) {
    quad a = *(const quad*)source, b = *(const quad*)(source + source_stride);
    quad c = *(const quad*)(source + 2 * source_stride), d = *(const quad*)(source + 3 * source_stride);
    for (int k = 0; k < 4; k++) *(quad*)(target + k * target_stride) = (quad){a[k], b[k], c[k], d[k]};
}
#endif

/* A block's source and target lines stay in L1 even when a stride is a power of two. */
enum { BLOCK = 32 };

PCK_INLINE int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }

/* Inlined with a constant row or column count, this becomes the compiler's own interleaving code. */
PCK_INLINE void transpose_plain(word* restrict target, int64_t target_stride, const word* restrict source,
                                int64_t source_stride, int64_t rows, int64_t columns) {
    if (rows <= columns) {
        for (int64_t column = 0; column < columns; column++) {
            for (int64_t row = 0; row < rows; row++) {
                target[column * target_stride + row] = source[row * source_stride + column];
            }
        }
    } else {
        for (int64_t row = 0; row < rows; row++) {
            for (int64_t column = 0; column < columns; column++) {
                target[column * target_stride + row] = source[row * source_stride + column];
            }
        }
    }
}

static void transpose_narrow(word* target, int64_t target_stride, const word* source, int64_t source_stride,
                             int64_t rows, int64_t columns) {
#define FIXED_WIDTH(n)                                                          \
    if (rows == n && target_stride == n && columns >= n) {                      \
        transpose_plain(target, n, source, source_stride, n, columns);          \
        return;                                                                 \
    }                                                                           \
    if (columns == n && source_stride == n && rows > n) {                       \
        transpose_plain(target, target_stride, source, n, rows, n);             \
        return;                                                                 \
    }
    FIXED_WIDTH(2)
    FIXED_WIDTH(3)
    FIXED_WIDTH(4)
#undef FIXED_WIDTH
    transpose_plain(target, target_stride, source, source_stride, rows, columns);
}

void PCK_NAME(pck_transpose_words)(void* target_words, int64_t target_stride, const void* source_words,
                                   int64_t source_stride, int64_t rows, int64_t columns) {
    word* target = target_words;
    const word* source = source_words;
    if (rows < TILE || columns < TILE) {
        transpose_narrow(target, target_stride, source, source_stride, rows, columns);
        return;
    }
    for (int64_t left = 0; left < columns; left += BLOCK) {
        for (int64_t top = 0; top < rows; top += BLOCK) {
            for (int64_t c = left; c < smaller(left + BLOCK, columns); c += TILE) {
                for (int64_t r = top; r < smaller(top + BLOCK, rows); r += TILE) {
                    /* A tile at the edge steps back and overlaps its neighbour. */
                    int64_t row = smaller(r, rows - TILE), column = smaller(c, columns - TILE);
                    transpose_tile(target + column * target_stride + row, target_stride,
                                   source + row * source_stride + column, source_stride);
                }
            }
        }
    }
}
