"""The PIR ops that are one legacy op under other names. `signature` explains the notation."""

_UNARY = """abs angle as_complex as_real bernoulli bitwise_not conj imag is_empty logical_not real relu relu6 sign
square squared_l2_norm swish tanh_shrink l1_norm multi_dot sequence_softmax lod_array_length"""
_BINARY = """bitwise_and bitwise_or bitwise_xor bmm complex dot equal equal_all greater_equal greater_than kron
less_equal less_than logical_and logical_or logical_xor not_equal solve"""
_CONV = "strides paddings padding_algorithm dilations groups data_format"
_CONV_TRANSPOSE = f"Input Filter output_size:ints@ > Output | output_padding {_CONV}"
_POOL = "strides paddings ceil_mode exclusive data_format pooling_type global_pooling adaptive padding_algorithm"
_ROIS = "X ROIs RoisNum"
_POOLED = "pooled_height pooled_width spatial_scale"
_NMS = "score_threshold nms_top_k keep_top_k normalized background_label"
_WINDOWS = "kernel_sizes strides paddings dilations"
_QUANTIZE = "bit_length round_type is_test"

# Entries that start with the legacy type.
_RENAMED = {
    "add_n": "sum X",
    "argmax": "arg_max X axis:long@ | keepdims flatten dtype",
    "argmin": "arg_min X axis:long@ | keepdims flatten dtype",
    "array_length": "lod_array_length X",
    "array_to_tensor": "tensor_array_to_tensor X > Out OutIndex | axis use_stack",
    "assign_array": "assign X",
    "bilinear": "bilinear_tensor_product X Y Weight Bias",
    "copy_to": "assign X",
    "crop": "crop_tensor X shape:ints@ShapeTensor* offsets:ints@OffsetsTensor*",
    "cross_entropy_with_softmax": "softmax_with_cross_entropy Logits Label > Softmax Loss "
    "| soft_label use_softmax numeric_stable_mode ignore_index axis",
    "det": "determinant Input",
    "diag": "diag_v2 X | offset padding_value",
    "embedding": "lookup_table_v2 Ids W | padding_idx:long",
    "expand": "expand_v2 X shape:ints@Shape",
    "flatten": "flatten_contiguous_range X > Out XShape | start_axis stop_axis",
    "fmax": "elementwise_fmax X Y",
    "fmin": "elementwise_fmin X Y",
    "full_batch_size_like": "fill_constant_batch_size_like Input "
    "| shape dtype value:float input_dim_idx output_dim_idx",
    "gaussian": "gaussian_random shape:longs@ShapeTensor | mean std seed dtype",
    "generate_proposals": "generate_proposals_v2 Scores BboxDeltas ImShape Anchors Variances "
    "> RpnRois RpnRoiProbs RpnRoisNum "
    "| pre_nms_topN=pre_nms_top_n post_nms_topN=post_nms_top_n nms_thresh min_size eta pixel_offset",
    "grid_sample": "grid_sampler X Grid > Output | mode padding_mode align_corners",
    "hardshrink": "hard_shrink X | threshold",
    "hardsigmoid": "hard_sigmoid X | slope offset",
    "hardtanh": "brelu X | t_min t_max",
    "heaviside": "elementwise_heaviside X Y",
    "isfinite": "isfinite_v2 X",
    "isinf": "isinf_v2 X",
    "isnan": "isnan_v2 X",
    "legacy_matmul": "matmul X Y | transpose_X=transpose_x transpose_Y=transpose_y alpha",
    "legacy_reshape": "reshape2 X shape:ints@Shape > Out XShape",
    "matmul": "matmul_v2 X Y | trans_x=transpose_x trans_y=transpose_y",
    "matmul_with_flatten": "mul X Y | x_num_col_dims y_num_col_dims",
    "mean_all": "mean X",
    "memcpy": "assign X",
    "memcpy_d2h": "assign X",
    "memcpy_h2d": "assign X",
    "nonzero": "where_index Condition",
    "numel": "size Input",
    "one_hot": "one_hot_v2 X depth:int@depth_tensor",
    "reshape": "reshape2 X shape:ints@Shape > Out XShape",
    "shadow_feed": "assign X",
    "share_data": "assign X",
    "split_with_num": "split X axis:int@AxisTensor | num",
    "squeeze": "squeeze2 X axes:ints@ > Out XShape",
    "topk": "top_k_v2 X k:int@K > Out Indices | axis largest sorted",
    "slogdet": "slogdeterminant Input",
    "trans_layout": "transpose2 X > Out XShape | axis=perm",
    "transpose": "transpose2 X > Out XShape | axis=perm",
    "uniform": "uniform_random shape:longs@ShapeTensor min:float@ max:float@ | dtype seed",
    "unsqueeze": "unsqueeze2 X axes:ints@AxesTensor > Out XShape",
    "view_shape": "reshape2 X > Out XShape | shape=dims",
}

