/* Chooses the 2-D kernel for a pass, and feeds it a few slices at a time. */
#include <string.h>

#include "pass_parts.h"

enum { MOST_STAGED_ELEMENTS = 1 << 19 };
enum { DEPTH, Y, X };
enum { PIXEL_SLICES, WINDOW_SLICES, WORK }; /* the scratches */

typedef enum route {
    AS_IT_IS,
    FLIPPED, /* at stride 1, a transposed convolution is a plain one with its filter turned about */
    FLOAT64,
    FILTER_SUMS
} route;

static int64_t slices_of(const pck_conv_shape* shape) { return shape->batch * shape->axes[DEPTH].output; }

static pck_volume_view view_pixels(const pck_conv_shape* shape, void* data) {
    return (pck_volume_view){data, shape->dtype, shape->pixels_last, shape->pixel_channels,
                             shape->axes[Y].input * shape->axes[X].input, shape->axes[DEPTH]};
}

static pck_volume_view view_windows(const pck_conv_shape* shape, void* data) {
    int64_t depth = shape->axes[DEPTH].output;
    return (pck_volume_view){data, shape->dtype, shape->windows_last, shape->window_channels,
                             shape->axes[Y].output * shape->axes[X].output, {depth, depth, 1, 1, 1, 0}};
}

static int64_t slice_bytes(const pck_volume_view* view) {
    return view->area * view->channels * view->depth.kernel * (int64_t)pc_dtype_size(view->dtype);
}

/* Whether its slices are not in memory as they are. */
static int is_staged(const pck_volume_view* view) {
    const pck_window_axis* depth = &view->depth;
    if (depth->kernel != 1 || depth->stride != 1 || depth->padding != 0 || depth->input != depth->output) return 1;
    return !view->channels_last && view->channels > 1 && view->area * depth->input > 1;
}

static pck_conv plain_conv(const pck_conv_shape* shape, int64_t batch) {
    return (pck_conv){batch, shape->pixel_channels * shape->axes[DEPTH].kernel, shape->window_channels, shape->groups,
                      shape->axes[Y], shape->axes[X], .transposed = 0};
}

static pck_window_axis reversed(pck_window_axis axis, int is_flipped) {
    int64_t padding = is_flipped ? axis.dilation * (axis.kernel - 1) - axis.padding : axis.padding;
    return (pck_window_axis){axis.output, axis.input, axis.kernel, axis.stride, axis.dilation, padding};
}

static route route_for(const pck_conv* plain, int result, int dtype) {
    if (result == PCK_TO_FILTER) return FILTER_SUMS;
    if (dtype != PC_FP32) return FLOAT64;
    return result == PCK_TO_PIXELS && plain->y.stride == 1 && plain->x.stride == 1 ? FLIPPED : AS_IT_IS;
}

static int64_t filter_floats(const pck_conv* conv) {
    return conv->inputs / conv->groups * conv->outputs * pck_conv_taps(conv);
}

static int64_t scale_floats(const pck_conv* conv) { return pck_round_up(conv->outputs, PCK_SLACK) + PCK_SLACK; }

static void plan_kernel(const pc_cpu* cpu, pck_conv_pass* pass, int allows_winograd) {
    pck_conv* conv = &pass->conv;
    pck_conv_choose(conv, 0, allows_winograd);
    pass->packed_bytes = pck_bytes_of((double)(scale_floats(conv) + PCK_SLACK)) + pck_conv_packed_bytes(cpu, conv);
    pck_conv last = *conv;
    last.batch = (slices_of(&pass->shape) - 1) % conv->batch + 1;
    int64_t bytes = pck_max(pck_conv_scratch_bytes(cpu, conv), pck_conv_scratch_bytes(cpu, &last));
    pass->scratch_bytes[WORK] = pck_max(bytes, pass->route == FLIPPED ? pck_bytes_of((double)filter_floats(conv)) : 0);
}

pck_conv_pass pck_plan_pass(const pc_cpu* cpu, const pck_conv_shape* shape, int result, int allows_winograd) {
    pck_volume_view pixels = view_pixels(shape, NULL), windows = view_windows(shape, NULL);
    int64_t pixel_bytes = is_staged(&pixels) ? slice_bytes(&pixels) : 0;
    int64_t window_bytes = is_staged(&windows) ? slice_bytes(&windows) : 0;
    int64_t slices = slices_of(shape), room = MOST_STAGED_ELEMENTS * (int64_t)pc_dtype_size(shape->dtype);
    int64_t most = pixel_bytes + window_bytes ? pck_max(room / (pixel_bytes + window_bytes), 1) : slices;
    pck_conv plain = plain_conv(shape, pck_ceil_div(slices, pck_ceil_div(slices, most)));
    pck_conv_pass pass = {*shape, result, route_for(&plain, result, shape->dtype), plain,
                          .scratch_bytes = {plain.batch * pixel_bytes, plain.batch * window_bytes}};
    if (result == PCK_TO_PIXELS) {
        int is_flipped = pass.route == FLIPPED;
        pass.conv = (pck_conv){plain.batch, plain.outputs, plain.inputs, plain.groups, reversed(plain.y, is_flipped),
                               reversed(plain.x, is_flipped), .transposed = !is_flipped};
    }
    if (pass.route == FILTER_SUMS) pass.scratch_bytes[WORK] = pck_filter_sums_bytes(cpu, &plain, shape->dtype);
    else if (pass.route != FLOAT64) plan_kernel(cpu, &pass, allows_winograd);
    return pass;
}

