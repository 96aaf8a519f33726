#include "regions.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "paddle_core/kernels/reals.h"
#include "spatial.h"

typedef struct tap {
    int64_t index;
    double weight;
} tap;

/* A region along one axis. */
typedef struct span {
    double start, bin_size;
    int64_t samples, limit;
} span;

/* Sample counts, bin edges and whether a sample is inside all jump, so they need Paddle's precision. */
static double rounded(const pck_regions* regions, double value) {
    return regions->dtype == PC_FP32 ? (float)value : value;
}

static double corner(const pck_regions* regions, int64_t region, int k) {
    return rounded(regions, pck_read_real(regions->dtype, regions->corners, 4 * region + k) * regions->scale);
}

static int64_t bounded(double value, int64_t high) {
    return !(value > 0) ? 0 : value < (double)high ? (int64_t)value : high;
}

static span aligned_span(const pck_regions* regions, int64_t region, int axis, int64_t bins, int64_t limit) {
    double offset = regions->aligned ? 0.5 : 0;
    double start = rounded(regions, corner(regions, region, axis) - offset);
    double size = rounded(regions, rounded(regions, corner(regions, region, axis + 2) - offset) - start);
    if (!regions->aligned && size < 1) size = 1;
    double bin_size = rounded(regions, size / (double)bins);
    int64_t samples = regions->samples > 0 ? regions->samples : bounded(ceil(bin_size), PCK_REGION_MAX_SAMPLES);
    return (span){start, bin_size, samples, limit};
}

/* Samples move one way, so a pixel that they share is one of the last two. */
static int64_t add_tap(tap* taps, int64_t count, int64_t index, double weight) {
    for (int64_t k = count - 1; k >= 0 && k >= count - 2; k--) {
        if (taps[k].index == index) {
            taps[k].weight += weight;
            return count;
        }
    }
    taps[count] = (tap){index, weight};
    return count + 1;
}

/* The pixels that a bin's samples touch along one axis: at most along->limit of them. */
static int64_t find_taps(const pck_regions* regions, tap* taps, const span* along, int64_t bin) {
    int64_t count = 0;
    double share = 1.0 / (double)(along->samples ? along->samples : 1);
    for (int64_t k = 0; k < along->samples; k++) {
        int64_t sample = along->bin_size < 0 ? along->samples - 1 - k : k;
        double bins = rounded(regions, (double)bin + rounded(regions, ((double)sample + 0.5) / (double)along->samples));
        double position = rounded(regions, along->start + rounded(regions, along->bin_size * bins));
        if (!(position >= -1 && position <= (double)along->limit)) continue;
        int64_t before = bounded(position, along->limit - 1);
        double past = position > 0 && before < along->limit - 1 ? position - (double)before : 0;
        count = add_tap(taps, count, before, (1 - past) * share);
        if (past > 0) count = add_tap(taps, count, before + 1, past * share);
    }
    return count;
}

int64_t pck_align_scratch_bytes(const pck_regions* regions) {
    return (regions->height + regions->width) * (int64_t)sizeof(tap);
}

/* Mixes the pixels into the bins or, for the gradient, spreads the bins over the pixels. */
static void align(const pck_regions* regions, int64_t begin, int64_t end, int worker, int transposed) {
    const int64_t channels = regions->channels;
    tap* rows = (tap*)((char*)regions->scratch + worker * pck_align_scratch_bytes(regions));
    tap* columns = rows + regions->height;
    int64_t bin = begin * regions->bin_rows * regions->bin_columns * channels;
    for (int64_t region = begin; region < end; region++) {
        const int64_t first_row = regions->sources[region] * regions->height;
        span across = aligned_span(regions, region, 0, regions->bin_columns, regions->width);
        span down = aligned_span(regions, region, 1, regions->bin_rows, regions->height);
        for (int64_t bin_row = 0; bin_row < regions->bin_rows; bin_row++) {
            int64_t row_count = find_taps(regions, rows, &down, bin_row);
            for (int64_t bin_column = 0; bin_column < regions->bin_columns; bin_column++, bin += channels) {
                int64_t column_count = find_taps(regions, columns, &across, bin_column);
                size_t item = pc_dtype_size(regions->dtype);
                if (!transposed) memset((char*)regions->output + bin * item, 0, channels * item);
                for (const tap* row = rows; row < rows + row_count; row++) {
                    for (const tap* column = columns; column < columns + column_count; column++) {
                        int64_t pixel = ((first_row + row->index) * regions->width + column->index) * channels;
                        pck_add_scaled(regions->dtype, regions->output, transposed ? pixel : bin, regions->input,
                                       transposed ? bin : pixel, row->weight * column->weight, channels);
                    }
                }
            }
        }
    }
}

