# Part of normalization.pyx: batch, instance and group norm.
#
# All three see their input as [batch, pixels, groups, channels of a group, pixels], where one of
# the two counts of pixels is 1, whatever its layout. Each ends as x * factor + offset.

cdef enum:
    BATCH_NORM
    INSTANCE_NORM
    GROUP_NORM

cdef enum:  # input slots
    SCALE = 1
    BIAS
    MEAN
    VARIANCE

cdef enum:  # batch norm's output slots
    MEAN_OUT = 1
    VARIANCE_OUT
    SAVED_MEAN
    SAVED_VARIANCE
    RESERVE_SPACE


cdef struct BatchNormAttrs:
    pc_attr epsilon
    pc_attr channels_at_end  # `data_layout`
    pc_attr momentum
    pc_attr use_global_stats


cdef struct GroupNormAttrs:
    pc_attr epsilon
    pc_attr channels_at_end  # `data_layout`
    pc_attr groups


cdef struct Norm:
    pc_tensor x  # in five dims
    pc_tensor statistics  # the shape of the mean and of the variance
    pc_tensor terms  # the shape of the factors and of the offsets
    int64_t channels
    double epsilon
    const void* mean
    const void* variance
    const void* scale  # these two may be NULL
    const void* bias


assert_fits_in_notes(sizeof(Norm))


cdef inline double read_real(const void* data, int dtype, int64_t index) noexcept nogil:
    return (<const float*>data)[index] if dtype == PC_FP32 else (<const double*>data)[index]


cdef inline void write_real(void* data, int dtype, int64_t index, double value) noexcept nogil:
    if dtype == PC_FP32:
        (<float*>data)[index] = <float>value
    else:
        (<double*>data)[index] = value


cdef int plan_norm(pc_op* op, bint channels_at_end, int64_t groups) noexcept nogil:
    # Without `groups`, each channel is one.
    cdef Norm* norm = <Norm*>op.notes
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef int64_t dims[5]
    if x.rank < 2:
        return pc_op_invalid(op, "X has rank %d, and so no channels", x.rank)
    cdef int64_t channels = x.dims[x.rank - 1 if channels_at_end else 1]
    cdef int64_t pixels = pc_dims_product(x.dims, 2 - channels_at_end, x.rank - channels_at_end)
    if groups and channels >= 0 and channels % groups:
        return pc_op_invalid(op, "%lld channels do not make %lld groups", <long long>channels, <long long>groups)
    if (check_operand(op, pc_op_input(op, SCALE), "Scale", x.dtype, channels)
            or check_operand(op, pc_op_input(op, BIAS), "Bias", x.dtype, channels)):
        return PC_FAILED
    cdef bint interleaved = channels_at_end or x.layout == PC_CHANNELS_LAST
    dims[0] = x.dims[0]
    dims[1], dims[4] = pixels if interleaved else 1, 1 if interleaved else pixels
    dims[2], dims[3] = groups if groups else channels, channels // groups if groups else 1
    pc_tensor_describe(&norm.x, x.dtype, 5, dims)
    dims[1] = dims[4] = 1
    if op.variant == BATCH_NORM:
        dims[0] = 1
    pc_tensor_describe(&norm.terms, x.dtype, 5, dims)
    pc_tensor_describe(&norm.statistics, x.dtype, 3, dims)
    norm.channels = channels
    norm.epsilon = op.attrs[0].f
    pc_tensor_describe_like(pc_op_output(op, 0), x)
    if channels_at_end:
        pc_op_output(op, 0).layout = PC_ROW_MAJOR
    return 0


cdef int read_inputs(pc_op* op, Norm* norm, int last_slot) noexcept nogil:
    cdef int slot
    for slot in range(SCALE, last_slot + 1):
        if pc_op_input(op, slot) != NULL and pc_op_as_layout(op, pc_op_input(op, slot), PC_ROW_MAJOR):
            return PC_FAILED
    if pc_op_as_layout(op, pc_op_input(op, 0), pc_op_output(op, 0).layout):
        return PC_FAILED
    norm.x.data = pc_op_input(op, 0).data
    norm.scale, norm.bias = data_or_null(pc_op_input(op, SCALE)), data_or_null(pc_op_input(op, BIAS))
    return 0


cdef void fill_terms(void* memory, const void* argument) noexcept nogil:
    # All the factors, then all the offsets.
    cdef const Norm* norm = <const Norm*>argument
    cdef int dtype = norm.x.dtype
    cdef int64_t count = pc_tensor_numel(&norm.terms), index, group, channel
    cdef double factor, bias
    for index in range(count):
        group, channel = index // norm.terms.dims[3], index % norm.channels
        factor = 1 / sqrt(read_real(norm.variance, dtype, group) + norm.epsilon)
        if norm.scale != NULL:
            factor *= read_real(norm.scale, dtype, channel)
        bias = 0 if norm.bias == NULL else read_real(norm.bias, dtype, channel)
        write_real(memory, dtype, index, factor)
        write_real(memory, dtype, count + index, bias - read_real(norm.mean, dtype, group) * factor)


