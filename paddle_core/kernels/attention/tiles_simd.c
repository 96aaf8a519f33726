/* Attention by tiles of queries and blocks of keys, with a running softmax.
 *
 * Each lane holds one query, so a tile of scores is [key, query] and the weighted sums are [width, query]. The softmax
 * then never crosses lanes, both products take keys and values a number at a time, and no head size wastes lanes. */
#include <float.h>

#include "paddle_core/kernels/normalization/softmax_simd.h"
#include "score_steps_simd.h"

enum { TILE = PCK_QUERY_VECTORS * VF_LANES, MOST_ROWS = 8, SKIPPED_KEYS = 16 };

int PCK_NAME(pck_attention_lanes)(void) { return VF_LANES; }

/* c = kept * c + a b, or a b if `kept` is NULL. The rows of b and c are TILE apart. */
PCK_INLINE void multiply_rows(float* c, const vf* kept, matrix a, const float* b, int64_t depth, int rows,
                              int vectors) {
    vf sums[MOST_ROWS][PCK_QUERY_VECTORS];
    PCK_UNROLL for (int row = 0; row < rows; row++) {
        PCK_UNROLL for (int v = 0; v < vectors; v++) {
            sums[row][v] = kept ? kept[v] * vf_load(c + row * TILE + v * VF_LANES) : (vf){0};
        }
    }
    const float *column = a.data, *end = b + depth * TILE;
    _Pragma("GCC unroll 2") for (; b < end; b += TILE, column += a.column_stride) {
        vf lanes[PCK_QUERY_VECTORS];
        PCK_UNROLL for (int v = 0; v < vectors; v++) {
            lanes[v] = vf_load(b + v * VF_LANES);
            PCK_KEEP_IN_REGISTER(lanes[v]);
        }
        PCK_UNROLL for (int row = 0; row < rows; row++) {
            vf number = vf_splat(column[row * a.row_stride]);
            PCK_UNROLL for (int v = 0; v < vectors; v++) sums[row][v] = vf_fma(number, lanes[v], sums[row][v]);
        }
    }
    PCK_UNROLL for (int row = 0; row < rows; row++) {
        PCK_UNROLL for (int v = 0; v < vectors; v++) vf_store(c + row * TILE + v * VF_LANES, sums[row][v]);
    }
}

PCK_INLINE void multiply_vectors(float* c, const vf* kept, matrix a, const float* b, int64_t rows, int64_t depth,
                                 int vectors) {
    int64_t row = 0;
#define MULTIPLY(count)                                                                     \
    for (; rows - row >= count; row += count) {                                             \
        multiply_rows(c + row * TILE, kept, from(a, row, 0), b, depth, count, vectors);     \
    }
    if ((MOST_ROWS + 1) * vectors < VF_REGISTERS) MULTIPLY(MOST_ROWS)
    MULTIPLY(4)
    MULTIPLY(3)
    MULTIPLY(2)
    MULTIPLY(1)
#undef MULTIPLY
}

static void multiply(float* c, const vf* kept, matrix a, const float* b, int64_t rows, int64_t depth, int vectors) {
    if (vectors == 3) multiply_vectors(c, kept, a, b, rows, depth, 3);
    else if (vectors == 2) multiply_vectors(c, kept, a, b, rows, depth, 2);
    else multiply_vectors(c, kept, a, b, rows, depth, 1);
}

typedef struct running_softmax {
    vf largest[PCK_QUERY_VECTORS]; /* never -infinity, so that a block that is all masked gives weights of 0 */
    vf total[PCK_QUERY_VECTORS];
    vf kept[PCK_QUERY_VECTORS]; /* the factor by which the last block changed the earlier blocks' weights */
} running_softmax;

/* Turns a block of scores into weights. The largest may miss a NaN, which then spoils the total. */
static void weigh(running_softmax* softmax, float* scores, int64_t keys, int vectors) {
    for (int v = 0; v < vectors; v++) {
        float* column = scores + v * VF_LANES;
        vf tops[4] = {softmax->largest[v], softmax->largest[v], softmax->largest[v], softmax->largest[v]};
        int64_t key = 0;
        for (; key + 4 <= keys; key += 4) {
            for (int k = 0; k < 4; k++) tops[k] = vf_max(vf_load(column + (key + k) * TILE), tops[k]);
        }
        for (; key < keys; key++) tops[0] = vf_max(vf_load(column + key * TILE), tops[0]);
        vf largest = vf_max(vf_max(tops[0], tops[1]), vf_max(tops[2], tops[3]));
        vf total = vf_weigh(column, column, TILE, keys, largest);
        softmax->kept[v] = vf_exp_nonpositive(softmax->largest[v] - largest);
        softmax->total[v] = vf_fma(softmax->total[v], softmax->kept[v], total);
        softmax->largest[v] = largest;
    }
}

