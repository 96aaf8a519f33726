"""Recurrent layers: `rnn` on padded batches, and `lstm` and `gru` on LoD sequences."""
from libc.stdint cimport INT32_MAX, int32_t, int64_t
from libc.string cimport memset

from paddle_core.core.kernel cimport native_kernel
from paddle_core.core.op cimport (
    pc_attr, pc_cpu, pc_op, pc_op_alloc, pc_op_derived, pc_op_input, pc_op_input_at, pc_op_input_count, pc_op_invalid,
    pc_op_output, pc_op_output_at, pc_op_output_count, pc_op_poll, pc_op_scratch, pc_op_unsupported, pc_op_wants,
    pc_tensor_describe,
)
from paddle_core.core.structs cimport (
    PC_FAILED, PC_FP32, PC_INT32, PC_INT64, pc_dtype_size, pc_tensor, pc_tensor_numel,
)
from paddle_core.kernels.gemm cimport PCK_SLACK, pck_packed_floats
from paddle_core.ops.linear.stowing cimport MatrixShape, pack_matrix, stow_matrix
from paddle_core.ops.sequence.levels cimport innermost_sequences

from paddle_core.core.op_attrs import choice
from paddle_core.core.registry import FLOATS, define_op
from paddle_core.ops.sequence.cells import GRU_ATTRS, LSTM_ATTRS


cdef extern from "paddle_core/kernels/sequence/recurrent.h" nogil:
    enum:
        PCK_SIMPLE_CELL, PCK_LSTM_CELL, PCK_GRU_CELL, PCK_SEQUENCE_LSTM_CELL, PCK_SEQUENCE_GRU_CELL
        PCK_CELL_SIGMOID, PCK_CELL_TANH, PCK_CELL_RELU
        PCK_RECURRENCE_SCRATCH_ROWS

    ctypedef struct pck_sequence:
        int64_t first_row, length, number

    ctypedef struct pck_factor:
        const void* data
        int64_t rows, columns, row_stride, column_stride

    ctypedef struct pck_recurrence:
        int dtype, cell, gate_activation, candidate_activation, cell_activation, update_keeps, reverse
        int64_t hidden, batch, row_step, output_stride
        const pck_sequence* sequences
        const void* inputs
        pck_factor weights, candidate_weights
        const void* input_bias
        const void* state_bias
        const void* peepholes
        const void* initial_hidden
        const void* initial_cell
        void* final_hidden
        void* final_cell
        void* cells
        void* outputs
        void* scratch

    int pck_activation_count(int cell)
    void pck_sort_longest_first(pck_sequence* sequences, int64_t count)
    void pck_apply_factor(const pc_cpu* cpu, int dtype, void* result, const void* left, int64_t rows,
                          const pck_factor* factor)
    void pck_recur(const pc_cpu* cpu, const pck_recurrence* recurrences, int count)


cdef struct Packing:
    const pc_cpu* cpu
    MatrixShape shape
    const pc_tensor* weights
    int64_t first
    int64_t scale_floats  # before the packed matrix


cdef void fill_packed(void* memory, const void* argument) noexcept nogil:
    cdef const Packing* packing = <const Packing*>argument
    cdef float* scales = <float*>memory
    cdef int64_t column
    for column in range(packing.scale_floats):
        scales[column] = 1
    pack_matrix(packing.cpu, scales + packing.scale_floats, <const float*>element(packing.weights, packing.first),
                scales, &packing.shape)