cdef void apply_terms(pc_op* op, const Norm* norm, const void* terms) noexcept nogil:
    cdef pc_tensor out = norm.x, factors = norm.terms, offsets = norm.terms
    out.data = pc_op_output(op, 0).data
    factors.data = <void*>terms
    offsets.data = <char*>terms + pc_tensor_numel(&factors) * pc_dtype_size(out.dtype)
    apply_aligned(op, PCK_FN_multiply_add, &out, &norm.x, &factors, &offsets)


cdef int average(pc_op* op, const Norm* norm, pc_tensor* out, const pc_tensor* x, void* spare) noexcept nogil:
    cdef pc_tensor by_channel = norm.terms
    if op.variant == BATCH_NORM:
        return reduce_into(op, PCK_MEAN, out, x, 0b11011)
    by_channel.data = spare  # pixels first: a group's few channels would not fill a vector
    return reduce_into(op, PCK_MEAN, &by_channel, x, 0b10010) or reduce_into(op, PCK_MEAN, out, &by_channel, 0b01000)


cdef int normalize_by_moments(pc_op* op, Norm* norm) noexcept nogil:
    cdef pc_tensor squares = norm.x, mean = norm.statistics, variance = norm.statistics
    cdef size_t pair_size = 2 * pc_dtype_size(mean.dtype)
    cdef int64_t count = pc_tensor_numel(&mean)
    cdef void* terms = pc_op_scratch(op, pc_tensor_numel(&norm.terms), pair_size)
    mean.data = NULL if terms == NULL else pc_op_scratch(op, count, pair_size)
    if mean.data == NULL or pc_op_alloc(op, pc_op_output(op, 0)) or average(op, norm, &mean, &norm.x, terms):
        return PC_FAILED
    variance.data = <char*>mean.data + count * pair_size // 2
    squares.data = pc_op_output(op, 0).data
    apply_aligned(op, PCK_FN_squared_difference, &squares, &norm.x, &mean, &mean)
    if average(op, norm, &variance, &squares, terms):
        return PC_FAILED
    norm.mean, norm.variance = mean.data, variance.data
    fill_terms(terms, norm)
    apply_terms(op, norm, terms)
    return 0


cdef int save_statistics(pc_op* op, const Norm* norm, int mean_slot) noexcept nogil:
    # In the slot after the mean's, only group norm saves the variance; the others save 1 / deviation.
    cdef void* means
    cdef void* spreads
    cdef int dtype = norm.x.dtype
    cdef int64_t count = pc_tensor_numel(&norm.statistics), index
    cdef double variance
    if alloc_if_wanted(op, mean_slot, &means) or alloc_if_wanted(op, mean_slot + 1, &spreads):
        return PC_FAILED
    if means != NULL and count:
        memcpy(means, norm.mean, count * pc_dtype_size(dtype))
    for index in range(0 if spreads == NULL else count):
        variance = read_real(norm.variance, dtype, index)
        write_real(spreads, dtype, index, variance if op.variant == GROUP_NORM else 1 / sqrt(variance + norm.epsilon))
    return 0


cdef int batch_norm_infer(pc_op* op) noexcept nogil:
    cdef const Norm* norm = <const Norm*>op.notes
    cdef int dtype = pc_op_input(op, 0).dtype, slot
    cdef int64_t nothing = 0
    if plan_norm(op, (<const BatchNormAttrs*>op.attrs).channels_at_end.i, 0):
        return PC_FAILED
    for slot in range(MEAN_OUT, RESERVE_SPACE):
        pc_tensor_describe(pc_op_output(op, slot), dtype, 1, &norm.channels)
    pc_tensor_describe(pc_op_output(op, RESERVE_SPACE), dtype, 1, &nothing)
    return (check_operand(op, pc_op_input(op, MEAN), "Mean", dtype, norm.channels)
            or check_operand(op, pc_op_input(op, VARIANCE), "Variance", dtype, norm.channels))


cdef int normalize_by_running_statistics(pc_op* op, Norm* norm) noexcept nogil:
    cdef const pc_tensor* sources[4]
    cdef uint64_t epsilon_bits = 0
    cdef int slot
    for slot in range(SCALE, VARIANCE + 1):
        sources[slot - SCALE] = pc_op_input(op, slot)
    memcpy(&epsilon_bits, &norm.epsilon, sizeof(double))
    norm.mean, norm.variance = pc_op_input(op, MEAN).data, pc_op_input(op, VARIANCE).data
    cdef size_t size = 2 * norm.channels * pc_dtype_size(norm.x.dtype)
    cdef const void* terms = pc_op_derived(op, sources, 4, epsilon_bits, size, fill_terms, norm)
    if terms == NULL or pc_op_alloc_over(op, pc_op_output(op, 0), pc_op_input(op, 0)):
        return PC_FAILED
    apply_terms(op, norm, terms)
    return 0


