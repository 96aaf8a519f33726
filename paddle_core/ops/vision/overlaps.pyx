"""The loops that thin overlapping boxes, for the detection ops written in NumPy."""
from libc.stdint cimport int64_t, uintptr_t

from paddle_core.core.structs cimport PC_FP32, PC_FP64

import numpy as np

from paddle_core.core.errors import InvalidArgumentError


cdef extern from "paddle_core/kernels/vision/suppression.h" nogil:
    enum:
        PCK_SUPPRESSION_BYTES_PER_BOX

    ctypedef struct pck_suppression:
        int dtype
        double min_score
        int64_t candidates
        int64_t survivors
        double max_overlap
        double decay
        double edge
        int touching_overlaps

    int64_t pck_suppress(const pck_suppression* rule, int64_t* kept, const void* boxes, const void* scores,
                         int64_t count, void* scratch)
    void pck_decay_scores(const pck_suppression* rule, const double* sigma, void* decayed, const void* boxes,
                          const void* scores, int64_t count, void* scratch)


cdef char* address(object array) except? NULL:
    return <char*><uintptr_t>array.ctypes.data


cdef int dtype_of(object scores) except -1:
    return PC_FP64 if scores.dtype == np.float64 else PC_FP32


cdef tuple ready(object boxes, object scores):
    """Both as the kernels read them, and scratch memory."""
    scores = np.ascontiguousarray(scores, np.float64 if dtype_of(scores) == PC_FP64 else np.float32)
    boxes = np.ascontiguousarray(boxes, scores.dtype)
    if scores.ndim != 2 or boxes.shape not in ((1, scores.shape[1], 4), (*scores.shape, 4)):
        raise InvalidArgumentError(f"boxes of shape {boxes.shape} do not fit scores of shape {scores.shape}")
    return boxes, scores, np.empty(scores.shape[1] * <int>PCK_SUPPRESSION_BYTES_PER_BOX, np.uint8)


def decay_scores(boxes, scores, *, double min_score, int64_t candidates, double edge, sigma):
    """Matrix NMS within each class of `scores`, which share `boxes`: the scores left, NaN for all but candidates."""
    boxes, scores, scratch = ready(boxes[None], scores)
    cdef int64_t count = scores.shape[1], classes = scores.shape[0] if count else 0, label
    cdef int64_t step = count * scores.itemsize
    cdef pck_suppression rule = pck_suppression(dtype_of(scores), min_score, count if candidates < 0 else candidates,
                                                count, 1, 1, edge, True)
    cdef double spread = sigma or 0
    cdef const double* gaussian = NULL if sigma is None else &spread
    decayed = np.full_like(scores, np.nan)
    cdef char* decayed_data = address(decayed)
    cdef const char* box_data = address(boxes)
    cdef const char* score_data = address(scores)
    cdef void* scratch_data = address(scratch)
    with nogil:
        for label in range(classes):
            pck_decay_scores(&rule, gaussian, decayed_data + label * step, box_data, score_data + label * step, count,
                             scratch_data)
    return decayed


def suppress(boxes, scores, *, double max_overlap, double min_score=float("-inf"), int64_t candidates=-1,
             int64_t survivors=-1, double decay=1.0, double edge=0.0, bint touching_overlaps=True):
    """Greedy suppression within each class: the classes and numbers of the boxes kept, best first in each.

    `scores` is [classes, count], and `boxes` [classes or 1, count, 4]. A negative limit is none.
    kernels/vision/suppression.h describes the other arguments.
    """
    boxes, scores, scratch = ready(boxes, scores)
    cdef int64_t count = scores.shape[1], classes = scores.shape[0] if count else 0, label, done = 0
    cdef int64_t score_step = count * scores.itemsize, box_step = 0 if len(boxes) == 1 else 4 * score_step
    cdef pck_suppression rule = pck_suppression(
        dtype_of(scores), min_score, count if candidates < 0 else candidates,
        count if survivors < 0 else min(survivors, count), max_overlap, decay, edge, touching_overlaps)
    kept, counts = np.empty(classes * rule.survivors, np.int64), np.empty(classes, np.int64)
    cdef int64_t* kept_data = <int64_t*>address(kept)
    cdef int64_t* count_data = <int64_t*>address(counts)
    cdef const char* box_data = address(boxes)
    cdef const char* score_data = address(scores)
    cdef void* scratch_data = address(scratch)
    with nogil:
        for label in range(classes):
            count_data[label] = pck_suppress(&rule, kept_data + done, box_data + label * box_step,
                                             score_data + label * score_step, count, scratch_data)
            done += count_data[label]
    return np.arange(classes).repeat(counts), kept[:done]
