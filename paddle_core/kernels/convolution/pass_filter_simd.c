/* The inner loops of a filter's gradient. */
#include "paddle_core/kernels/products/epilogue_simd.h"
#include "pass_parts.h"

PCK_INLINE void clear_rows(const pck_tap_columns* columns, float* rows, int64_t count) {
    for (int64_t row = 0; row < count; row++) {
        for (int64_t at = 0; at < columns->floats; at += VF_LANES) {
            __asm__(""); /* a call of memset would take longer than these few stores */
            vf_store(rows + row * columns->stride + at, vf_splat(0.0f));
        }
    }
}

PCK_INLINE void copy_rows(const pck_tap_columns* columns, float* target, const float* source, int64_t step,
                          int64_t count) {
    int64_t whole = columns->floats / VF_LANES * VF_LANES, stride = columns->stride;
    int rest = (int)(columns->floats - whole);
    for (int64_t row = 0; row < count; row++, target += stride, source += step) {
        for (int64_t at = 0; at < whole; at += VF_LANES) vf_store(target + at, vf_load(source + at));
        if (rest) vf_store(target + whole, vf_load_first(source + whole, rest));
    }
}

void PCK_NAME(pck_gather_tap)(const pck_conv* conv, const pck_tap_columns* given) {
    const pck_tap_columns columns = *given;
    const pck_window_axis y_axis = conv->y, x_axis = conv->x;
    const pck_tap_range range = pck_range_of_tap(&x_axis, columns.tap % x_axis.kernel);
    const int64_t y_offset = columns.tap / x_axis.kernel * y_axis.dilation - y_axis.padding;
    int64_t x = columns.first % x_axis.output, y = columns.first / x_axis.output % y_axis.output;
    int64_t image = columns.first / x_axis.output / y_axis.output;
    for (int64_t done = 0; done < columns.count; x = 0) {
        int64_t stop = pck_min(x_axis.output, x + columns.count - done), row = y * y_axis.stride + y_offset;
        int64_t begin = pck_is_inside(row, y_axis.input) ? pck_min(pck_max(range.begin, x), stop) : stop;
        int64_t end = pck_max(pck_min(range.end, stop), begin);
        float* target = columns.patches + done * columns.stride;
        clear_rows(&columns, target, begin - x);
        if (begin < end) {
            int64_t pixel = (image * y_axis.input + row) * x_axis.input + range.pixel;
            pixel += (begin - range.begin) * x_axis.stride;
            copy_rows(&columns, target + (begin - x) * columns.stride, columns.pixels + pixel * columns.pixel_floats,
                      x_axis.stride * columns.pixel_floats, end - begin);
        }
        clear_rows(&columns, target + (end - x) * columns.stride, stop - end);
        done += stop - x;
        if (++y == y_axis.output) y = 0, image++;
    }
}

enum { SUM_VECTORS = 4 };

PCK_INLINE void add_products(float* sums, const float* pixels, int64_t pixel_step, const float* windows,
                             int64_t window_step, int64_t count, int vectors, int lanes) {
    vf totals[SUM_VECTORS] = {0};
    for (int64_t window = 0; window < count; window++, pixels += pixel_step, windows += window_step) {
        PCK_UNROLL for (int v = 0; v < vectors; v++) {
            int at = v * VF_LANES;
            totals[v] = vf_fma(vf_load_most(pixels + at, lanes), vf_load_most(windows + at, lanes), totals[v]);
        }
    }
    PCK_UNROLL for (int v = 0; v < vectors; v++) {
        vf_store_most(sums + v * VF_LANES, vf_load_most(sums + v * VF_LANES, lanes) + totals[v], lanes);
    }
}

void PCK_NAME(pck_depthwise_filter_row)(const pck_conv* conv, float* filter, int64_t tap_stride, const float* pixels,
                                        const float* windows, int64_t row) {
    const pck_window_axis *y = &conv->y, *x = &conv->x;
    const int64_t channels = conv->outputs, step = x->stride * channels, image = row / y->output;
    const int64_t top = row % y->output * y->stride - y->padding;
    for (int64_t x_tap = 0; x_tap < x->kernel; x_tap++) {
        const pck_tap_range range = pck_range_of_tap(x, x_tap);
        const int64_t count = range.end - range.begin;
        const float* own = windows + (row * x->output + range.begin) * channels;
        for (int64_t y_tap = 0; y_tap < y->kernel && count; y_tap++) {
            int64_t from = top + y_tap * y->dilation, at = 0;
            if (!pck_is_inside(from, y->input)) continue;
            const float* under = pixels + ((image * y->input + from) * x->input + range.pixel) * channels;
            float* sums = filter + (y_tap * x->kernel + x_tap) * tap_stride;
            for (; at + SUM_VECTORS * VF_LANES <= channels; at += SUM_VECTORS * VF_LANES) {
                add_products(sums + at, under + at, step, own + at, channels, count, SUM_VECTORS, VF_LANES);
            }
            for (; at < channels; at += VF_LANES) {
                add_products(sums + at, under + at, step, own + at, channels, count, 1, vf_lanes_for(channels - at));
            }
        }
    }
}
