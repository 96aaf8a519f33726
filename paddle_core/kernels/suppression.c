#include "suppression.h"

#include "reals.h"

typedef struct candidate {
    double score;
    int64_t number;
} candidate;

typedef struct box {
    double left, top, right, bottom, area;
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
    return (box){corners[0], corners[1], corners[2], corners[3], area};
}

static double smaller(double a, double b) { return a < b ? a : b; }
static double larger(double a, double b) { return a > b ? a : b; }

/* So that an overlap of exactly 0.7 equals a float32 threshold of 0.7. */
static double in_precision(const pck_suppression* rule, double value) {
    return rule->dtype == PC_FP32 ? (float)value : value;
}

static int is_suppressed(const pck_suppression* rule, box new, const box* better, int64_t count, double max_overlap) {
    if (max_overlap < 0) return count > 0;
    for (const box* old = better; old < better + count; old++) {
        if ((new.left > old->right) | (new.right < old->left) | (new.top > old->bottom) | (new.bottom < old->top)) {
            continue;
        }
        double width = smaller(new.right, old->right) - larger(new.left, old->left) + rule->edge;
        double height = smaller(new.bottom, old->bottom) - larger(new.top, old->top) + rule->edge;
        if (!rule->touching_overlaps && !(width > 0 && height > 0)) continue;
        double shared = width * height;
        if (!(in_precision(rule, shared / (new.area + old->area - shared)) <= max_overlap)) return 1;
    }
    return 0;
}

int64_t pck_suppress(const pck_suppression* rule, int64_t* kept, const void* boxes, const void* scores, int64_t count,
                     void* scratch) {
    candidate* heap = scratch;
    box* better = (box*)(heap + count);
    int64_t waiting = 0, kept_count = 0;
    const double min_score = in_precision(rule, rule->min_score);
    for (int64_t number = 0; number < count; number++) {
        double score = pck_read_real(rule->dtype, scores, number);
        if (score > min_score) heap[waiting++] = (candidate){score, number};
    }
    for (int64_t parent = waiting / 2 - 1; parent >= 0; parent--) sift_down(heap, waiting, parent);

    double max_overlap = in_precision(rule, rule->max_overlap);
    for (int64_t seen = 0; seen < rule->candidates && waiting > 0 && kept_count < rule->survivors; seen++) {
        int64_t number = heap[0].number;
        heap[0] = heap[--waiting];
        sift_down(heap, waiting, 0);
        box new = read_box(rule, boxes, number);
        if (is_suppressed(rule, new, better, kept_count, max_overlap)) continue;
        better[kept_count] = new;
        kept[kept_count++] = number;
        if (rule->decay < 1 && max_overlap > 0.5) max_overlap = in_precision(rule, max_overlap * rule->decay);
    }
    return kept_count;
}
