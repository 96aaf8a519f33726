/* A window that slides along one axis of an image. */
#ifndef PADDLE_CORE_KERNELS_WINDOW_H
#define PADDLE_CORE_KERNELS_WINDOW_H

#include <stdint.h>

/* Output position o meets input position o * stride + tap * dilation - padding; in a transposed
 * convolution, input and output swap roles. */
typedef struct pck_window_axis {
    int64_t input, output, kernel, stride, dilation, padding;
} pck_window_axis;

#endif
