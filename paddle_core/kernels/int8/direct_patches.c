/* Gathers a layer's patches, a tile at a time, and lays them out as its left factor. */
#include "direct.h"

enum { DEPTH = PCK_BLOCK_DEPTH, MOST_ROWS = PCK_MOST_TILE_ROWS };

typedef uint16_t piece __attribute__((vector_size(DEPTH), aligned(1), may_alias)); /* a block of levels */

/* Copies go in whole pieces, and so may run past the end of a patch. */
static int64_t patch_bytes_of(const pck_int8_layer* layer, const pck_bundles* bundles) {
    return bundles->blocks * DEPTH * (int64_t)pc_dtype_size(layer->input.dtype) + (int64_t)sizeof(piece);
}

int64_t pck_patches_bytes(const pck_int8_layer* layer, const pck_bundles* bundles) {
    return layer->kernel->base.tile_rows * patch_bytes_of(layer, bundles);
}

typedef struct geometry {
    pck_window_axis y, x;
    int64_t pixel_bytes, tap_bytes;
} geometry;

static void gather_with_padding(const geometry* g, char* patch, const char* image, int64_t top, int64_t left,
                                int padding) {
    for (int64_t down = 0, row = top; down < g->y.kernel; down++, row += g->y.dilation) {
        for (int64_t across = 0, column = left; across < g->x.kernel; across++, column += g->x.dilation) {
            if (row >= 0 && row < g->y.input && column >= 0 && column < g->x.input) {
                memcpy(patch, image + (row * g->x.input + column) * g->pixel_bytes, (size_t)g->tap_bytes);
            } else {
                memset(patch, padding, (size_t)g->tap_bytes);
            }
            patch += g->tap_bytes;
        }
    }
}

/* Several patches that lie within the input, from their first taps. */
static void gather_inside(const geometry g, char* const* patches, const char* const* corners, int count) {
    const int64_t taps = g.tap_bytes == g.pixel_bytes && g.x.dilation == 1 ? g.x.kernel : 1; /* that are one run */
    const int64_t run_bytes = taps * g.tap_bytes;
    int64_t to = 0;
    for (int64_t down = 0; down < g.y.kernel; down++) {
        for (int64_t across = 0; across < g.x.kernel; across += taps, to += run_bytes) {
            const int64_t from = (down * g.y.dilation * g.x.input + across * g.x.dilation) * g.pixel_bytes;
            for (int64_t at = 0; at < run_bytes; at += sizeof(piece)) {
                for (int i = 0; i < count; i++) memcpy(patches[i] + to + at, corners[i] + from + at, sizeof(piece));
            }
        }
    }
}

static void fill_tile(const pck_left_factor* left, piece* tile, int tile_rows, const char* const* rows, int count,
                      int64_t blocks) {
    const piece flip = (piece){0} + (uint16_t)(left->view.flip * 0x0101), zero = (piece){0} + (uint16_t)left->view.zero;
    if (left->form == PCK_BYTES_BY_BYTES) {
        for (int64_t block = 0; block < blocks; block++, tile += tile_rows) {
            for (int i = 0; i < count; i++) tile[i] = ((const piece*)rows[i])[block] ^ flip;
        }
    } else if (left->form == PCK_SHORTS_BY_BYTES) {
        for (int64_t block = 0; block < blocks; block++, tile += 2 * tile_rows) {
            for (int i = 0; i < count; i++) {
                const piece levels = ((const piece*)rows[i])[block] ^ flip;
                tile[2 * i] = (levels & 0xff) - zero;
                tile[2 * i + 1] = (levels >> 8) - zero;
            }
        }
    } else {
        for (int64_t block = 0; block < blocks; block++, tile += 4 * tile_rows) {
            for (int i = 0; i < count; i++) memcpy(tile + 4 * i, (const piece*)rows[i] + 4 * block, 4 * sizeof(piece));
        }
    }
}

void pck_make_left_factor(const pck_int8_layer* layer, const pck_bundles* bundles, const pck_left_factor* left,
                          char* patches) {
    const int is_float = layer->input.dtype == PC_FP32, tile_rows = layer->kernel->base.tile_rows;
    const int64_t size = is_float ? sizeof(float) : 1, patch_bytes = patch_bytes_of(layer, bundles);
    const geometry g = {layer->y, layer->x, layer->inputs * size, bundles->inputs * size};
    const int64_t height = pck_span_of(&g.y, 1), width = pck_span_of(&g.x, 1);
    const int64_t image_bytes = g.y.input * g.x.input * g.pixel_bytes;
    /* What fills the last block meets weights of zero. So it may be any level, but a float must be finite. */
    const int64_t spare = bundles->blocks * DEPTH - bundles->terms;
    const int reads_in_place = pck_int8_taps(layer) == 1 && !(is_float && spare);
    /* From later corners, whole pieces would reach past the input. */
    const int64_t last_corner = height > g.y.input || width > g.x.input ? -1
        : layer->batch * image_bytes - ((height - 1) * g.x.input + width - 1) * g.pixel_bytes - g.tap_bytes - DEPTH;
    const char* input = layer->input.data;
    int64_t x = left->first_pixel % g.x.output, y = left->first_pixel / g.x.output % g.y.output;
    int64_t image = left->first_pixel / g.x.output / g.y.output * image_bytes + left->bundle * g.tap_bytes;
    piece* tile = (piece*)left->tiles;
    for (int64_t done = 0; done < left->rows; done += tile_rows) {
        const char *rows[MOST_ROWS], *corners[MOST_ROWS];
        char* inside[MOST_ROWS];
        const int count = (int)pck_min(tile_rows, left->rows - done);
        int inside_count = 0;
        for (int i = 0; i < count; i++) {
            const int64_t top = y * g.y.stride - g.y.padding, column = x * g.x.stride - g.x.padding;
            const int fits = top >= 0 && top + height <= g.y.input && column >= 0 && column + width <= g.x.input;
            const int64_t corner = fits ? image + (top * g.x.input + column) * g.pixel_bytes : INT64_MAX;
            char* patch = patches + i * patch_bytes;
            rows[i] = patch;
            if (corner > last_corner) {
                gather_with_padding(&g, patch, input + image, top, column, (int)layer->input.grid.zero_point);
            } else if (reads_in_place) {
                rows[i] = input + corner;
            } else {
                inside[inside_count] = patch;
                corners[inside_count++] = input + corner;
            }
            if (++x < g.x.output) continue;
            x = 0;
            if (++y == g.y.output) y = 0, image += image_bytes;
        }
        if (inside_count) gather_inside(g, inside, corners, inside_count);
        for (int i = 0; is_float && spare && i < count; i++) {
            memset(patches + i * patch_bytes + bundles->terms * size, 0, (size_t)(spare * size));
        }
        fill_tile(left, tile, tile_rows, rows, count, bundles->blocks);
        tile += bundles->blocks * tile_rows * pck_left_size(left->form);
    }
}
