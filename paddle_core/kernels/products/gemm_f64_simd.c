/* The float64 matrix product: one register tile, over panels that are copied as they are needed. */
#include "paddle_core/kernels/simd.h"
#include "table.h"

enum { LANES = VF_LANES / 2, ROWS = 4, VECTORS = 2, WIDTH = VECTORS * LANES, DEPTH = 128 };

typedef double vd __attribute__((vector_size(VF_LANES * 4)));

static void copy_panel(vd (*panel)[VECTORS], const pck_strided_product* p, const double* b, int64_t depth,
                       int64_t width) {
    for (int64_t step = 0; step < depth; step++, b += p->b_row_stride) {
        double row[WIDTH] = {0};
        if (p->b_column_stride == 1 && width == WIDTH) {
            memcpy(panel[step], b, sizeof row);
            continue;
        }
        for (int64_t column = 0; column < width; column++) row[column] = b[column * p->b_column_stride];
        memcpy(panel[step], row, sizeof row);
    }
}

static void multiply_strided(const pc_cpu* cpu, const pck_strided_product* p) {
    (void)cpu;
    const double *left = p->a, *right = p->b;
    vd panel[DEPTH][VECTORS];
    for (int64_t done = 0; done == 0 || done < p->k; done += DEPTH) {
        int64_t depth = pck_min(DEPTH, p->k - done);
        for (int64_t column = 0; column < p->n; column += WIDTH) {
            int64_t width = pck_min(WIDTH, p->n - column);
            copy_panel(panel, p, right + done * p->b_row_stride + column * p->b_column_stride, depth, width);
            for (int64_t row = 0; row < p->m; row += ROWS) {
                const double* a[ROWS];
                vd sums[ROWS][VECTORS] = {0};
                PCK_UNROLL for (int r = 0; r < ROWS; r++) a[r] = left + pck_min(row + r, p->m - 1) * p->a_row_stride;
                for (int64_t step = 0; step < depth; step++) {
                    PCK_UNROLL for (int r = 0; r < ROWS; r++) {
                        double x = a[r][(done + step) * p->a_column_stride];
                        PCK_UNROLL for (int v = 0; v < VECTORS; v++) sums[r][v] += x * panel[step][v];
                    }
                }
                double tile[ROWS][WIDTH];
                memcpy(tile, sums, sizeof tile);
                for (int64_t r = 0; r < pck_min(ROWS, p->m - row); r++) {
                    double* c = (double*)p->c + (row + r) * p->c_stride + column;
                    for (int64_t i = 0; i < width; i++) {
                        c[i] = p->alpha * tile[r][i] + (done || p->accumulate ? c[i] : 0.0);
                    }
                }
            }
        }
    }
}

const pck_kernel PCK_NAME(pck_float64_kernel) = {
    .tile_rows = ROWS, .panel_columns = WIDTH, .column_unit = WIDTH, .depth_unit = 1,
    .left_size = sizeof(double), .packed_size = sizeof(double), .sum_size = sizeof(double), .multiply_adds = LANES,
    .most_strided_depth = DEPTH, .multiply_strided = multiply_strided};
