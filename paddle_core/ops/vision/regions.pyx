"""Pooling features from regions of interest."""
from libc.math cimport fabs
from libc.stdint cimport INT32_MAX, int32_t, int64_t

from paddle_core.core.kernel cimport native_kernel
from paddle_core.core.op cimport (
    pc_attr, pc_cpu, pc_op, pc_op_alloc, pc_op_as_layout, pc_op_input, pc_op_invalid, pc_op_output, pc_op_scratch,
    pc_op_wants, pc_tensor_describe, pc_tensor_describe_like,
)
from paddle_core.core.structs cimport PC_CHANNELS_LAST, PC_FAILED, PC_INT32, PC_INT64, pc_tensor, pc_tensor_numel
from paddle_core.ops.vision.spatial cimport alloc_zeros, check_output_gradient

from paddle_core.core.registry import FLOATS, define_op


cdef extern from "paddle_core/kernels/reals.h" nogil:
    double pck_read_real(int dtype, const void* data, int64_t index)


cdef extern from "paddle_core/kernels/vision/regions.h" nogil:
    enum:
        PCK_REGION_MAX_SAMPLES

    ctypedef struct pck_regions:
        int dtype
        int64_t count, channels, height, width, bin_rows, bin_columns
        double scale
        int64_t samples
        int aligned
        const void* input
        const void* corners
        const int64_t* sources
        void* output
        int64_t* positions
        void* scratch

    int64_t pck_align_scratch_bytes(const pck_regions* regions)
    void pck_align_regions(const pc_cpu* cpu, const pck_regions* regions)
    void pck_align_regions_gradient(const pck_regions* regions)
    void pck_pool_regions(const pc_cpu* cpu, const pck_regions* regions)


cdef enum:
    ALIGN, POOL

cdef struct RegionAttrs:
    pc_attr pooled_height
    pc_attr pooled_width
    pc_attr spatial_scale
    pc_attr sampling_ratio
    pc_attr aligned


cdef int describe_bins(pc_op* op, pc_tensor* bins) noexcept nogil:
    cdef const RegionAttrs* attrs = <const RegionAttrs*>op.attrs
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef const pc_tensor* rois = pc_op_input(op, 1)
    cdef const pc_tensor* counts = pc_op_input(op, 2)
    if x.rank != 4 or x.dims[2] == 0 or x.dims[3] == 0:
        return pc_op_invalid(op, "X must have rank 4, and pixels")
    if rois.rank != 2 or rois.dims[1] not in (4, -1) or rois.dtype != x.dtype:
        return pc_op_invalid(op, "ROIs must have the shape [regions, 4] and the dtype of X")
    if counts != NULL and (counts.rank != 1 or counts.dtype not in (PC_INT32, PC_INT64)):
        return pc_op_invalid(op, "RoisNum must be a vector of integers")
    if not (0 < attrs.pooled_height.i <= INT32_MAX and 0 < attrs.pooled_width.i <= INT32_MAX):
        return pc_op_invalid(op, "pooled_height and pooled_width must be positive")
    if not attrs.spatial_scale.f > 0 or attrs.sampling_ratio.i > PCK_REGION_MAX_SAMPLES:
        return pc_op_invalid(op, "spatial_scale must be positive, and sampling_ratio at most %d",
                             <int>PCK_REGION_MAX_SAMPLES)
    cdef int64_t[4] dims = [rois.dims[0], x.dims[1], attrs.pooled_height.i, attrs.pooled_width.i]
    pc_tensor_describe(bins, x.dtype, 4, dims)
    bins.layout = PC_CHANNELS_LAST
    return 0


cdef int regions_infer(pc_op* op) noexcept nogil:
    if describe_bins(op, pc_op_output(op, 0)):
        return PC_FAILED
    if op.variant == POOL:
        pc_tensor_describe_like(pc_op_output(op, 1), pc_op_output(op, 0))
        pc_op_output(op, 1).dtype = PC_INT64
    return 0


cdef int find_sources(pc_op* op, int64_t* sources) noexcept nogil:
    """The image of each region, from RoisNum or else from the LoD."""
    cdef const pc_tensor* rois = pc_op_input(op, 1)
    cdef const pc_tensor* counts = pc_op_input(op, 2)
    cdef const int64_t* offsets = NULL
    cdef int64_t images = 1, image, region, count = rois.dims[0], done = 0
    if counts != NULL:
        images = counts.dims[0]
    elif rois.lod != NULL and rois.lod.levels:
        offsets = rois.lod.offsets + rois.lod.starts[rois.lod.levels - 1]
        images = rois.lod.offsets + rois.lod.starts[rois.lod.levels] - offsets - 1
    if images != pc_op_input(op, 0).dims[0]:
        return pc_op_invalid(op, "RoisNum or the LoD of ROIs must list the regions of each image in X")
    for image in range(images):
        if counts != NULL:
            count = (<int32_t*>counts.data)[image] if counts.dtype == PC_INT32 else (<int64_t*>counts.data)[image]
        elif offsets != NULL:
            count = offsets[image + 1] - offsets[image]
        if not 0 <= count <= rois.dims[0] - done:
            break
        for region in range(done, done + count):
            sources[region] = image
        done += count
    else:
        if done == rois.dims[0]:
            return 0
    return pc_op_invalid(op, "the numbers of regions in the images must add up to the rows of ROIs")