cdef int update_running(pc_op* op, int output_slot, int input_slot, const void* batch, double momentum) noexcept nogil:
    cdef const pc_tensor* running = pc_op_input(op, input_slot)
    cdef void* updated
    cdef int64_t index
    cdef double value
    if alloc_if_wanted(op, output_slot, &updated):
        return PC_FAILED
    for index in range(0 if updated == NULL else pc_tensor_numel(running)):
        value = read_real(running.data, running.dtype, index)
        if batch != NULL:
            value = value * momentum + read_real(batch, running.dtype, index) * (1 - momentum)
        write_real(updated, running.dtype, index, value)
    return 0


cdef int batch_norm_run(pc_op* op) noexcept nogil:
    cdef const BatchNormAttrs* attrs = <const BatchNormAttrs*>op.attrs
    cdef Norm* norm = <Norm*>op.notes
    cdef void* reserved
    cdef bint learning = not attrs.use_global_stats.i and pc_tensor_numel(&norm.x) > norm.channels
    if read_inputs(op, norm, VARIANCE):
        return PC_FAILED
    if learning:
        if normalize_by_moments(op, norm):
            return PC_FAILED
    elif attrs.use_global_stats.i:
        if normalize_by_running_statistics(op, norm):
            return PC_FAILED
    else:  # One value a channel has no variance. Paddle passes it through.
        norm.mean, norm.variance = pc_op_input(op, MEAN).data, pc_op_input(op, VARIANCE).data
        if pc_op_share(op, pc_op_output(op, 0), pc_op_input(op, 0), 0):
            return PC_FAILED
    return (update_running(op, MEAN_OUT, MEAN, norm.mean if learning else NULL, attrs.momentum.f)
            or update_running(op, VARIANCE_OUT, VARIANCE, norm.variance if learning else NULL, attrs.momentum.f)
            or save_statistics(op, norm, SAVED_MEAN)
            or alloc_if_wanted(op, RESERVE_SPACE, &reserved))


cdef int group_norm_infer(pc_op* op) noexcept nogil:
    cdef const GroupNormAttrs* attrs = <const GroupNormAttrs*>op.attrs
    cdef const Norm* norm = <const Norm*>op.notes
    cdef bint grouped = op.variant == GROUP_NORM
    cdef int64_t dims[2]
    cdef int slot
    if grouped and attrs.groups.i < 1:
        return pc_op_invalid(op, "groups is %lld, but must be at least 1", <long long>attrs.groups.i)
    if plan_norm(op, attrs.channels_at_end.i, attrs.groups.i) if grouped else plan_norm(op, False, 0):
        return PC_FAILED
    if norm.channels == 0:
        return pc_op_invalid(op, "X has no channels")
    dims[0] = norm.statistics.dims[0] if grouped else pc_tensor_numel(&norm.statistics)
    dims[1] = norm.statistics.dims[2]
    for slot in range(1, 3):
        pc_tensor_describe(pc_op_output(op, slot), norm.x.dtype, 1 + grouped, dims)
    return 0


cdef int group_norm_run(pc_op* op) noexcept nogil:
    cdef Norm* norm = <Norm*>op.notes
    return read_inputs(op, norm, BIAS) or normalize_by_moments(op, norm) or save_statistics(op, norm, 1)


for _type in ("batch_norm", "sync_batch_norm"):
    define_op(_type, kernel=native_kernel(batch_norm_infer, batch_norm_run, BATCH_NORM),
              inputs="X Scale? Bias? Mean Variance",
              outputs="Y MeanOut? VarianceOut? SavedMean? SavedVariance? ReserveSpace?", attrs=BATCH_NORM_ATTRS,
              tensor_attrs={"momentum": ["MomentumTensor"]}, only={"fuse_with_relu": False},
              normalize=settle_batch_norm, unwritten=unwritten_statistics, dtypes=FLOATS, channels_last=True,
              gradient="batch_norm_grad")
define_op("instance_norm", kernel=native_kernel(group_norm_infer, group_norm_run, INSTANCE_NORM),
          inputs="X Scale? Bias?", outputs="Y SavedMean? SavedVariance?", attrs={"epsilon": 1e-5}, dtypes=FLOATS,
          channels_last=True, gradient="instance_norm_grad")
define_op("group_norm", kernel=native_kernel(group_norm_infer, group_norm_run, GROUP_NORM), inputs="X Scale? Bias?",
          outputs="Y Mean? Variance?", attrs=GROUP_NORM_ATTRS, normalize=settle_layout, dtypes=FLOATS,
          channels_last=True, gradient="group_norm_grad")
