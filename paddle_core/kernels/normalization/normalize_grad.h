/* Part of normalize.c, which includes it once for each dtype with REAL, NAMED and EXP defined. */

static void NAMED(softmax_grad)(void* argument, int64_t begin, int64_t end) {
    const pck_softmax* job = argument;
    int64_t stride = job->inner, stop = job->length * stride;
    for (int64_t line = begin; line < end; line++) {
        int64_t start = line_start(job, line);
        const REAL *y = (const REAL*)job->x + start, *grad = (const REAL*)job->grad + start;
        REAL* result = (REAL*)job->result + start;
        double total = 0;
        if (job->logarithm) {
            for (int64_t i = 0; i < stop; i += stride) total += grad[i];
            for (int64_t i = 0; i < stop; i += stride) result[i] = grad[i] - EXP(y[i]) * (REAL)total;
        } else {
            for (int64_t i = 0; i < stop; i += stride) total += grad[i] * y[i];
            for (int64_t i = 0; i < stop; i += stride) result[i] = (grad[i] - (REAL)total) * y[i];
        }
    }
}

static void NAMED(layer_norm_grad)(const pck_layer_norm* forward, const REAL* grad, REAL* restrict x_grad,
                                   REAL* restrict scale_grad, REAL* restrict bias_grad) {
    const REAL *x = forward->x, *scale = forward->scale;
    int64_t length = forward->length;
    if (scale_grad) memset(scale_grad, 0, (size_t)length * sizeof(REAL));
    if (bias_grad) memset(bias_grad, 0, (size_t)length * sizeof(REAL));
    for (int64_t row = 0; row < forward->rows; row++, x += length, grad += length) {
        REAL mean = ((const REAL*)forward->mean)[row];
        REAL factor = (REAL)(1 / sqrt(((const REAL*)forward->variance)[row] + forward->epsilon));
        for (int64_t i = 0; scale_grad && i < length; i++) scale_grad[i] += grad[i] * (x[i] - mean) * factor;
        for (int64_t i = 0; bias_grad && i < length; i++) bias_grad[i] += grad[i];
        if (x_grad == NULL) continue;
        double total = 0, along_x = 0;
        for (int64_t i = 0; i < length; i++) {
            x_grad[i] = scale ? grad[i] * scale[i] : grad[i];
            total += x_grad[i];
            along_x += x_grad[i] * (x[i] - mean);
        }
        REAL shift = (REAL)(total / (double)length), slope = (REAL)(along_x / (double)length) * factor * factor;
        for (int64_t i = 0; i < length; i++) x_grad[i] = (x_grad[i] - shift - (x[i] - mean) * slope) * factor;
        x_grad += length;
    }
}

#undef REAL
#undef NAMED
#undef EXP