/* Not finite if an element is not. Magnitudes order as their bits do, with NaN last. */
static float largest_magnitude(const float* data, int64_t pitch, int64_t rows, int64_t columns) {
    int32_t largest = 0, bits;
    for (int64_t row = 0; row < rows; row++) {
        for (int64_t column = 0; column < columns; column++) {
            memcpy(&bits, data + row * pitch + column, sizeof(bits));
            largest = (bits & INT32_MAX) > largest ? bits & INT32_MAX : largest;
        }
    }
    float magnitude;
    memcpy(&magnitude, &largest, sizeof(magnitude));
    return magnitude;
}

typedef struct one_head {
    const pck_attention* attention;
    const pck_attention_sizes* sizes;
    pck_attention_worker* worker;
    matrix queries, keys, values, result;
    head_step steps[PCK_MOST_SCORE_STEPS];
} one_head;

/* Rows far apart would evict each other. The copies serve the thread's next task too, if that has the same keys. */
static void pack_keys_and_values(one_head* head) {
    const pck_attention_sizes* sizes = head->sizes;
    pck_attention_worker* worker = head->worker;
    matrix keys = {worker->keys, sizes->key_pitch, 1}, values = {worker->values, sizes->value_pitch, 1};
    if (worker->packed_keys != head->keys.data || worker->packed_values != head->values.data) {
        copy_matrix(keys, head->keys, sizes->keys, sizes->depth);
        copy_matrix(values, head->values, sizes->keys, sizes->width);
        worker->packed_keys = head->keys.data;
        worker->packed_values = head->values.data;
        worker->key_bound = -1;
    }
    head->keys = keys;
    head->values = values;
}

/* A bound on the magnitude of the tile's products, with room for their rounding. NaN if a query, key or value is not
 * finite: even a weight of 0 would pass that on. */
static float bound_products(const one_head* head, int64_t queries) {
    const pck_attention_sizes* sizes = head->sizes;
    pck_attention_worker* worker = head->worker;
    if (worker->key_bound < 0) {
        worker->key_bound = largest_magnitude(worker->keys, sizes->key_pitch, sizes->keys, sizes->depth) +
                            0 * largest_magnitude(worker->values, sizes->value_pitch, sizes->keys, sizes->width);
    }
    vf largest = {0}, spoilt = {0};
    for (int64_t query = 0; query < queries; query += VF_LANES) {
        vf norm = {0};
        for (int64_t i = 0; i < sizes->depth; i++) norm += vf_abs(vf_load(worker->queries + i * TILE + query));
        largest = vf_max(largest, norm);
        spoilt += norm - norm;
    }
    float norm = vf_sum(spoilt);
    for (int lane = 0; lane < VF_LANES; lane++) norm = greater(norm, largest[lane]);
    float bound = norm * worker->key_bound * (1 + 4 * FLT_EPSILON * (float)sizes->depth);
    return bound <= FLT_MAX ? bound : __builtin_nanf("");
}

/* Whether all weights of `part` would be exactly 0, if no product in it exceeds `bound`. */
static int vanishes(const one_head* head, const running_softmax* softmax, window part, float bound) {
    if (bound != bound) return 0;
    for (int index = 0; index < head->attention->step_count; index++) {
        bound = bound_after(&head->steps[index], part, bound);
        if (!(bound <= FLT_MAX)) return 0;
    }
    for (int64_t query = 0; query < part.queries; query++) {
        if (!(bound - softmax->largest[query / VF_LANES][query % VF_LANES] < PCK_VANISHING_SCORE)) return 0;
    }
    return 1;
}

/* Drops the keys at the end of a block that its masks hide from every query: the future, or padding, in whatever form
 * the mask comes. `bound` starts negative, and is worked out only once a mask seems to hide something. */
