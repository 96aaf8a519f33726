/* Packs a filter for Winograd's method, as its taps or already transformed. */
#include <string.h>

#include "winograd_layout.h"

int64_t pck_winograd_packed_bytes(const pc_cpu* cpu, const pck_conv* conv) {
    shape s = shape_of(conv);
    return (ZERO_FLOATS + conv->groups * group_floats(&s, pck_lanes(cpu))) * (int64_t)sizeof(float);
}

typedef struct packing {
    const pck_conv* conv;
    shape s;
    const float *filter, *scales;
    int width;
} packing;

/* The taps of a subfilter for `depth` inputs from `first`, as [tap][input][output of the panel]. */
static void gather_taps(const packing* from, float* target, const panel* p, int64_t subfilter, int64_t first,
                        int64_t depth) {
    const shape* s = &from->s;
    const int64_t taps = pck_conv_taps(from->conv), inputs = pck_min(depth, s->inputs - first);
    const int64_t input_step = from->conv->transposed ? s->outputs * taps : taps;
    const int64_t output_step = from->conv->transposed ? taps : s->inputs * taps;
    const float* source = from->filter + p->group * s->inputs * s->outputs * taps + p->column * output_step;
    const float* scales = from->scales + p->group * s->outputs + p->column;
    pck_winograd_filter filter = subfilter_of(s, subfilter);
    for (int y = filter.y.first; y < filter.y.end; y++) {
        for (int x = filter.x.first; x < filter.x.end; x++, target += depth * from->width) {
            int64_t tap =
                tap_of(&s->y, row_of(s, subfilter), y) * s->x.kernel + tap_of(&s->x, column_of(s, subfilter), x);
            if (inputs < depth || p->columns < from->width) memset(target, 0, depth * from->width * sizeof(float));
            for (int64_t output = 0; output < p->columns; output++) {
                const float *weights = source + output * output_step + first * input_step + tap, scale = scales[output];
                for (int64_t input = 0; input < inputs; input++) {
                    target[input * from->width + output] = weights[input * input_step] * scale;
                }
            }
        }
    }
}

static void pack_transformed(const pc_cpu* cpu, const packing* from, float* target, const panel* p, int64_t subfilter,
                             const float* zeros) {
    float taps[TAPS * TAPS * PCK_WINOGRAD_DEPTH_UNIT * MOST_WIDTH];
    pck_winograd_filter filter = subfilter_of(&from->s, subfilter);
    const int64_t plane = from->s.depth * from->width;
    filter.weights = taps, filter.zeros = zeros, filter.depth = PCK_WINOGRAD_DEPTH_UNIT, filter.vectors = p->vectors;
    for (int64_t first = 0; first < from->s.depth; first += filter.depth) {
        gather_taps(from, taps, p, subfilter, first, filter.depth);
        float* points = target + first * from->width;
        for (int row = pck_winograd_first_point(filter.y); row < pck_winograd_end_point(filter.y); row++) {
            PCK_PICK(cpu, pck_winograd_filter_row)(points, plane, &filter, row);
            points += pck_winograd_points(filter.x) * plane;
        }
    }
}

void pck_winograd_pack(const pc_cpu* cpu, const pck_conv* conv, void* packed, const float* filter,
                       const float* scales) {
    packing from = {conv, shape_of(conv), filter, scales, 0};
    const shape* s = &from.s;
    const int lanes = pck_lanes(cpu);
    const int64_t panels = s->phases * panels_in_phase(s, lanes);
    memset(packed, 0, (size_t)ZERO_FLOATS * sizeof(float));
    for (int64_t index = 0; index < conv->groups * panels; index++) {
        panel p = panel_of(s, lanes, index / panels, index % panels);
        float* target = (float*)packed + p.offset;
        from.width = p.vectors * lanes;
        for (int64_t subfilter = p.phase; subfilter < p.phase + s->parts; subfilter++) {
            pck_winograd_filter taps = subfilter_of(s, subfilter);
            for (int64_t first = 0; first < s->depth; first += slice_of(s)) {
                int64_t depth = pck_min(slice_of(s), s->depth - first);
                if (s->is_transformed) pack_transformed(cpu, &from, target, &p, subfilter, packed);
                else gather_taps(&from, target, &p, subfilter, first, depth);
                target += planes_of(&taps) * depth * from.width;
            }
        }
    }
}
