/* How Winograd's method cuts an image into tiles, and a filter into subfilters and panels. Packing and running agree on
 * this.
 *
 * A longer or strided filter is the sum of several subfilters, its *parts*. A transposed one has a subfilter for each
 * *phase* of its stride, whose outputs interleave. */
#ifndef PADDLE_CORE_KERNELS_WINOGRAD_LAYOUT_H
#define PADDLE_CORE_KERNELS_WINOGRAD_LAYOUT_H

#include "winograd.h"

enum {
    TAPS = PCK_WINOGRAD_TAPS,
    TILE = PCK_WINOGRAD_TILE,
    SLICE = PCK_WINOGRAD_SLICE,
    MOST_SUBFILTERS = 4, /* along one axis */
    MOST_WIDTH = PCK_WINOGRAD_MOST_VECTORS * PCK_SLACK
};

/* Window w is the place of output w, or of its phases. A tile has 4 windows, `spacing` apart. */
typedef struct axis {
    int64_t kernel, input, output, parts, phases;
    /* Tap t of subfilter s is the filter's first_tap + s * subfilter_step + t * tap_step. */
    int64_t first_tap, subfilter_step, tap_step;
    /* Pixel p of the tile at window w is the input's origin + w * stride + part * part_step + p * pixel_step. */
    int64_t origin, stride, part_step, pixel_step;
    int64_t spacing, tiles; /* no tiles if the method does not apply */
} axis;

static inline axis axis_of(const pck_window_axis* window, int transposed) {
    const int64_t kernel = window->kernel, stride = window->stride, dilation = window->dilation;
    axis a = {kernel, window->input, window->output, .parts = 1, .phases = 1, .subfilter_step = 1, .tap_step = 1,
              .stride = 1, .pixel_step = 1, .spacing = 1};
    if (stride > pck_min(kernel, MOST_SUBFILTERS) || (dilation > 1 && (stride > 1 || transposed))) return a;
    if (transposed) {
        a.phases = stride;
        a.first_tap = 2 * stride - (stride - window->padding % stride) % stride;
        a.tap_step = -stride;
        a.origin = (window->padding - a.first_tap) / stride;
        if (a.first_tap + stride < kernel) return a;
    } else {
        a.parts = stride > 1 ? stride : pck_ceil_div(kernel, TAPS);
        if (a.parts > MOST_SUBFILTERS || kernel > TAPS * a.parts) return a;
        a.first_tap = -((TAPS * a.parts - kernel) / 2); /* so that missing taps are at both ends, and save points */
        a.subfilter_step = stride > 1 ? 1 : TAPS;
        a.tap_step = a.stride = stride;
        a.origin = a.first_tap * dilation - window->padding;
        a.part_step = a.subfilter_step * dilation;
        a.pixel_step = stride * dilation;
        a.spacing = dilation;
    }
    int64_t windows = pck_ceil_div(a.output, a.phases), period = TILE * a.spacing;
    a.tiles = windows / period * a.spacing + pck_min(windows % period, a.spacing);
    return a;
}

static inline int64_t tap_of(const axis* a, int64_t subfilter, int tap) {
    return a->first_tap + subfilter * a->subfilter_step + tap * a->tap_step;
}

static inline pck_winograd_taps taps_of(const axis* a, int64_t subfilter) {
    pck_winograd_taps taps = {0, TAPS};
    while (!pck_is_inside(tap_of(a, subfilter, taps.first), a->kernel)) taps.first++;
    while (!pck_is_inside(tap_of(a, subfilter, taps.end - 1), a->kernel)) taps.end--;
    return taps;
}

static inline int64_t points_along(const axis* a) {
    int64_t points = 0;
    for (int64_t index = 0; index < a->parts * a->phases; index++) points += pck_winograd_points(taps_of(a, index));
    return points;
}

/* Channels are those of one group. */
typedef struct shape {
    axis y, x;
    int64_t inputs, outputs, depth, tiles, parts, phases;
    int is_transformed;
} shape;

static inline shape shape_of(const pck_conv* conv) {
    shape s = {axis_of(&conv->y, conv->transposed), axis_of(&conv->x, conv->transposed), conv->inputs / conv->groups,
               conv->outputs / conv->groups, .is_transformed = conv->method == PCK_CONV_WINOGRAD_KEPT};
    s.depth = pck_round_up(s.inputs, PCK_WINOGRAD_DEPTH_UNIT);
    s.tiles = conv->batch * s.y.tiles * s.x.tiles;
    s.parts = s.y.parts * s.x.parts;
    s.phases = s.y.phases * s.x.phases;
    return s;
}

/* Some outputs of one group and phase. It is two vectors wide, but the last takes what is left. */
typedef struct panel {
    int64_t group, phase, column, columns;
    int vectors;
    int64_t offset; /* of its weights, which are [part][slice of inputs][tap or point][input][output] */
} panel;

static inline int64_t panels_in_phase(const shape* s, int lanes) {
    return pck_max(pck_ceil_div(s->outputs, lanes) / 2, 1);
}
static inline int64_t slice_of(const shape* s) { return s->is_transformed ? s->depth : SLICE; }

/* The packed filter starts with zeros, which stand in for missing taps. */
enum { ZERO_FLOATS = SLICE * MOST_WIDTH };

/* Subfilters are numbered row by row, and are all parts or all phases. */
static inline int64_t row_of(const shape* s, int64_t subfilter) { return subfilter / (s->x.parts * s->x.phases); }
static inline int64_t column_of(const shape* s, int64_t subfilter) { return subfilter % (s->x.parts * s->x.phases); }

static inline pck_winograd_filter subfilter_of(const shape* s, int64_t index) {
    return (pck_winograd_filter){.is_transformed = s->is_transformed, .y = taps_of(&s->y, row_of(s, index)),
                                 .x = taps_of(&s->x, column_of(s, index))};
}

static inline int64_t planes_of(const pck_winograd_filter* filter) {
    return pck_winograd_planes(filter->y, filter->x, filter->is_transformed);
}

static inline int64_t planes_before(const shape* s, int64_t phase) {
    int64_t planes = 0;
    for (int64_t index = 0; index < phase * s->parts; index++) {
        pck_winograd_filter filter = subfilter_of(s, index);
        planes += planes_of(&filter);
    }
    return planes;
}

static inline int64_t group_floats(const shape* s, int lanes) {
    return planes_before(s, s->phases) * s->depth * pck_round_up(s->outputs, lanes);
}

static inline panel panel_of(const shape* s, int lanes, int64_t group, int64_t index) {
    int64_t count = panels_in_phase(s, lanes);
    panel p = {.group = group, .phase = index / count, .column = index % count * 2 * lanes};
    p.columns = index % count == count - 1 ? s->outputs - p.column : 2 * lanes;
    p.vectors = (int)pck_ceil_div(p.columns, lanes);
    int64_t before = planes_before(s, p.phase), own = planes_before(s, p.phase + 1) - before;
    p.offset = ZERO_FLOATS + (before * pck_round_up(s->outputs, lanes) + own * p.column) * s->depth;
    if (group) p.offset += group * group_floats(s, lanes);
    return p;
}

int64_t pck_winograd_packed_bytes(const pc_cpu* cpu, const pck_conv* conv);
void pck_winograd_pack(const pc_cpu* cpu, const pck_conv* conv, void* packed, const float* filter, const float* scales);

#endif