static window visible_part(const one_head* head, const running_softmax* softmax, window block, float* bound) {
    while (block.keys > 0) {
        window last = block;
        last.keys = pck_min(block.keys, SKIPPED_KEYS);
        last.key = block.key + block.keys - last.keys;
        window corner = {block.query + block.queries - 1, 1, last.key, 1};
        if (!vanishes(head, softmax, corner, 0)) break;
        if (*bound < 0) *bound = bound_products(head, block.queries);
        if (block.keys > SKIPPED_KEYS && vanishes(head, softmax, (window){corner.query, 1, block.key, 1}, 0) &&
            vanishes(head, softmax, block, *bound)) {
            last = block;
        } else if (!vanishes(head, softmax, last, *bound)) {
            break;
        }
        block.keys -= last.keys;
    }
    return block;
}

PCK_INLINE void scale_tile(float* tile, int64_t rows, int vector, vf factor) {
    for (float* some = tile + vector * VF_LANES; rows > 0; rows--, some += TILE) vf_store(some, vf_load(some) * factor);
}

static void attend_tile(const one_head* head, int64_t query, int64_t queries) {
    const pck_attention* attention = head->attention;
    const pck_attention_sizes* sizes = head->sizes;
    pck_attention_worker* worker = head->worker;
    int vectors = (int)((queries + VF_LANES - 1) / VF_LANES), has_sums = 0;
    running_softmax softmax;
    fill_tile(worker->queries, TILE, transposed(from(head->queries, query, 0)), sizes->depth, queries);
    for (int v = 0; v < vectors; v++) {
        scale_tile(worker->queries, sizes->depth, v, vf_splat(attention->query_factor));
        softmax.largest[v] = vf_splat(-FLT_MAX);
        softmax.total[v] = (vf){0};
    }

    int64_t blocks = (sizes->keys + PCK_KEY_BLOCK - 1) / PCK_KEY_BLOCK;
    int64_t block_keys = (sizes->keys + blocks * MOST_ROWS - 1) / (blocks * MOST_ROWS) * MOST_ROWS;
    float bound = -1;
    for (int64_t key = 0; key < sizes->keys; key += block_keys) {
        window block = {query, queries, key, pck_min(block_keys, sizes->keys - key)};
        if (attention->step_count > 0 && sizes->key_pitch > 0) block = visible_part(head, &softmax, block, &bound);
        if (block.keys == 0) continue;
        multiply(worker->scores, NULL, from(head->keys, key, 0), worker->queries, block.keys, sizes->depth, vectors);
        for (int step = 0; step < attention->step_count; step++) apply_step(&head->steps[step], worker, block, TILE);
        weigh(&softmax, worker->scores, block.keys, vectors);
        multiply(worker->sums, has_sums ? softmax.kept : NULL, transposed(from(head->values, key, 0)), worker->scores,
                 sizes->width, block.keys, vectors);
        has_sums = 1;
    }

    /* A query that sees no key gets 0 / 0, the NaN that a softmax of nothing but -infinity is. */
    if (!has_sums) memset(worker->sums, 0, (size_t)sizes->width * TILE * sizeof(float));
    for (int v = 0; v < vectors; v++) {
        scale_tile(worker->sums, sizes->width, v, attention->result_factor / softmax.total[v]);
    }
    copy_matrix(from(head->result, query, 0), (matrix){worker->sums, 1, TILE}, queries, sizes->width);
}

void PCK_NAME(pck_attend_by_tiles)(const pck_attention* attention, const pck_attention_sizes* sizes,
                                   pck_attention_worker* worker, int64_t index, int64_t begin, int64_t end) {
    one_head head;
    head.attention = attention, head.sizes = sizes, head.worker = worker;
    head.queries = matrix_of(&attention->queries, index);
    head.keys = matrix_of(&attention->keys, index);
    head.values = matrix_of(&attention->values, index);
    head.result = matrix_of(&attention->result, index);
    find_head_steps(head.steps, attention, index);
    if (sizes->key_pitch > 0) pack_keys_and_values(&head);
    while (begin < end) {
        int64_t left = end - begin; /* two tiles of two vectors are faster than one of three and one of one */
        int64_t queries = left > TILE && left <= 4 * VF_LANES ? 2 * VF_LANES : pck_min(left, TILE);
        attend_tile(&head, begin, queries);
        begin += queries;
    }
}