cdef int prepare(pc_op* op, pck_regions* regions, pc_tensor* source, pc_tensor* target) noexcept nogil:
    cdef const RegionAttrs* attrs = <const RegionAttrs*>op.attrs
    cdef const pc_tensor* x = pc_op_input(op, 0)
    cdef const pc_tensor* rois = pc_op_input(op, 1)
    cdef int64_t index
    for index in range(4 * rois.dims[0]):
        if not fabs(pck_read_real(rois.dtype, rois.data, index)) * attrs.spatial_scale.f <= INT32_MAX:
            return pc_op_invalid(op, "region %lld lies far outside any image", <long long>(index // 4))
    cdef int64_t* sources = <int64_t*>pc_op_scratch(op, rois.dims[0], sizeof(int64_t))
    if sources == NULL or find_sources(op, sources) or pc_op_as_layout(op, source, PC_CHANNELS_LAST):
        return PC_FAILED
    regions[0] = pck_regions(
        x.dtype, rois.dims[0], x.dims[1], x.dims[2], x.dims[3], attrs.pooled_height.i, attrs.pooled_width.i,
        <float>attrs.spatial_scale.f, attrs.sampling_ratio.i, attrs.aligned.i, source.data, rois.data, sources,
        target.data, NULL, NULL)
    if op.variant == POOL:
        return 0
    regions.scratch = pc_op_scratch(op, op.cpu.threads, pck_align_scratch_bytes(regions))
    return PC_FAILED if regions.scratch == NULL else 0


cdef int regions_run(pc_op* op) noexcept nogil:
    cdef pc_tensor* out = pc_op_output(op, 0)
    cdef bint wants_positions = op.variant == POOL and pc_op_wants(op, 1, 0)
    cdef pck_regions regions
    if pc_op_alloc(op, out) or (wants_positions and pc_op_alloc(op, pc_op_output(op, 1))):
        return PC_FAILED
    if pc_tensor_numel(out) == 0:
        return 0
    if prepare(op, &regions, pc_op_input(op, 0), out):
        return PC_FAILED
    if op.variant == POOL:
        regions.positions = <int64_t*>pc_op_output(op, 1).data if wants_positions else NULL
        pck_pool_regions(op.cpu, &regions)
    else:
        pck_align_regions(op.cpu, &regions)
    return 0


cdef int align_grad_infer(pc_op* op) noexcept nogil:
    cdef pc_tensor bins
    pc_tensor_describe_like(pc_op_output(op, 0), pc_op_input(op, 0))
    pc_op_output(op, 0).layout = PC_CHANNELS_LAST
    return PC_FAILED if describe_bins(op, &bins) else check_output_gradient(op, pc_op_input(op, 3), &bins)


cdef int align_grad_run(pc_op* op) noexcept nogil:
    cdef pck_regions regions
    if alloc_zeros(op, pc_op_output(op, 0)):
        return PC_FAILED
    if pc_tensor_numel(pc_op_input(op, 3)) == 0:
        return 0
    if prepare(op, &regions, pc_op_input(op, 3), pc_op_output(op, 0)):
        return PC_FAILED
    pck_align_regions_gradient(&regions)
    return 0


_OPTIONS = {
    "attrs": {"pooled_height": 1, "pooled_width": 1, "spatial_scale": 1.0, "sampling_ratio": -1, "aligned": False},
    "dtypes": FLOATS,
    "channels_last": True,
}
define_op("roi_align", inputs="X ROIs RoisNum?", gradient="roi_align_grad",
          kernel=native_kernel(regions_infer, regions_run, ALIGN), **_OPTIONS)
define_op("roi_align_grad", inputs="X ROIs RoisNum? Out@GRAD", outputs="X@GRAD?", no_need_buffer="X",
          kernel=native_kernel(align_grad_infer, align_grad_run, ALIGN), **_OPTIONS)
define_op("roi_pool", inputs="X ROIs RoisNum?", outputs="Out Argmax?", gradient="roi_pool_grad",
          kernel=native_kernel(regions_infer, regions_run, POOL), **_OPTIONS)
