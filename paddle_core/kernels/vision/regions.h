/* Pooling a region of interest into a grid of bins. Images and results are channels-last. */
#ifndef PADDLE_CORE_KERNELS_REGIONS_H
#define PADDLE_CORE_KERNELS_REGIONS_H

#include "paddle_core/cpu.h"

enum { PCK_REGION_MAX_SAMPLES = 1 << 16 }; /* along one side of a bin */

typedef struct pck_regions {
    int dtype; /* PC_FP32 or PC_FP64 */
    int64_t count, channels, height, width, bin_rows, bin_columns;
    double scale;     /* from the regions' coordinates to the image's */
    int64_t samples;  /* along each side of a bin; if not positive, one for each pixel */
    int aligned;      /* coordinates are those of pixel corners, not centres */
    const void* input;      /* the images */
    const void* corners;    /* count x 4, finite */
    const int64_t* sources; /* each region's image */
    void* output;           /* count x bin_rows x bin_columns x channels */
    int64_t* positions;     /* NULL, or where in its image each maximum lies */
    void* scratch;          /* pck_align_scratch_bytes for each thread */
} pck_regions;

int64_t pck_align_scratch_bytes(const pck_regions* regions);

/* The mean of bilinear samples in each bin. */
void pck_align_regions(const pc_cpu* cpu, const pck_regions* regions);
/* Its gradient: `input` is that of the bins, and that of the images is added to `output`. */
void pck_align_regions_gradient(const pck_regions* regions);

/* The maximum of the pixels in each bin. */
void pck_pool_regions(const pc_cpu* cpu, const pck_regions* regions);

#endif
