#include "suppression.h"

#include <math.h>

#include "paddle_core/kernels/reals.h"

typedef struct candidate {
    double score;
    int64_t number;
} candidate;

typedef struct box {
    double left, top, right, bottom, area;
    double largest_overlap; /* with a better box */
} box;

_Static_assert(sizeof(candidate) + sizeof(box) == PCK_SUPPRESSION_BYTES_PER_BOX, "scratch holds one of each");

static int is_better(candidate a, candidate b) {
    return (a.score > b.score) | ((a.score == b.score) & (a.number < b.number));
}

/* Candidates wait in a heap, since most are never needed in order. */
static void sift_down(candidate* heap, int64_t size, int64_t parent) {
    candidate moving = heap[parent];
    for (int64_t child = 2 * parent + 1; child < size; parent = child, child = 2 * parent + 1) {
        if (child + 1 < size) child += is_better(heap[child + 1], heap[child]);
        if (!is_better(heap[child], moving)) break;
        heap[parent] = heap[child];
    }
    heap[parent] = moving;
}

static box read_box(const pck_suppression* rule, const void* boxes, int64_t number) {
    double corners[4];
    for (int k = 0; k < 4; k++) corners[k] = pck_read_real(rule->dtype, boxes, 4 * number + k);
    double width = corners[2] - corners[0], height = corners[3] - corners[1];
    double area = width < 0 || height < 0 ? 0 : (width + rule->edge) * (height + rule->edge);
    return (box){corners[0], corners[1], corners[2], corners[3], area, 0};
}

static double smaller(double a, double b) { return a < b ? a : b; }
static double larger(double a, double b) { return a > b ? a : b; }

/* So that an overlap of exactly 0.7 equals a float32 threshold of 0.7. */
static double in_precision(const pck_suppression* rule, double value) {
    return rule->dtype == PC_FP32 ? (float)value : value;
}

static int are_apart(const box* a, const box* b) {
    return (a->left > b->right) | (a->right < b->left) | (a->top > b->bottom) | (a->bottom < b->top);
}

/* Intersection over union, of boxes that are not apart. */
static double overlap_of(const pck_suppression* rule, const box* a, const box* b) {
    double width = smaller(a->right, b->right) - larger(a->left, b->left) + rule->edge;
    double height = smaller(a->bottom, b->bottom) - larger(a->top, b->top) + rule->edge;
    if (!rule->touching_overlaps && !(width > 0 && height > 0)) return 0;
    return in_precision(rule, width * height / (a->area + b->area - width * height));
}

static int is_suppressed(const pck_suppression* rule, box new, const box* better, int64_t count, double max_overlap) {
    if (max_overlap < 0) return count > 0;
    for (const box* old = better; old < better + count; old++) {
        if (!are_apart(&new, old) && !(overlap_of(rule, &new, old) <= max_overlap)) return 1;
    }
    return 0;
}

/* Fills the heap, and returns its size. */
static int64_t find_candidates(const pck_suppression* rule, candidate* heap, const void* scores, int64_t count) {
    int64_t size = 0;
    const double min_score = in_precision(rule, rule->min_score);
    for (int64_t number = 0; number < count; number++) {
        heap[size] = (candidate){pck_read_real(rule->dtype, scores, number), number};
        size += heap[size].score > min_score;
    }
    for (int64_t parent = size / 2 - 1; parent >= 0; parent--) sift_down(heap, size, parent);
    return size;
}

static candidate take_best(candidate* heap, int64_t* size) {
    candidate best = heap[0];
    heap[0] = heap[--*size];
    sift_down(heap, *size, 0);
    return best;
}

int64_t pck_suppress(const pck_suppression* rule, int64_t* kept, const void* boxes, const void* scores, int64_t count,
                     void* scratch) {
    candidate* heap = scratch;
    box* better = (box*)(heap + count);
    int64_t waiting = find_candidates(rule, heap, scores, count), kept_count = 0;
    double max_overlap = in_precision(rule, rule->max_overlap);
    for (int64_t seen = 0; seen < rule->candidates && waiting > 0 && kept_count < rule->survivors; seen++) {
        int64_t number = take_best(heap, &waiting).number;
        box new = read_box(rule, boxes, number);
        if (is_suppressed(rule, new, better, kept_count, max_overlap)) continue;
        better[kept_count] = new;
        kept[kept_count++] = number;
        if (rule->decay < 1 && max_overlap > 0.5) max_overlap = in_precision(rule, max_overlap * rule->decay);
    }
    return kept_count;
}

void pck_decay_scores(const pck_suppression* rule, const double* sigma, void* decayed, const void* boxes,
                      const void* scores, int64_t count, void* scratch) {
    candidate* heap = scratch;
    box* better = (box*)(heap + count);
    int64_t waiting = find_candidates(rule, heap, scores, count);
    for (int64_t seen = 0; seen < rule->candidates && waiting > 0; seen++) {
        candidate best = take_best(heap, &waiting);
        box new = read_box(rule, boxes, best.number);
        double least = sigma ? 0 : 1; /* of the factors, or of their logs */
        for (const box* old = better; old < better + seen; old++) {
            if (are_apart(&new, old)) continue;
            double overlap = overlap_of(rule, &new, old), excused = old->largest_overlap;
            double factor = sigma ? (excused * excused - overlap * overlap) * *sigma : (1 - overlap) / (1 - excused);
            new.largest_overlap = larger(overlap, new.largest_overlap);
            least = smaller(factor, least);
        }
        better[seen] = new;
        pck_write_real(rule->dtype, decayed, best.number, best.score * (sigma ? exp(least) : least));
    }
}
