"""The ops that each module defines. `python tools/make_op_index.py` writes this file."""

OPS_BY_MODULE = {
    "control.arrays": """
        lod_array_length read_from_array write_to_array
    """,
    "control.assertion": """
        assert
    """,
    "control.blocks": """
        conditional_block conditional_block_grad conditional_block_infer feed fetch while while_grad
    """,
    "control.gradients": """
        accumulate_gradient gradient_or_zeros
    """,
    "control.layout": """
        to_channels_last
    """,
    "control.printing": """
        print
    """,
    "control.selection": """
        select_input select_output
    """,
    "control.stacking": """
        tensor_array_to_tensor
    """,
    "linear.conv": """
        conv2d conv2d_transpose depthwise_conv2d depthwise_conv2d_transpose fused.conv fused.conv_transpose
        fused.separable_conv
    """,
    "linear.conv_nd": """
        conv2d_grad conv2d_transpose_grad conv3d conv3d_grad conv3d_transpose conv3d_transpose_grad
        depthwise_conv2d_grad depthwise_conv2d_transpose_grad
    """,
    "linear.excite": """
        fused.excited_conv
    """,
    "linear.matmul": """
        bmm bmm_grad fused.matmul fused.mul fused.permuted_matmul matmul matmul_grad matmul_v2 matmul_v2_grad mul
        mul_grad mv mv_grad
    """,
    "linear.products": """
        addmm addmm_grad dot dot_grad fc
    """,
    "math.binary": """
        affine_channel atan2 atan2_grad bitwise_and bitwise_or bitwise_xor copysign elementwise_add
        elementwise_add_grad elementwise_div elementwise_div_grad elementwise_floordiv elementwise_fmax
        elementwise_fmax_grad elementwise_fmin elementwise_fmin_grad elementwise_heaviside elementwise_heaviside_grad
        elementwise_max elementwise_max_grad elementwise_min elementwise_min_grad elementwise_mod elementwise_mod_grad
        elementwise_mul elementwise_mul_grad elementwise_pow elementwise_pow_grad elementwise_sub elementwise_sub_grad
        equal fused_elementwise grad_add grad_add_grad greater_equal greater_than less_equal less_than logical_and
        logical_or logical_xor minus minus_grad not_equal prelu prelu_grad trunc_divide
    """,
    "math.einsum": """
        einsum einsum_grad
    """,
    "math.layer_extras": """
        data_norm lrn lrn_grad maxout maxout_grad rrelu spectral_norm swiglu
    """,
    "math.linear_algebra": """
        bilinear_tensor_product cholesky cross determinant inverse kron matrix_power multi_dot slogdeterminant solve
        trace triangular_solve
    """,
    "math.norm_gradients": """
        affine_channel_grad batch_norm_grad group_norm_grad instance_norm_grad
    """,
    "math.normalization": """
        batch_norm group_norm instance_norm layer_norm layer_norm_grad log_softmax log_softmax_grad softmax
        softmax_grad sync_batch_norm
    """,
    "math.reduction": """
        mean mean_grad reduce_all reduce_amax reduce_amin reduce_any reduce_max reduce_max_grad reduce_mean
        reduce_mean_grad reduce_min reduce_min_grad reduce_prod reduce_sum reduce_sum_grad
    """,
    "math.summation": """
        sum
    """,
    "math.tensor_extras": """
        allclose bitwise_left_shift bitwise_right_shift cumprod equal_all i0 isclose isfinite isinf isnan lerp
        lerp_grad logcumsumexp nextafter
    """,
    "math.unary": """
        abs abs_grad acos acos_grad acosh acosh_grad asin asin_grad asinh asinh_grad atan atan_grad atanh atanh_grad
        bitwise_not brelu brelu_grad cast cast_grad ceil ceil_grad celu celu_grad clip clip_grad cos cos_grad cosh
        cosh_grad digamma elu elu_grad erf erf_grad erfinv erfinv_grad exp exp_grad expm1 expm1_grad floor floor_grad
        gammaln gammaln_grad gelu gelu_grad hard_shrink hard_shrink_grad hard_sigmoid hard_sigmoid_grad hard_swish
        hard_swish_grad increment isfinite_v2 isinf_v2 isnan_v2 leaky_relu leaky_relu_grad lgamma lgamma_grad log
        log10 log10_grad log1p log1p_grad log2 log2_grad log_grad logical_not logit logit_grad logsigmoid
        logsigmoid_grad mish mish_grad pow pow_grad reciprocal reciprocal_grad relu relu6 relu6_grad relu_grad rint
        rint_grad round round_grad rsqrt rsqrt_grad scale selu selu_grad sigmoid sigmoid_grad sign sign_grad silu
        silu_grad sin sin_grad sinh sinh_grad soft_relu soft_relu_grad softplus softplus_grad softshrink
        softshrink_grad softsign softsign_grad sqrt sqrt_grad square square_grad stanh stanh_grad swish swish_grad tan
        tan_grad tanh tanh_grad tanh_shrink tanh_shrink_grad thresholded_relu thresholded_relu_grad trunc trunc_grad
    """,
    "math.vector_norms": """
        clip_by_norm cos_sim cos_sim_grad dist dist_grad frobenius_norm frobenius_norm_grad l1_norm l1_norm_grad
        logsumexp logsumexp_grad norm norm_grad p_norm p_norm_grad reduce_amax_grad reduce_amin_grad reduce_prod_grad
        renorm squared_l2_norm squared_l2_norm_grad
    """,
    "sequence.arithmetic": """
        gru_unit lstm_unit row_conv sequence_conv sequence_pool_grad sequence_scatter
    """,
    "sequence.decoding": """
        crf_decoding ctc_align gather_tree linear_chain_crf viterbi_decode
    """,
    "sequence.metrics": """
        auc chunk_eval cvm edit_distance
    """,
    "sequence.recurrent": """
        gru lstm rnn
    """,
    "sequence.reductions": """
        sequence_pool sequence_softmax
    """,
    "sequence.restructuring": """
        sequence_enumerate sequence_erase sequence_mask sequence_reshape sequence_slice
    """,
    "sequence.rows": """
        lod_reset sequence_concat sequence_expand sequence_expand_as sequence_pad sequence_reverse sequence_unpad
    """,
    "tensor.along_axis": """
        argsort_grad index_sample index_sample_grad kthvalue_grad masked_select masked_select_grad mode_grad multiplex
        put_along_axis put_along_axis_grad take_along_axis take_along_axis_grad top_k_grad top_k_v2_grad
    """,
    "tensor.arranging": """
        broadcast_tensors broadcast_tensors_grad crop crop_tensor linspace logspace meshgrid meshgrid_grad
        pad_constant_like repeat_interleave repeat_interleave_grad roll roll_grad tensor_unfold
    """,
    "tensor.choosing": """
        arg_max arg_min top_k top_k_v2 where where_grad
    """,
    "tensor.creation": """
        assign_value empty fill fill_any fill_any_like fill_constant fill_constant_batch_size_like fill_zeros_like
        fill_zeros_like2 is_empty range shape size
    """,
    "tensor.expanding": """
        expand expand_as expand_as_grad expand_as_v2 expand_as_v2_grad expand_grad expand_v2 expand_v2_grad flip pad
        pad2d pad2d_grad pad3d pad3d_grad pad_grad reverse tile tile_grad
    """,
    "tensor.indexing": """
        gather gather_grad gather_nd gather_nd_grad index_select index_select_grad lookup_table lookup_table_grad
        lookup_table_v2 lookup_table_v2_grad one_hot one_hot_v2
    """,
    "tensor.joining": """
        concat concat_grad split stack stack_grad unbind unstack unstack_grad
    """,
    "tensor.matrices": """
        diag diag_embed diag_v2 diag_v2_grad diagonal diagonal_grad eye fill_diagonal fill_diagonal_tensor
        tril_indices tril_triu tril_triu_grad triu_indices
    """,
    "tensor.reshaping": """
        assign flatten flatten2 flatten2_grad flatten_contiguous_range flatten_contiguous_range_grad flatten_grad
        fused.shuffle memcpy memcpy_d2h memcpy_h2d reshape reshape2 reshape2_grad reshape_grad share_data squeeze
        squeeze2 squeeze2_grad squeeze_grad transpose transpose2 transpose2_grad transpose_grad unsqueeze unsqueeze2
        unsqueeze2_grad unsqueeze_grad
    """,
    "tensor.scans": """
        cummax cummin cumsum cumsum_grad
    """,
    "tensor.scattering": """
        index_add index_add_grad index_put index_put_grad scatter scatter_grad scatter_nd_add scatter_nd_add_grad
    """,
    "tensor.searching": """
        argsort bincount histogram kthvalue mode searchsorted shard_index unique unique_consecutive unique_with_counts
        where_index
    """,
    "tensor.slicing": """
        set_value set_value_grad slice slice_grad strided_slice strided_slice_grad
    """,
    "training.flow_gradients": """
        read_from_array_grad select_input_grad tensor_array_to_tensor_grad write_to_array_grad zero_gradient
    """,
    "training.losses": """
        accuracy bce_loss bce_loss_grad cross_entropy cross_entropy2 cross_entropy_grad cross_entropy_grad2 huber_loss
        huber_loss_grad kldiv_loss kldiv_loss_grad label_smooth label_smooth_grad log_loss log_loss_grad nll_loss
        nll_loss_grad sigmoid_cross_entropy_with_logits sigmoid_cross_entropy_with_logits_grad
    """,
    "training.random": """
        bernoulli dropout dropout_grad gaussian_random gaussian_random_batch_size_like multinomial randint randperm
        truncated_gaussian_random uniform_random uniform_random_batch_size_like
    """,
    "training.rnn_gradient": """
        rnn_grad
    """,
    "training.softmax_loss": """
        softmax_with_cross_entropy softmax_with_cross_entropy_grad
    """,
    "training.updates": """
        adam adamw get_tensor_from_selected_rows merge_selected_rows momentum selected_rows_to_dense sgd
    """,
    "vision.anchors": """
        anchor_generator density_prior_box prior_box
    """,
    "vision.boxes": """
        box_clip box_coder iou_similarity yolo_box
    """,
    "vision.patches": """
        fold im2sequence unfold unpool unpool3d
    """,
    "vision.pooling": """
        lp_pool2d max_pool2d_with_index max_pool2d_with_index_grad max_pool3d_with_index max_pool3d_with_index_grad
        pool2d pool2d_grad pool3d pool3d_grad
    """,
    "vision.proposals": """
        collect_fpn_proposals distribute_fpn_proposals generate_proposals generate_proposals_v2
    """,
    "vision.quantization": """
        dequantize_abs_max dequantize_linear fake_channel_wise_dequantize_max_abs fake_channel_wise_quantize_abs_max
        fake_channel_wise_quantize_dequantize_abs_max fake_dequantize_max_abs fake_quantize_abs_max
        fake_quantize_dequantize_abs_max fake_quantize_dequantize_moving_average_abs_max
        fake_quantize_moving_average_abs_max fake_quantize_range_abs_max moving_average_abs_max_scale quantize_linear
    """,
    "vision.regions": """
        roi_align roi_pool
    """,
    "vision.resize": """
        bicubic_interp bicubic_interp_grad bicubic_interp_v2 bicubic_interp_v2_grad bilinear_interp
        bilinear_interp_grad bilinear_interp_v2 bilinear_interp_v2_grad fused.resize_add fused.resize_concat
        linear_interp linear_interp_grad linear_interp_v2 linear_interp_v2_grad nearest_interp nearest_interp_grad
        nearest_interp_v2 nearest_interp_v2_grad trilinear_interp trilinear_interp_grad trilinear_interp_v2
        trilinear_interp_v2_grad
    """,
    "vision.rounding": """
        fused.quantize
    """,
    "vision.sampling": """
        affine_grid deformable_conv deformable_conv_v1 grid_sampler psroi_pool
    """,
    "vision.shuffles": """
        channel_shuffle channel_shuffle_grad pixel_shuffle pixel_shuffle_grad pixel_unshuffle pixel_unshuffle_grad
        shuffle_channel shuffle_channel_grad space_to_depth temporal_shift temporal_shift_grad
    """,
    "vision.suppression": """
        matrix_nms multiclass_nms multiclass_nms2 multiclass_nms3 nms
    """,
}
