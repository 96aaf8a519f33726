"""softmax_with_cross_entropy and its gradient."""
from libc.stdint cimport int8_t, int16_t, int64_t, uint8_t

from paddle_core.core.kernel cimport native_kernel
from paddle_core.core.op cimport (
    pc_attr, pc_op, pc_op_alloc, pc_op_input, pc_op_invalid, pc_op_output, pc_op_scratch, pc_op_share,
    pc_tensor_describe_like,
)
from paddle_core.core.structs cimport (
    PC_FAILED, PC_INT8, PC_INT16, PC_INT32, PC_INT64, PC_OUT_OF_RANGE, PC_UINT8, pc_dims_product, pc_fail, pc_tensor,
)
from paddle_core.ops.training.checks cimport check_alike, integer_at

from paddle_core.core.registry import FLOATS, define_op


cdef extern from "paddle_core/kernels/normalization/cross_entropy.h" nogil:
    ctypedef struct pck_cross_entropy:
        int dtype, use_softmax
        int64_t outer, classes, inner
        const int64_t* labels
        const void* soft_labels

    void pck_cross_entropy_forward(const pck_cross_entropy* task, void* softmax, void* loss,
                                   const void* scores) noexcept
    void pck_cross_entropy_backward(const pck_cross_entropy* task, void* scores_gradient, const void* softmax,
                                    const void* loss_gradient, const void* softmax_gradient) noexcept


cdef struct Attrs:
    pc_attr soft_label
    pc_attr use_softmax
    pc_attr ignore_index
    pc_attr axis


cdef int class_axis(pc_op* op) noexcept nogil:
    cdef int64_t axis = (<const Attrs*>op.attrs).axis.i
    return <int>(axis + pc_op_input(op, 0).rank if axis < 0 else axis)


cdef int describe_loss(pc_op* op, pc_tensor* loss) noexcept nogil:
    """Also checks the scores and labels, which are the first two inputs of both ops."""
    cdef const Attrs* attrs = <const Attrs*>op.attrs
    cdef const pc_tensor* scores = pc_op_input(op, 0)
    cdef const pc_tensor* label = pc_op_input(op, 1)
    cdef pc_tensor expected
    if not -scores.rank <= attrs.axis.i < scores.rank:
        return pc_op_invalid(op, "axis %lld is out of range for %d dims", <long long>attrs.axis.i, scores.rank)
    if scores.dims[class_axis(op)] == 0:
        return pc_op_invalid(op, "there must be at least one class")
    pc_tensor_describe_like(loss, scores)
    loss.dims[class_axis(op)] = 1
    if attrs.soft_label.i:
        return check_alike(op, label, scores, 0, "Label", "Logits")
    if label.dtype not in (PC_UINT8, PC_INT8, PC_INT16, PC_INT32, PC_INT64):
        return pc_op_invalid(op, "Label must hold integers, unless soft_label is set")
    pc_tensor_describe_like(&expected, loss)
    expected.dtype = label.dtype
    return check_alike(op, label, &expected, 0, "Label", "Logits with 1 in place of the classes")


cdef int64_t label_at(const pc_tensor* label, int64_t index) noexcept nogil:
    if label.dtype == PC_UINT8:
        return (<const uint8_t*>label.data)[index]
    if label.dtype == PC_INT8:
        return (<const int8_t*>label.data)[index]
    if label.dtype == PC_INT16:
        return (<const int16_t*>label.data)[index]
    return integer_at(label, index)


cdef int prepare(pc_op* op, pck_cross_entropy* task) noexcept nogil:
    cdef const Attrs* attrs = <const Attrs*>op.attrs
    cdef const pc_tensor* scores = pc_op_input(op, 0)
    cdef const pc_tensor* label = pc_op_input(op, 1)
    cdef int axis = class_axis(op)
    cdef int64_t index
    task.dtype, task.use_softmax = scores.dtype, attrs.use_softmax.i != 0
    task.outer = pc_dims_product(scores.dims, 0, axis)
    task.classes = scores.dims[axis]
    task.inner = pc_dims_product(scores.dims, axis + 1, scores.rank)
    task.labels, task.soft_labels = NULL, NULL
    if attrs.soft_label.i:
        task.soft_labels = label.data
        return 0
    cdef int64_t* labels = <int64_t*>pc_op_scratch(op, task.outer * task.inner, sizeof(int64_t))
    if labels == NULL:
        return PC_FAILED
    for index in range(task.outer * task.inner):
        labels[index] = label_at(label, index)
        if labels[index] == attrs.ignore_index.i:
            labels[index] = -1
        elif not 0 <= labels[index] < task.classes:
            return pc_fail(op.error, PC_OUT_OF_RANGE, "label %lld is not one of %lld classes",
                           <long long>labels[index], <long long>task.classes)
    task.labels = labels
    return 0


cdef int forward_infer(pc_op* op) noexcept nogil:
    pc_tensor_describe_like(pc_op_output(op, 0), pc_op_input(op, 0))
    return describe_loss(op, pc_op_output(op, 1))


cdef int forward_run(pc_op* op) noexcept nogil:
    cdef const pc_tensor* scores = pc_op_input(op, 0)
    cdef pc_tensor* softmax = pc_op_output(op, 0)
    cdef pc_tensor* loss = pc_op_output(op, 1)
    cdef pck_cross_entropy task
    if prepare(op, &task) or pc_op_alloc(op, loss):
        return PC_FAILED
    if pc_op_alloc(op, softmax) if task.use_softmax else pc_op_share(op, softmax, scores, 0):
        return PC_FAILED
    pck_cross_entropy_forward(&task, softmax.data, loss.data, scores.data)
    return 0


cdef int backward_infer(pc_op* op) noexcept nogil:
    cdef const pc_tensor* softmax = pc_op_input(op, 0)
    cdef const pc_tensor* softmax_gradient = pc_op_input(op, 3)
    cdef pc_tensor loss
    pc_tensor_describe_like(pc_op_output(op, 0), softmax)
    if describe_loss(op, &loss) or check_alike(op, pc_op_input(op, 2), &loss, 0, "Loss@GRAD", "Loss"):
        return PC_FAILED
    return 0 if softmax_gradient == NULL else check_alike(op, softmax_gradient, softmax, 0, "Softmax@GRAD", "Softmax")


cdef int backward_run(pc_op* op) noexcept nogil:
    cdef const pc_tensor* softmax_gradient = pc_op_input(op, 3)
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef pck_cross_entropy task
    if prepare(op, &task) or pc_op_alloc(op, out):
        return PC_FAILED
    pck_cross_entropy_backward(&task, out.data, pc_op_input(op, 0).data, pc_op_input(op, 2).data,
                               NULL if softmax_gradient == NULL else softmax_gradient.data)
    return 0


_ATTRS = {"soft_label": False, "use_softmax": True, "ignore_index": -100, "axis": -1}
define_op("softmax_with_cross_entropy", inputs="Logits Label", outputs="Softmax Loss", attrs=_ATTRS, dtypes=FLOATS,
          kernel=native_kernel(forward_infer, forward_run, 0), gradient="softmax_with_cross_entropy_grad",
          harmless="numeric_stable_mode")
define_op("softmax_with_cross_entropy_grad", inputs="Softmax Label Loss@GRAD Softmax@GRAD?", outputs="Logits@GRAD?",
          attrs=_ATTRS, dtypes=FLOATS, ignored_inputs="Loss", kernel=native_kernel(backward_infer, backward_run, 0))