cdef int ready_factor(pc_op* op, pck_factor* factor, MatrixShape shape, pc_tensor* weights,
                      int64_t first=0) noexcept nogil:
    """Describes a factor that starts at element `first` of `weights`, and packs it if it is float32."""
    cdef Packing packing = Packing(op.cpu, shape, weights, first, (shape.columns // PCK_SLACK + 1) * PCK_SLACK)
    factor[0] = pck_factor(NULL, shape.rows, shape.columns, shape.row_stride, shape.column_stride)
    if weights.dtype != PC_FP32:
        factor.data = element(weights, first)
        return 0
    cdef int64_t floats = packing.scale_floats + pck_packed_floats(op.cpu, shape.rows, shape.columns)
    cdef const pc_tensor* source = weights
    cdef const float* scales = <const float*>pc_op_derived(op, &source, 1, first, floats * sizeof(float), fill_packed,
                                                           &packing)
    if scales == NULL:
        return PC_FAILED
    factor.data = scales + packing.scale_floats
    if shape.rows * shape.columns == pc_tensor_numel(weights):
        stow_matrix(op, weights, shape, scales + packing.scale_floats, scales)
    return 0


cdef int start_recurrence(pc_op* op, pck_recurrence* layer, int cell, int64_t hidden, const pck_sequence* sequences,
                          int64_t batch) noexcept nogil:
    memset(layer, 0, sizeof(pck_recurrence))
    layer.dtype, layer.cell, layer.hidden = pc_op_input(op, 0).dtype, cell, hidden
    layer.sequences, layer.batch = sequences, batch
    layer.scratch = pc_op_scratch(op, batch + 1, PCK_RECURRENCE_SCRATCH_ROWS * hidden * pc_dtype_size(layer.dtype))
    return PC_FAILED if layer.scratch == NULL else 0


cdef inline char* element(const pc_tensor* tensor, int64_t index) noexcept nogil:
    return NULL if tensor == NULL else <char*>tensor.data + index * pc_dtype_size(tensor.dtype)


cdef int check(pc_op* op, const char* name, const pc_tensor* tensor, int rank, const int64_t* dims) noexcept nogil:
    """An input, if it is there, must have the first one's dtype and these dims; a negative one is any."""
    cdef int axis
    if tensor == NULL:
        return 0
    if tensor.dtype != pc_op_input(op, 0).dtype or tensor.rank != rank:
        return pc_op_invalid(op, "%s must have rank %d and the dtype of Input", name, rank)
    for axis in range(rank):
        if tensor.dims[axis] != dims[axis] and tensor.dims[axis] >= 0 and dims[axis] >= 0:
            return pc_op_invalid(op, "dim %d of %s must be %lld", axis, name, <long long>dims[axis])
    return 0


cdef int check_matrix(pc_op* op, const char* name, const pc_tensor* tensor, int64_t rows,
                      int64_t columns) noexcept nogil:
    cdef int64_t[2] dims = [rows, columns]
    return check(op, name, tensor, 2, dims)


# rnn. Its weights are listed as an input and a state matrix for each layer and direction, then their biases.

cdef enum:
    RNN_TANH, RNN_RELU, LSTM, GRU

cdef enum:
    INPUT, PRE_STATE, WEIGHT_LIST, SEQUENCE_LENGTH

cdef struct RnnAttrs:
    pc_attr mode
    pc_attr hidden_size
    pc_attr num_layers
    pc_attr is_bidirec
    pc_attr dropout_prob
    pc_attr is_test


cdef inline int cell_of(const RnnAttrs* attrs) noexcept nogil:
    return PCK_LSTM_CELL if attrs.mode.i == LSTM else PCK_GRU_CELL if attrs.mode.i == GRU else PCK_SIMPLE_CELL


cdef int check_rnn_weights(pc_op* op, int directions) noexcept nogil:
    cdef const RnnAttrs* attrs = <const RnnAttrs*>op.attrs
    cdef int64_t hidden = attrs.hidden_size.i, gates = pck_activation_count(cell_of(attrs)) * hidden, columns
    cdef int64_t matrices = 2 * directions * attrs.num_layers.i
    cdef int count = pc_op_input_count(op, WEIGHT_LIST), k
    if count != matrices and count != 2 * matrices:
        return pc_op_invalid(op, "WeightList must hold %lld matrices, and as many biases or none", <long long>matrices)
    for k in range(matrices):
        columns = hidden if k % 2 else pc_op_input(op, INPUT).dims[2] if k < 2 * directions else directions * hidden
        if check_matrix(op, "a matrix in WeightList", pc_op_input_at(op, WEIGHT_LIST, k), gates, columns):
            return PC_FAILED
    for k in range(matrices, count):
        if check(op, "a bias in WeightList", pc_op_input_at(op, WEIGHT_LIST, k), 1, &gates):
            return PC_FAILED
    return 0


cdef int rnn_infer(pc_op* op) noexcept nogil:
    cdef const RnnAttrs* attrs = <const RnnAttrs*>op.attrs
    cdef const pc_tensor* x = pc_op_input(op, INPUT)
    cdef const pc_tensor* lengths = pc_op_input(op, SEQUENCE_LENGTH)
    cdef int directions = 2 if attrs.is_bidirec.i else 1, states = 2 if attrs.mode.i == LSTM else 1, k
    if x.rank != 3 or x.dims[2] == 0:
        return pc_op_invalid(op, "Input must have the shape [steps, batch, features], with features")
    if not (0 < attrs.hidden_size.i <= INT32_MAX and 0 < attrs.num_layers.i <= INT32_MAX):
        return pc_op_invalid(op, "hidden_size and num_layers must be positive")
    if attrs.dropout_prob.f != 0 and attrs.num_layers.i > 1 and not attrs.is_test.i:
        return pc_op_unsupported(op, "dropout between layers is not supported; is_test must be true")
    if pc_op_input_count(op, PRE_STATE) != states or pc_op_output_count(op, 1) not in (0, states):
        return pc_op_invalid(op, "PreState and State must each hold %d tensors", states)
    if lengths != NULL:
        if lengths.dtype not in (PC_INT32, PC_INT64) or not op.building and pc_tensor_numel(lengths) != x.dims[1]:
            return pc_op_invalid(op, "SequenceLength must hold an integer for each sequence")
    cdef int64_t[3] state_dims = [directions * attrs.num_layers.i, x.dims[1], attrs.hidden_size.i]
    cdef int64_t[3] out_dims = [x.dims[0], x.dims[1], directions * attrs.hidden_size.i]
    for k in range(states):
        if check(op, "PreState", pc_op_input_at(op, PRE_STATE, k), 3, state_dims):
            return PC_FAILED
    for k in range(pc_op_output_count(op, 1)):
        pc_tensor_describe(pc_op_output_at(op, 1, k), x.dtype, 3, state_dims)
    pc_tensor_describe(pc_op_output(op, 0), x.dtype, 3, out_dims)
    return check_rnn_weights(op, directions)


cdef pck_sequence* padded_sequences(pc_op* op) noexcept nogil:
    cdef const pc_tensor* lengths = pc_op_input(op, SEQUENCE_LENGTH)
    cdef int64_t steps = pc_op_input(op, INPUT).dims[0], batch = pc_op_input(op, INPUT).dims[1], k, length = steps
    cdef pck_sequence* sequences = <pck_sequence*>pc_op_scratch(op, batch, sizeof(pck_sequence))
    if sequences == NULL:
        return NULL
    for k in range(batch):
        if lengths != NULL:
            length = (<int32_t*>lengths.data)[k] if lengths.dtype == PC_INT32 else (<int64_t*>lengths.data)[k]
        if length < 0:
            pc_op_invalid(op, "SequenceLength holds %lld", <long long>length)
            return NULL
        sequences[k] = pck_sequence(k, min(length, steps), k)
    if lengths != NULL:
        pck_sort_longest_first(sequences, batch)
    return sequences


cdef int load_direction(pc_op* op, pck_recurrence* layer, int number, const void* source) noexcept nogil:
    """Points `layer` at the weights and states numbered `number`, and multiplies its inputs."""
    cdef const RnnAttrs* attrs = <const RnnAttrs*>op.attrs
    cdef const pc_tensor* x = pc_op_input(op, INPUT)
    cdef pc_tensor* matrix
    cdef pck_factor factors[2]
    cdef int k, matrices = (4 if attrs.is_bidirec.i else 2) * attrs.num_layers.i
    cdef int64_t state = number * layer.batch * layer.hidden
    for k in range(2):
        matrix = pc_op_input_at(op, WEIGHT_LIST, 2 * number + k)
        if ready_factor(op, &factors[k], MatrixShape(matrix.dims[1], matrix.dims[0], 1, matrix.dims[1]), matrix):
            return PC_FAILED
    pck_apply_factor(op.cpu, x.dtype, <void*>layer.inputs, source, x.dims[0] * x.dims[1], &factors[0])
    layer.weights = factors[1]
    if pc_op_input_count(op, WEIGHT_LIST) > matrices:
        layer.input_bias = pc_op_input_at(op, WEIGHT_LIST, matrices + 2 * number).data
        layer.state_bias = pc_op_input_at(op, WEIGHT_LIST, matrices + 2 * number + 1).data
    layer.initial_hidden = element(pc_op_input_at(op, PRE_STATE, 0), state)
    if attrs.mode.i == LSTM:
        layer.initial_cell = element(pc_op_input_at(op, PRE_STATE, 1), state)
    if pc_op_output_count(op, 1) > 0:
        layer.final_hidden = element(pc_op_output_at(op, 1, 0), state)
    if pc_op_output_count(op, 1) > 1:
        layer.final_cell = element(pc_op_output_at(op, 1, 1), state)
    return 0


cdef int start_direction(pc_op* op, pck_recurrence* layer, const pck_sequence* sequences, bint reverse) noexcept nogil:
    cdef const RnnAttrs* attrs = <const RnnAttrs*>op.attrs
    cdef const pc_tensor* out = pc_op_output(op, 0)
    if start_recurrence(op, layer, cell_of(attrs), attrs.hidden_size.i, sequences, out.dims[1]):
        return PC_FAILED
    layer.gate_activation, layer.cell_activation = PCK_CELL_SIGMOID, PCK_CELL_TANH
    layer.candidate_activation = PCK_CELL_RELU if attrs.mode.i == RNN_RELU else PCK_CELL_TANH
    layer.update_keeps, layer.reverse, layer.row_step, layer.output_stride = True, reverse, out.dims[1], out.dims[2]
    layer.inputs = pc_op_scratch(op, out.dims[0] * out.dims[1] + 1,
                                 pck_activation_count(layer.cell) * layer.hidden * pc_dtype_size(out.dtype))
    return PC_FAILED if layer.inputs == NULL else 0


cdef int rnn_run(pc_op* op) noexcept nogil:
    cdef const RnnAttrs* attrs = <const RnnAttrs*>op.attrs
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef int directions = 2 if attrs.is_bidirec.i else 1, depth, k
    cdef pck_recurrence layers[2]
    for k in range(pc_op_output_count(op, 1)):
        if pc_op_alloc(op, pc_op_output_at(op, 1, k)):
            return PC_FAILED
    if pc_op_alloc(op, out):
        return PC_FAILED
    if out.dims[1] == 0:
        return 0
    cdef const pck_sequence* sequences = padded_sequences(op)
    if sequences == NULL:
        return PC_FAILED
    if pc_op_input(op, SEQUENCE_LENGTH) != NULL and out.dims[0]:
        memset(out.data, 0, pc_tensor_numel(out) * pc_dtype_size(out.dtype))
    for k in range(directions):
        if start_direction(op, &layers[k], sequences, k):
            return PC_FAILED
        layers[k].outputs = element(out, k * attrs.hidden_size.i)
    # A layer has multiplied all its inputs before it writes, so each can overwrite the one before.
    for depth in range(attrs.num_layers.i):
        for k in range(directions):
            if load_direction(op, &layers[k], depth * directions + k, out.data if depth else pc_op_input(op, 0).data):
                return PC_FAILED
        pck_recur(op.cpu, layers, directions)
        if pc_op_poll(op):
            return PC_FAILED
    return 0


define_op("rnn", inputs="Input PreState+ WeightList+ SequenceLength?", outputs="Out State*", dtypes=FLOATS,
          attrs={"mode": choice("RNN_TANH", "RNN_RELU", "LSTM", "GRU"), "hidden_size": 100, "num_layers": 1,
                 "is_bidirec": False, "dropout_prob": 0.0, "is_test": False},
          harmless="input_size seed",
          kernel=native_kernel(rnn_infer, rnn_run, 0), gradient="rnn_grad")


# lstm and gru. Their Input is already multiplied by its weights. An op's variant is its pck_cell.

cdef enum:
    WEIGHT = 1
    BIAS, H0, C0

cdef struct SequenceAttrs:  # in the order of GRU_ATTRS and LSTM_ATTRS
    pc_attr is_reverse
    pc_attr gate_activation
    pc_attr candidate_activation  # for gru, `activation`
    pc_attr variation  # `use_peepholes` or `origin_mode`
    pc_attr cell_activation  # of lstm only


cdef int sequence_infer(pc_op* op) noexcept nogil:
    cdef const SequenceAttrs* attrs = <const SequenceAttrs*>op.attrs
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef pc_tensor* weights = pc_op_input(op, WEIGHT)
    cdef bint is_lstm = op.variant == PCK_SEQUENCE_LSTM_CELL
    cdef int gates = pck_activation_count(op.variant), k
    cdef const int64_t* offsets
    if weights.rank != 2 or weights.dims[0] == 0 or weights.dims[0] > INT32_MAX:
        return pc_op_invalid(op, "Weight must have the shape [hidden size, %d * hidden size]", gates)
    cdef int64_t hidden = weights.dims[0], batch = -1 if op.building else innermost_sequences(x, &offsets)
    if batch < 0 and not op.building:
        return pc_op_invalid(op, "Input must have a LoD")
    cdef int biases = 7 if is_lstm and attrs.variation.i else gates
    if (check_matrix(op, "Input", x, -1, gates * hidden)
            or check_matrix(op, "Weight", weights, -1, gates * hidden)
            or check_matrix(op, "Bias", pc_op_input(op, BIAS), 1, biases * hidden)):
        return PC_FAILED
    cdef int64_t[2] dims = [x.dims[0], hidden]
    for k in range(1 + is_lstm):
        if check_matrix(op, "an initial state", pc_op_input(op, H0 + k), batch, hidden):
            return PC_FAILED
        pc_tensor_describe(pc_op_output(op, k), x.dtype, 2, dims)
    return 0


cdef int load_lstm(pc_op* op, pck_recurrence* layer) noexcept nogil:
    cdef const SequenceAttrs* attrs = <const SequenceAttrs*>op.attrs
    cdef pc_tensor* weights = pc_op_input(op, WEIGHT)
    layer.cell_activation = attrs.cell_activation.i
    layer.initial_cell = element(pc_op_input(op, C0), 0)
    layer.peepholes = element(pc_op_input(op, BIAS), 4 * layer.hidden) if attrs.variation.i else NULL
    if pc_op_wants(op, 1, 0):
        layer.cells = pc_op_output(op, 1).data
    return ready_factor(op, &layer.weights, MatrixShape(layer.hidden, 4 * layer.hidden, 4 * layer.hidden, 1), weights)


cdef int load_gru(pc_op* op, pck_recurrence* layer) noexcept nogil:
    """Whatever its dims say, Weight holds the gates' matrix and then the candidate's."""
    cdef pc_tensor* weights = pc_op_input(op, WEIGHT)
    cdef int64_t size = layer.hidden
    layer.update_keeps = (<const SequenceAttrs*>op.attrs).variation.i
    return (ready_factor(op, &layer.weights, MatrixShape(size, 2 * size, 2 * size, 1), weights)
            or ready_factor(op, &layer.candidate_weights, MatrixShape(size, size, size, 1), weights, 2 * size * size))


cdef int sequence_run(pc_op* op) noexcept nogil:
    cdef const SequenceAttrs* attrs = <const SequenceAttrs*>op.attrs
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef bint is_lstm = op.variant == PCK_SEQUENCE_LSTM_CELL
    cdef const int64_t* offsets = NULL
    cdef int64_t batch = innermost_sequences(pc_op_input(op, 0), &offsets), k
    cdef pck_recurrence layer
    if pc_op_alloc(op, out) or is_lstm and pc_op_wants(op, 1, 0) and pc_op_alloc(op, pc_op_output(op, 1)):
        return PC_FAILED
    if out.dims[0] == 0:
        return 0
    cdef pck_sequence* sequences = <pck_sequence*>pc_op_scratch(op, batch, sizeof(pck_sequence))
    if sequences == NULL or start_recurrence(op, &layer, op.variant, out.dims[1], sequences, batch):
        return PC_FAILED
    for k in range(batch):
        sequences[k] = pck_sequence(offsets[k], offsets[k + 1] - offsets[k], k)
    pck_sort_longest_first(sequences, batch)
    layer.gate_activation, layer.candidate_activation = attrs.gate_activation.i, attrs.candidate_activation.i
    layer.reverse, layer.row_step = attrs.is_reverse.i, 1
    layer.inputs, layer.outputs, layer.output_stride = pc_op_input(op, 0).data, out.data, out.dims[1]
    layer.input_bias, layer.initial_hidden = element(pc_op_input(op, BIAS), 0), element(pc_op_input(op, H0), 0)
    if (load_lstm(op, &layer) if is_lstm else load_gru(op, &layer)):
        return PC_FAILED
    pck_recur(op.cpu, &layer, 1)
    return 0


define_op("lstm", inputs="Input Weight Bias H0? C0?", outputs="Hidden Cell?", attrs=LSTM_ATTRS, dtypes=FLOATS,
          kernel=native_kernel(sequence_infer, sequence_run, PCK_SEQUENCE_LSTM_CELL), gradient="lstm_grad")
define_op("gru", inputs="Input Weight Bias? H0?", outputs="Hidden", attrs=GRU_ATTRS, dtypes=FLOATS,
          kernel=native_kernel(sequence_infer, sequence_run, PCK_SEQUENCE_GRU_CELL), gradient="gru_grad")
