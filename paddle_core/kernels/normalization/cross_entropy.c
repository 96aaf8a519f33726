#include "cross_entropy.h"

#include <math.h>

#include "paddle_core/value.h"

/* Paddle's stand-in for the logarithm of a probability of 0. */
static inline double finite_log(double probability) { return probability == 0 ? -1e20 : log(probability); }

/* Each function handles one distribution, whose elements lie `step` apart. */
#define DEFINE_FOR(T, EXP)                                                                                   \
    static T forward_##T(const pck_cross_entropy* task, T* softmax, const T* scores, const T* soft,          \
                         int64_t label) {                                                                    \
        const int64_t step = task->inner, end = task->classes * step;                                        \
        double loss = 0, total = 0;                                                                          \
        if (!task->use_softmax) {                                                                            \
            if (soft == NULL) return label < 0 ? 0 : (T)-finite_log(scores[label * step]);                   \
            for (int64_t k = 0; k < end; k += step) loss -= soft[k] * finite_log(scores[k]);                 \
            return (T)loss;                                                                                  \
        }                                                                                                    \
        T top = -INFINITY;                                                                                   \
        for (int64_t k = 0; k < end; k += step) top = scores[k] > top ? scores[k] : top;                     \
        for (int64_t k = 0; k < end; k += step) total += softmax[k] = EXP(scores[k] - top);                  \
        const T share = (T)(1 / total);                                                                      \
        const double log_total = log(total);                                                                 \
        for (int64_t k = 0; k < end; k += step) softmax[k] *= share;                                         \
        if (soft == NULL) return label < 0 ? 0 : (T)(log_total - (scores[label * step] - top));              \
        for (int64_t k = 0; k < end; k += step) {                                                            \
            if (soft[k] != 0) loss += soft[k] * (log_total - (scores[k] - top));                             \
        }                                                                                                    \
        return (T)loss;                                                                                      \
    }                                                                                                        \
    static void backward_##T(const pck_cross_entropy* task, T* out, const T* softmax, const T* soft,         \
                             int64_t label, T slope, const T* extra) {                                       \
        const int64_t step = task->inner, end = task->classes * step;                                        \
        T mass = label >= 0, overlap = 0;                                                                    \
        for (int64_t k = 0; soft != NULL && k < end; k += step) mass += soft[k];                             \
        for (int64_t k = 0; extra != NULL && k < end; k += step) overlap += extra[k] * softmax[k];           \
        for (int64_t k = 0; k < end; k += step) {                                                            \
            T target = soft != NULL ? soft[k] : k == label * step;                                           \
            if (task->use_softmax) out[k] = slope * (softmax[k] * mass - target);                            \
            else out[k] = target == 0 ? 0 : -slope * target / softmax[k];                                    \
            if (extra != NULL) out[k] += task->use_softmax ? softmax[k] * (extra[k] - overlap) : extra[k];   \
        }                                                                                                    \
    }

DEFINE_FOR(float, expf)
DEFINE_FOR(double, exp)

#define AT(T, data) ((data) == NULL ? NULL : (T*)(data) + start)

static inline int64_t start_of(const pck_cross_entropy* task, int64_t item) {
    return item / task->inner * task->classes * task->inner + item % task->inner;
}

void pck_cross_entropy_forward(const pck_cross_entropy* task, void* softmax, void* loss, const void* scores) {
    for (int64_t item = 0; item < task->outer * task->inner; item++) {
        int64_t start = start_of(task, item), label = task->labels != NULL ? task->labels[item] : -1;
#define FORWARD(T) ((T*)loss)[item] = forward_##T(task, AT(T, softmax), AT(T, scores), AT(T, task->soft_labels), label)
        if (task->dtype == PC_FP32) FORWARD(float);
        else FORWARD(double);
    }
}

void pck_cross_entropy_backward(const pck_cross_entropy* task, void* scores_gradient, const void* softmax,
                                const void* loss_gradient, const void* softmax_gradient) {
    for (int64_t item = 0; item < task->outer * task->inner; item++) {
        int64_t start = start_of(task, item), label = task->labels != NULL ? task->labels[item] : -1;
#define BACKWARD(T)                                                                             \
    backward_##T(task, AT(T, scores_gradient), AT(T, softmax), AT(T, task->soft_labels), label, \
                 ((const T*)loss_gradient)[item], AT(T, softmax_gradient))
        if (task->dtype == PC_FP32) BACKWARD(float);
        else BACKWARD(double);
    }
}