static void align_some(const void* job, int64_t begin, int64_t end, int worker) { align(job, begin, end, worker, 0); }

typedef struct range {
    int64_t begin, end;
} range;

static range pooled_range(const pck_regions* regions, int64_t region, int axis, int64_t bin, int64_t bins,
                          int64_t limit) {
    double start = round(corner(regions, region, axis));
    double size = fmax(round(corner(regions, region, axis + 2)) - start + 1, 1);
    double bin_size = (float)(size / (double)bins);
    return (range){bounded(start + floor((float)((double)bin * bin_size)), limit),
                   bounded(start + ceil((float)((double)(bin + 1) * bin_size)), limit)};
}

static void pool_bin(const pck_regions* regions, int64_t target, int64_t image, range rows, range columns) {
    int is_empty = rows.end <= rows.begin || columns.end <= columns.begin;
    for (int64_t channel = 0; channel < regions->channels; channel++) {
        pck_write_real(regions->dtype, regions->output, target + channel, is_empty ? 0 : -FLT_MAX);
        if (regions->positions) regions->positions[target + channel] = -1;
    }
    for (int64_t row = rows.begin; row < rows.end; row++) {
        for (int64_t column = columns.begin; column < columns.end; column++) {
            int64_t position = row * regions->width + column;
            int64_t source = (image * regions->height * regions->width + position) * regions->channels;
            for (int64_t channel = 0; channel < regions->channels; channel++) {
                double value = pck_read_real(regions->dtype, regions->input, source + channel);
                if (!(value > pck_read_real(regions->dtype, regions->output, target + channel))) continue;
                pck_write_real(regions->dtype, regions->output, target + channel, value);
                if (regions->positions) regions->positions[target + channel] = position;
            }
        }
    }
}

static void pool_some(const void* job, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const pck_regions* regions = job;
    int64_t target = begin * regions->bin_rows * regions->bin_columns * regions->channels;
    for (int64_t region = begin; region < end; region++) {
        for (int64_t bin_row = 0; bin_row < regions->bin_rows; bin_row++) {
            range rows = pooled_range(regions, region, 1, bin_row, regions->bin_rows, regions->height);
            for (int64_t bin_column = 0; bin_column < regions->bin_columns; bin_column++, target += regions->channels) {
                range columns = pooled_range(regions, region, 0, bin_column, regions->bin_columns, regions->width);
                pool_bin(regions, target, regions->sources[region], rows, columns);
            }
        }
    }
}

static int64_t output_size(const pck_regions* regions) {
    return regions->count * regions->bin_rows * regions->bin_columns * regions->channels;
}

void pck_align_regions(const pc_cpu* cpu, const pck_regions* regions) {
    pck_for_rows(cpu, regions->count, output_size(regions), align_some, regions);
}

void pck_align_regions_gradient(const pck_regions* regions) { align(regions, 0, regions->count, 0, 1); }

void pck_pool_regions(const pc_cpu* cpu, const pck_regions* regions) {
    pck_for_rows(cpu, regions->count, output_size(regions), pool_some, regions);
}