int64_t pck_pass_filter_offset(const pck_conv_pass* pass) {
    return pass->route == AS_IT_IS ? scale_floats(&pass->conv) : 0;
}

/* From [group][input][output][tap] to [group][output][input][last tap first], in the terms of the flipped `conv`. */
static void flip_filter(const pck_conv* conv, float* restrict flipped, const float* restrict filter) {
    enum { BLOCK = 16 };
    int64_t inputs = conv->inputs / conv->groups, outputs = conv->outputs / conv->groups, taps = pck_conv_taps(conv);
    for (int64_t group = 0; group < conv->groups; group++) {
        for (int64_t first = 0; first < inputs; first += BLOCK) {
            for (int64_t output = 0; output < outputs; output++) {
                for (int64_t input = first; input < pck_min(first + BLOCK, inputs); input++) {
                    float* target = flipped + ((group * outputs + output) * inputs + input) * taps;
                    const float* source = filter + ((group * inputs + input) * outputs + output) * taps;
                    for (int64_t tap = 0; tap < taps; tap++) target[tap] = source[taps - 1 - tap];
                }
            }
        }
    }
}

void pck_pass_pack(const pc_cpu* cpu, const pck_conv_pass* pass, void* packed, const float* filter) {
    const pck_conv* conv = &pass->conv;
    if (pass->route == FLIPPED) {
        flip_filter(conv, pass->scratch[WORK], filter);
        filter = pass->scratch[WORK];
    }
    float* scales = packed;
    for (int64_t channel = 0; channel < scale_floats(conv); channel++) scales[channel] = 1;
    pck_conv_pack(cpu, conv, scales + scale_floats(conv), filter, scales);
}

static int run_slices(const pc_cpu* cpu, const pck_conv_pass* pass, int64_t count, void* pixels, void* windows,
                      const void* filter) {
    pck_conv conv = pass->conv;
    void *output = pass->result == PCK_TO_PIXELS ? pixels : windows, *input = output == pixels ? windows : pixels;
    conv.batch = count;
    if (pass->route == FILTER_SUMS) {
        pck_add_to_filter_sums(cpu, &pass->conv, pass->shape.dtype, pass->scratch[WORK], pixels, windows, count);
    } else if (pass->route == FLOAT64) {
        pck_conv_f64(cpu, &conv, 1, output, input, filter);
    } else {
        pck_conv_layer layer = {conv, (const float*)filter + scale_floats(&conv), {0}};
        return pck_conv_run(cpu, &layer, output, input, pass->scratch[WORK]);
    }
    return 1;
}

static int is_stopped(const pc_cpu* cpu) {
    int stop = 0;
    cpu->parallel_for(cpu, 0, NULL, &stop); /* as in tasks.h */
    return stop;
}

int pck_run_pass(const pc_cpu* cpu, const pck_conv_pass* pass, void* pixels, void* windows, void* filter) {
    const pck_conv_shape* shape = &pass->shape;
    const pck_volume_view views[] = {[PIXEL_SLICES] = view_pixels(shape, pixels),
                                     [WINDOW_SLICES] = view_windows(shape, windows)};
    int written = pass->result == PCK_TO_PIXELS ? PIXEL_SLICES : pass->result == PCK_TO_WINDOWS ? WINDOW_SLICES : -1;
    const pck_volume_view* pasted = written >= 0 && is_staged(&views[written]) ? &views[written] : NULL;
    if (pasted) {
        int64_t elements = shape->batch * pasted->channels * pasted->depth.input * pasted->area;
        memset(pasted->data, 0, (size_t)elements * pc_dtype_size(shape->dtype));
    }
    if (pass->route == FILTER_SUMS) pck_start_filter_sums(&pass->conv, shape->dtype, pass->scratch[WORK]);
    for (int64_t first = 0; first < slices_of(shape) && !(first && is_stopped(cpu)); first += pass->conv.batch) {
        int64_t count = pck_min(pass->conv.batch, slices_of(shape) - first);
        void* slices[2];
        for (int side = 0; side < 2; side++) {
            const pck_volume_view* view = &views[side];
            slices[side] = is_staged(view) ? pass->scratch[side] : (char*)view->data + first * slice_bytes(view);
            if (is_staged(view) && side != written) pck_cut_slices(cpu, view, slices[side], first, count);
        }
        if (!run_slices(cpu, pass, count, slices[PIXEL_SLICES], slices[WINDOW_SLICES], filter)) return 0;
        if (pasted) pck_paste_slices(cpu, pasted, slices[written], first, count);
    }
    if (pass->route == FILTER_SUMS) pck_finish_filter_sums(cpu, &pass->conv, shape->dtype, pass->scratch[WORK], filter);
    return 1;
}