# Entries of ops that kept their name.
_SAME_NAME = f"""
add_position_encoding X | alpha beta
addmm Input X Y | Alpha=alpha Beta=beta
affine_channel X Scale Bias | data_layout
affine_grid Theta output_shape:ints@OutputShape > Output | align_corners
allclose Input Other rtol:text@Rtol atol:text@Atol | equal_nan
anchor_generator Input > Anchors Variances | anchor_sizes aspect_ratios variances stride offset
argsort X > Out Indices | axis descending
atan2 X1 X2
bce_loss X Label
bincount X Weights minlength:int@
bipartite_match DistMat > ColToRowMatchIndices ColToRowMatchDist | match_type dist_threshold
box_clip Input ImInfo > Output
box_coder PriorBox PriorBoxVar TargetBox > OutputBox | code_type box_normalized axis variance:floats
broadcast_tensors X
celu X | alpha
channel_shuffle X | groups data_format
cholesky X | upper
cholesky_solve X Y | upper
clip_by_norm X | max_norm
collect_fpn_proposals MultiLevelRois MultiLevelScores MultiLevelRoIsNum > FpnRois RoisNum | post_nms_topN=post_nms_topn
concat X axis:int@AxisTensor
conv2d Input Filter > Output | {_CONV}
conv2d_transpose {_CONV_TRANSPOSE}
conv3d Input Filter > Output | {_CONV}
conv3d_transpose Input Filter > Output | output_padding output_size {_CONV}
correlation Input1 Input2 > Output | pad_size kernel_size max_displacement stride1 stride2 corr_type_multiply
crf_decoding Emission Transition Label Length > ViterbiPath
cross X Y | dim=axis
ctc_align Input InputLength > Output OutputLength | blank merge_repeated padding_value
cummax x > out indices | axis dtype
cummin x > out indices | axis dtype
cumprod X | dim exclusive!false reverse!false
cumsum X axis:int@ | flatten exclusive reverse
cvm X CVM > Y | use_cvm
depthwise_conv2d Input Filter > Output | {_CONV}
depthwise_conv2d_transpose {_CONV_TRANSPOSE}
dequantize_abs_max X Scale | max_range
diag_embed Input | offset dim1 dim2
diagonal Input | offset axis1 axis2
dist X Y | p
distribute_fpn_proposals FpnRois RoisNum > MultiFpnRois MultiLevelRoIsNum RestoreIndex \
| min_level max_level refer_level refer_scale pixel_offset
dropout X Seed dropout_prob:float@ > Out Mask | dropout_prob=p is_test dropout_implementation=mode seed fix_seed
edit_distance Hyps Refs HypsLength RefsLength > SequenceNum Out | normalized
eigh X > Eigenvalues Eigenvectors | UPLO
einsum Operands > Out InnerCache XShape | equation
elu X | alpha
eye num_rows:long@ num_columns:long@ | dtype
fake_channel_wise_dequantize_max_abs X Scales | quant_bits quant_axis x_num_col_dims
fake_channel_wise_quantize_abs_max X > Out OutScale | quant_axis {_QUANTIZE}
fake_channel_wise_quantize_dequantize_abs_max X > Out OutScale | quant_axis {_QUANTIZE}
fake_dequantize_max_abs X Scale | max_range
fake_quantize_abs_max X > Out OutScale | {_QUANTIZE}
fake_quantize_dequantize_abs_max X > Out OutScale | {_QUANTIZE}
fake_quantize_dequantize_moving_average_abs_max X InScale _ _ > Out OutScale | moving_rate {_QUANTIZE}
fake_quantize_moving_average_abs_max X InScale _ _ > Out OutScale | moving_rate {_QUANTIZE}
fake_quantize_range_abs_max X InScale Iter > Out OutScale OutScales | window_size {_QUANTIZE}
fc Input W Bias | in_num_col_dims activation_type padding_weights
fft_c2c X | axes:longs normalization forward
fft_c2r X | axes:longs normalization forward last_dim_size:long
fft_r2c X | axes:longs normalization forward onesided
fill_diagonal X | value offset wrap
fill_diagonal_tensor X Y | offset:long dim1 dim2
flip X | axis
fold X > Y | output_sizes {_WINDOWS}
frame X | frame_length hop_length axis
gather_tree Ids Parents
gelu X | approximate
group_norm X Scale Bias > Y Mean Variance | epsilon groups data_layout=data_format
gru Input H0 Weight Bias > BatchGate BatchResetHiddenPrev BatchHidden Hidden \
| activation gate_activation is_reverse origin_mode
gru_unit Input HiddenPrev Weight Bias > Gate ResetHiddenPrev Hidden | activation gate_activation origin_mode
gumbel_softmax X | temperature hard axis
huber_loss X Y > Out Residual | delta
im2sequence X Y | kernels strides paddings out_stride
increment X | step=value
index_add X Index AddValue | axis
index_put x indices value > out | accumulate
index_sample X Index
instance_norm X Scale Bias > Y SavedMean SavedVariance | epsilon
inverse Input > Output
isclose Input Other rtol:text@Rtol atol:text@Atol | equal_nan
kldiv_loss X Target > Loss | reduction log_target!false
kthvalue X > Out Indices | k axis keepdim
label_smooth X PriorDist | epsilon
layer_norm X Scale Bias > Y Mean Variance | epsilon begin_norm_axis
leaky_relu X | alpha=negative_slope
lerp X Y Weight
linspace Start Stop Num | dtype
lod_reset X Y | target_lod append
log_loss Predicted Labels > Loss | epsilon
log_softmax X | axis
logcumsumexp X | axis flatten exclusive reverse
logit X | eps
logspace Start Stop Num Base | dtype
logsumexp X | axis keepdim reduce_all
lookup_table W Ids | padding_idx:long
lrn X > Out MidOut | n k alpha beta data_format
lstm Input H0 C0 Weight Bias > Hidden Cell BatchGate BatchCellPreAct \
| use_peepholes is_reverse is_test gate_activation cell_activation candidate_activation
masked_select X Mask > Y
matrix_nms BBoxes Scores > Out Index RoisNum | post_threshold use_gaussian gaussian_sigma {_NMS}
matrix_power X | n
max_pool3d_with_index X > Out Mask | ksize=kernel_size strides paddings global_pooling adaptive ceil_mode!false
maxout X | groups axis
meshgrid X
mish X | threshold=lambda
mode X > Out Indices | axis keepdim
moving_average_abs_max_scale X _ _ > Out OutScale | moving_rate is_test
multiclass_nms3 BBoxes Scores RoisNum > Out Index NmsRoisNum | nms_threshold nms_eta {_NMS}
multinomial X num_samples:int@ | replacement
multiplex X Ids
mv X Vec
nll_loss X Label Weight > Out Total_weight | ignore_index:long reduction
nms Boxes > KeepBoxesIdxs | iou_threshold=threshold
norm X > Out Norm | axis epsilon is_test
overlap_add X | hop_length axis
p_norm X | porder axis epsilon keepdim asvector
pad X pad_value:float@ | paddings pad_value:float
pad3d X paddings:ints@Paddings | mode value=pad_value data_format
pixel_shuffle X | upscale_factor data_format
pixel_unshuffle X | downscale_factor data_format
pool2d X ksize:ints@ | {_POOL}
pool3d X | ksize=kernel_size {_POOL}
pow X | factor=y:float
prelu X Alpha | data_format mode
prior_box Input Image > Boxes Variances | min_sizes:floats max_sizes:floats aspect_ratios:floats variances:floats \
flip clip step_w step_h offset min_max_aspect_ratios_order
psroi_pool {_ROIS} | output_channels {_POOLED}
qr X > Q R | mode
randint shape:longs@ShapeTensor | low high dtype
randperm | n dtype
renorm X | p axis max_norm
repeat_interleave X | Repeats=repeats dim=axis
reverse X axis:ints@
rnn Input PreState WeightList SequenceLength _ > Out DropoutState State Reserve \
| dropout_prob is_bidirec input_size hidden_size num_layers mode seed is_test
roi_align {_ROIS} | sampling_ratio aligned {_POOLED}
roi_pool {_ROIS} > Out Argmax | {_POOLED}
roll X shifts:longs@ShiftsTensor | axis:longs
row_conv X Filter
rrelu X > Out Noise | lower upper is_test
scale X scale:float@ScaleTensor | bias:float bias_after_scale
scatter_nd_add X Index Updates
searchsorted SortedSequence Values | out_int32 right
segment_pool X SegmentIds > Out SummedIds | pooltype
selu X | scale alpha
sequence_conv X PaddingData Filter | contextLength=context_length \
paddingTrainable=padding_trainable contextStart=context_start contextStride=context_stride
sequence_expand X Y | ref_level
sequence_mask X maxlen:int@MaxLenTensor > Y | out_dtype
sequence_pool X > Out MaxIndex | is_test pooltype pad_value
shape Input
shard_index X | index_num nshards shard_id ignore_value
shuffle_channel X | group
sigmoid_cross_entropy_with_logits X Label pos_weight | normalize ignore_index
soft_relu X | threshold
softmax X | axis
softplus X | beta threshold
softshrink X | lambda=threshold
spectral_norm Weight U V | dim power_iters eps
split X sections:ints@SectionsTensorList* axis:int@AxisTensor
stanh X | scale_a scale_b
stft X Window | n_fft hop_length normalized onesided
svd X > U S VH | full_matrices
temporal_shift X | seg_num shift_ratio data_format
tile X repeat_times:ints@RepeatTimes
trace Input | offset axis1 axis2
triangular_solve X Y | upper transpose unitriangular
tril_indices > out | rows cols offset dtype
triu_indices > out | row col offset dtype
unbind X | axis
unfold X > Y | {_WINDOWS}
unique X > Out Indices Index Counts | return_index return_inverse return_counts axis dtype is_sorted
unique_consecutive X > Out Index Counts | return_inverse return_counts axis dtype
unpool3d X Indices | ksize strides paddings output_size data_format
unstack X > Y | axis num
viterbi_decode Input Transition Length > Scores Path | include_bos_eos_tag
where Condition X Y
yolo_box X ImgSize > Boxes Scores \
| anchors class_num conf_thresh downsample_ratio clip_bbox scale_x_y iou_aware iou_aware_factor
"""

ENTRIES = {
    **{name: f"{name} X" for name in _UNARY.split()},
    **{name: f"{name} X Y" for name in _BINARY.split()},
    **{name: f"{name} x > out" for name in ("i0", "i0e", "i1", "i1e")},
    **{entry.split(maxsplit=1)[0]: entry for entry in _SAME_NAME.strip().splitlines()},
    **_RENAMED,
}
