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
    "fused.conversions": """
        dequantize fused_transpose quantize requantize transfer_layout
    """,
    "fused.convolutions": """
        conv2d_fusion fused_conv2d fused_conv2d_add_act fused_conv2d_transpose fused_conv3d
    """,
    "fused.elementwise": """
        fused_bias_act fused_elementwise_add fused_elementwise_div fused_elementwise_mul fused_elementwise_sub
        fused_elemwise_activation fused_elemwise_activation_grad fused_elemwise_add_activation
        fused_elemwise_add_activation_grad fused_softplus fusion_transpose_flatten_concat
    """,
    "fused.gradients": """
        fused_embedding_seq_pool_grad fused_softmax_mask_grad fused_softmax_mask_upper_triangle_grad
    """,
    "fused.products": """
        fc fused_gemm_epilogue fused_matmul fusion_repeated_fc_relu fusion_squared_mat_sub gemm_epilogue
    """,
    "fused.sequences": """
        fused_embedding_fc_lstm fused_embedding_seq_pool fusion_gru fusion_lstm fusion_seqconv_eltadd_relu
        fusion_seqexpand_concat_fc fusion_seqpool_concat fusion_seqpool_cvm_concat multi_gru
    """,
    "fused.transformers": """
        fused_attention fused_bias_dropout_residual_layer_norm fused_bias_residual_layernorm fused_dropout_add
        fused_embedding_eltwise_layernorm fused_fc_elementwise_layernorm fused_feedforward fused_softmax_mask
        fused_softmax_mask_upper_triangle multihead_matmul self_dp_attention skip_layernorm
    """,
    "geometric.message_passing": """
        graph_send_recv graph_send_recv_grad graph_send_ue_recv graph_send_ue_recv_grad graph_send_uv
        graph_send_uv_grad segment_pool segment_pool_grad
    """,
    "geometric.neighbours": """
        graph_khop_sampler graph_reindex graph_sample_neighbors weighted_sample_neighbors
    """,
    "linalg.cholesky": """
        cholesky cholesky_grad cholesky_solve cholesky_solve_grad
    """,
    "linalg.determinants": """
        determinant determinant_grad slogdet_v2 slogdet_v2_grad slogdeterminant slogdeterminant_grad
    """,
    "linalg.eigen": """
        eig eig_grad eigh eigh_grad eigvals eigvalsh eigvalsh_grad
    """,
    "linalg.einsum": """
        einsum einsum_grad
    """,
    "linalg.lu": """
        lu lu_grad lu_solve lu_solve_grad lu_unpack lu_unpack_grad
    """,
    "linalg.products": """
        bilinear_tensor_product bilinear_tensor_product_grad cross cross_grad kron kron_grad multi_dot multi_dot_grad
        trace trace_grad
    """,
    "linalg.qr": """
        qr qr_grad
    """,
    "linalg.solvers": """
        inverse inverse_grad matrix_power matrix_power_grad solve solve_grad triangular_solve triangular_solve_grad
    """,
    "linalg.svd": """
        lstsq matrix_rank matrix_rank_atol_rtol svd svd_grad svdvals svdvals_grad
    """,
    "linear.attention": """
        fused.attention
    """,
    "linear.conv": """
        conv2d conv2d_transpose depthwise_conv2d depthwise_conv2d_transpose fused.conv fused.conv_transpose
        fused.joined_conv fused.separable_conv
    """,
    "linear.conv_nd": """
        conv2d_grad conv2d_transpose_grad conv3d conv3d_grad conv3d_transpose conv3d_transpose_grad
        depthwise_conv2d_grad depthwise_conv2d_transpose_grad
    """,
    "linear.excite": """
        fused.excited_conv
    """,
    "linear.image_norms": """
        fused.batch_norm fused.group_norm
    """,
    "linear.matmul": """
        bmm bmm_grad fused.matmul fused.mul fused.permuted_matmul matmul matmul_grad matmul_v2 matmul_v2_grad mul
        mul_grad mv mv_grad
    """,
    "linear.products": """
        addmm addmm_grad baddbmm baddbmm_grad dot dot_grad
    """,
    "math.binary": """
        affine_channel atan2 atan2_grad bitwise_and bitwise_or bitwise_xor copysign copysign_grad elementwise_add
        elementwise_add_grad elementwise_div elementwise_div_grad elementwise_floordiv elementwise_fmax
        elementwise_fmax_grad elementwise_fmin elementwise_fmin_grad elementwise_heaviside elementwise_heaviside_grad
        elementwise_max elementwise_max_grad elementwise_min elementwise_min_grad elementwise_mod elementwise_mod_grad
        elementwise_mul elementwise_mul_grad elementwise_pow elementwise_pow_grad elementwise_sub elementwise_sub_grad
        equal fused_elementwise grad_add grad_add_grad greater_equal greater_than less_equal less_than logical_and
        logical_or logical_xor minus minus_grad not_equal prelu prelu_grad trunc_divide
    """,
    "math.bits": """
        bitwise_left_shift bitwise_right_shift nextafter
    """,
    "math.comparisons": """
        allclose check_numerics equal_all isclose isfinite isinf isnan
    """,
    "math.complex_parts": """
        angle angle_grad as_complex as_real complex complex_grad conj imag imag_grad real real_grad
    """,
    "math.functions": """
        acos acos_grad acosh acosh_grad asin asin_grad asinh asinh_grad atan atan_grad atanh atanh_grad bitwise_not
        ceil ceil_grad cos cos_grad cosh cosh_grad digamma digamma_grad erfinv erfinv_grad expm1 expm1_grad floor
        floor_grad gammaln gammaln_grad isfinite_v2 isinf_v2 isnan_v2 lgamma lgamma_grad log10 log10_grad log1p
        log1p_grad log2 log2_grad logical_not logit logit_grad rint rint_grad round round_grad sign sign_grad sin
        sin_grad sinh sinh_grad tan tan_grad trunc trunc_grad
    """,
    "math.grouped_activations": """
        maxout maxout_grad swiglu swiglu_grad
    """,
    "math.lerp": """
        lerp lerp_grad
    """,
    "math.logsumexp": """
        logsumexp logsumexp_grad
    """,
    "math.norm_gradients": """
        affine_channel_grad batch_norm_grad group_norm_grad instance_norm_grad
    """,
    "math.norm_layers": """
        data_norm data_norm_grad lrn lrn_grad rms_norm spectral_norm spectral_norm_grad
    """,
    "math.normalization": """
        batch_norm fused.add_layer_norm group_norm instance_norm layer_norm layer_norm_grad log_softmax
        log_softmax_grad softmax softmax_grad sync_batch_norm
    """,
    "math.random_activations": """
        gumbel_softmax gumbel_softmax_grad rrelu rrelu_grad
    """,
    "math.reduce_as": """
        reduce_as reduce_as_grad
    """,
    "math.reduction": """
        mean mean_grad reduce_all reduce_amax reduce_amin reduce_any reduce_max reduce_max_grad reduce_mean
        reduce_mean_grad reduce_min reduce_min_grad reduce_prod reduce_sum reduce_sum_grad
    """,
    "math.reduction_gradients": """
        reduce_amax_grad reduce_amin_grad reduce_prod_grad
    """,
    "math.scans": """
        cumprod cumprod_grad logcumsumexp logcumsumexp_grad
    """,
    "math.special": """
        gammaincc gammaincc_grad i0 i0_grad i0e i0e_grad i1 i1_grad i1e i1e_grad polygamma polygamma_grad
    """,
    "math.summation": """
        sum
    """,
    "math.unary": """
        abs abs_grad brelu brelu_grad cast cast_grad celu celu_grad clip clip_grad elu elu_grad erf erf_grad exp
        exp_grad gelu gelu_grad hard_shrink hard_shrink_grad hard_sigmoid hard_sigmoid_grad hard_swish hard_swish_grad
        increment leaky_relu leaky_relu_grad log log_grad logsigmoid logsigmoid_grad mish mish_grad pow pow_grad
        reciprocal reciprocal_grad relu relu6 relu6_grad relu_grad rsqrt rsqrt_grad scale selu selu_grad sigmoid
        sigmoid_grad silu silu_grad soft_relu soft_relu_grad softplus softplus_grad softshrink softshrink_grad
        softsign softsign_grad sqrt sqrt_grad square square_grad stanh stanh_grad swish swish_grad tanh tanh_grad
        tanh_shrink tanh_shrink_grad thresholded_relu thresholded_relu_grad transfer_dtype
    """,
    "math.vector_norms": """
        clip_by_norm clip_by_norm_grad cos_sim cos_sim_grad dist dist_grad frobenius_norm frobenius_norm_grad l1_norm
        l1_norm_grad norm norm_grad p_norm p_norm_grad renorm renorm_grad squared_l2_norm squared_l2_norm_grad
    """,
    "quantization.embeddings": """
        dequantize_log lookup_table_dequant
    """,
    "quantization.grids": """
        fused.grid fused.steps
    """,
    "quantization.int8": """
        fused.weight_only_conv fused.weight_only_lookup fused.weight_only_matmul int8.concat int8.conv int8.dequantize
        int8.elementwise int8.matmul int8.pool int8.quantize
    """,
    "quantization.linear": """
        dequantize_linear quantize_linear quantize_linear_grad
    """,
    "quantization.rounding": """
        fused.quantize
    """,
    "quantization.simulated": """
        dequantize_abs_max fake_channel_wise_dequantize_max_abs fake_channel_wise_quantize_abs_max
        fake_channel_wise_quantize_dequantize_abs_max fake_channel_wise_quantize_dequantize_abs_max_grad
        fake_dequantize_max_abs fake_quantize_abs_max fake_quantize_dequantize_abs_max
        fake_quantize_dequantize_abs_max_grad fake_quantize_dequantize_moving_average_abs_max
        fake_quantize_dequantize_moving_average_abs_max_grad fake_quantize_moving_average_abs_max
        fake_quantize_range_abs_max moving_average_abs_max_scale straight_through_estimator_grad
        stright_throuth_estimator_grad windowed_peak
    """,
    "recommendation.features": """
        batch_fc batch_fc_grad cvm cvm_grad partial_concat partial_concat_grad partial_sum partial_sum_grad
    """,
    "recommendation.ids": """
        hash shard_index tdm_child
    """,
    "recommendation.metrics": """
        positive_negative_pair precision_recall
    """,
    "recommendation.rank_attention": """
        rank_attention rank_attention_grad
    """,
    "sequence.attention_lstm": """
        attention_lstm
    """,
    "sequence.beam_search": """
        beam_search beam_search_decode gather_tree
    """,
    "sequence.convolutions": """
        row_conv row_conv_grad sequence_conv sequence_conv_grad
    """,
    "sequence.crf": """
        crf_decoding linear_chain_crf linear_chain_crf_grad viterbi_decode
    """,
    "sequence.ctc": """
        ctc_align warpctc warpctc_grad
    """,
    "sequence.dynamic_rnn": """
        array_to_lod_tensor lod_rank_table lod_tensor_to_array max_sequence_len merge_lod_tensor
        merge_lod_tensor_infer reorder_lod_tensor_by_rank shrink_rnn_memory split_lod_tensor
    """,
    "sequence.matching": """
        match_matrix_tensor match_matrix_tensor_grad var_conv_2d var_conv_2d_grad
    """,
    "sequence.metrics": """
        chunk_eval edit_distance
    """,
    "sequence.parts": """
        sequence_reshape sequence_scatter sequence_scatter_grad sequence_slice sequence_slice_grad
    """,
    "sequence.position_encoding": """
        add_position_encoding add_position_encoding_grad
    """,
    "sequence.recurrent": """
        gru lstm rnn
    """,
    "sequence.recurrent_gradients": """
        gru_grad lstm_grad
    """,
    "sequence.reduction_gradients": """
        sequence_pool_grad sequence_softmax_grad
    """,
    "sequence.reductions": """
        sequence_pool sequence_softmax
    """,
    "sequence.row_gradients": """
        lod_reset_grad sequence_concat_grad sequence_expand_as_grad sequence_expand_grad sequence_pad_grad
        sequence_reshape_grad sequence_unpad_grad
    """,
    "sequence.rows": """
        lod_reset sequence_concat sequence_expand sequence_expand_as sequence_pad sequence_reverse sequence_unpad
    """,
    "sequence.tokens": """
        sequence_enumerate sequence_erase sequence_mask
    """,
    "sequence.transducer": """
        warprnnt warprnnt_grad
    """,
    "sequence.units": """
        gru_unit gru_unit_grad lstm_unit lstm_unit_grad
    """,
    "signal.fourier": """
        fft_c2c fft_c2c_grad fft_c2r fft_c2r_grad fft_r2c fft_r2c_grad
    """,
    "signal.frames": """
        frame frame_grad overlap_add overlap_add_grad stft stft_grad
    """,
    "tensor.along_axis": """
        argsort_grad cummax_grad cummin_grad index_sample index_sample_grad kthvalue_grad mode_grad multiplex
        multiplex_grad put_along_axis put_along_axis_grad take_along_axis take_along_axis_grad top_k_grad
        top_k_v2_grad
    """,
    "tensor.creation": """
        assign_value empty fill fill_any fill_any_grad fill_any_like fill_constant fill_constant_batch_size_like
        fill_zeros_like fill_zeros_like2 is_empty range shape size
    """,
    "tensor.crop": """
        crop crop_grad crop_tensor crop_tensor_grad pad_constant_like
    """,
    "tensor.diagonals": """
        diag diag_embed diag_v2 diag_v2_grad diagonal diagonal_grad eye fill_diagonal fill_diagonal_grad
        fill_diagonal_tensor fill_diagonal_tensor_grad tril_indices tril_triu tril_triu_grad triu_indices
    """,
    "tensor.distributions": """
        binomial dirichlet dropout_nd dropout_nd_grad exponential gaussian_inplace gaussian_inplace_grad poisson
        poisson_grad sampling_id seed shuffle_batch shuffle_batch_grad standard_gamma uniform_random_inplace
        uniform_random_inplace_grad
    """,
    "tensor.grids": """
        broadcast_tensors broadcast_tensors_grad meshgrid meshgrid_grad
    """,
    "tensor.histograms": """
        bincount histogram
    """,
    "tensor.indexing": """
        gather gather_grad gather_nd gather_nd_grad index_select index_select_grad lookup_table lookup_table_grad
        lookup_table_v2 lookup_table_v2_grad one_hot one_hot_v2
    """,
    "tensor.joining": """
        concat concat_grad split stack stack_grad unbind unstack unstack_grad
    """,
    "tensor.masks": """
        masked_fill masked_select masked_select_grad where_index
    """,
    "tensor.medians": """
        median median_grad nanmedian nanmedian_grad
    """,
    "tensor.ranges": """
        linspace logspace
    """,
    "tensor.repeats": """
        repeat_interleave repeat_interleave_grad roll roll_grad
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
    "tensor.scatter": """
        index_add index_add_grad index_put index_put_grad scatter scatter_grad scatter_nd_add scatter_nd_add_grad
    """,
    "tensor.selection": """
        arg_max arg_min top_k top_k_v2 where where_grad
    """,
    "tensor.slicing": """
        set_value set_value_grad slice slice_grad strided_slice strided_slice_grad
    """,
    "tensor.sorting": """
        argsort kthvalue max_with_index min_with_index mode searchsorted
    """,
    "tensor.tile_pad": """
        expand expand_as expand_as_grad expand_as_v2 expand_as_v2_grad expand_grad expand_v2 expand_v2_grad flip pad
        pad2d pad2d_grad pad3d pad3d_grad pad_grad reverse tile tile_grad
    """,
    "tensor.unique": """
        unique unique_consecutive unique_with_counts
    """,
    "tensor.views": """
        as_strided as_strided_grad tensor_unfold tensor_unfold_grad view_dtype
    """,
    "training.class_losses": """
        bpr_loss bpr_loss_grad cross_entropy cross_entropy2 cross_entropy_grad cross_entropy_grad2 label_smooth
        label_smooth_grad margin_cross_entropy margin_cross_entropy_grad nll_loss nll_loss_grad
    """,
    "training.flow_gradients": """
        read_from_array_grad select_input_grad tensor_array_to_tensor_grad write_to_array_grad zero_gradient
    """,
    "training.loss_scaling": """
        check_finite_and_unscale update_loss_scaling
    """,
    "training.losses": """
        bce_loss bce_loss_grad hinge_loss hinge_loss_grad huber_loss huber_loss_grad identity_loss identity_loss_grad
        kldiv_loss kldiv_loss_grad log_loss log_loss_grad modified_huber_loss modified_huber_loss_grad rank_loss
        rank_loss_grad sigmoid_cross_entropy_with_logits sigmoid_cross_entropy_with_logits_grad
        teacher_student_sigmoid_loss teacher_student_sigmoid_loss_grad
    """,
    "training.merged_optimizers": """
        fused_adam merged_adam merged_momentum sparse_momentum
    """,
    "training.metrics": """
        accuracy auc detection_map
    """,
    "training.optimizers": """
        adadelta adagrad adamax decayed_adagrad dpsgd ftrl lamb lars_momentum proximal_gd rmsprop
    """,
    "training.random": """
        bernoulli dropout dropout_grad gaussian_random gaussian_random_batch_size_like multinomial randint randperm
        truncated_gaussian_random uniform_random uniform_random_batch_size_like
    """,
    "training.rnn_gradient": """
        rnn_grad
    """,
    "training.sampled_losses": """
        class_center_sample hierarchical_sigmoid hierarchical_sigmoid_grad nce nce_grad
    """,
    "training.schedules": """
        average_accumulates pow2_decay_with_linear_warmup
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
        box_clip box_coder box_decoder_and_assign iou_similarity polygon_box_transform yolo_box
    """,
    "vision.deformable_conv": """
        deformable_conv deformable_conv_grad deformable_conv_v1 deformable_conv_v1_grad
    """,
    "vision.feature_maps": """
        correlation correlation_grad fsp fsp_grad
    """,
    "vision.grids": """
        affine_grid affine_grid_grad bilateral_slice bilateral_slice_grad grid_sampler grid_sampler_grad
    """,
    "vision.interleave": """
        fused.interleave
    """,
    "vision.matching": """
        bipartite_match similarity_focus
    """,
    "vision.patches": """
        fold fold_grad im2sequence im2sequence_grad unfold unfold_grad
    """,
    "vision.pooling": """
        fractional_max_pool2d fractional_max_pool3d lp_pool2d lp_pool2d_grad max_pool2d_with_index
        max_pool2d_with_index_grad max_pool3d_with_index max_pool3d_with_index_grad pool2d pool2d_grad pool3d
        pool3d_grad
    """,
    "vision.proposals": """
        collect_fpn_proposals distribute_fpn_proposals generate_proposals generate_proposals_v2
    """,
    "vision.pyramid_pooling": """
        spp spp_grad
    """,
    "vision.region_pooling": """
        deformable_psroi_pooling deformable_psroi_pooling_grad psroi_pool psroi_pool_grad roi_pool_grad
    """,
    "vision.regions": """
        roi_align roi_align_grad roi_pool
    """,
    "vision.resize": """
        bicubic_interp bicubic_interp_grad bicubic_interp_v2 bicubic_interp_v2_grad bilinear_interp
        bilinear_interp_grad bilinear_interp_v2 bilinear_interp_v2_grad fused.resize_add fused.resize_concat
        interp_antialias interp_antialias_grad linear_interp linear_interp_grad linear_interp_v2 linear_interp_v2_grad
        nearest_interp nearest_interp_grad nearest_interp_v2 nearest_interp_v2_grad trilinear_interp
        trilinear_interp_grad trilinear_interp_v2 trilinear_interp_v2_grad
    """,
    "vision.shuffles": """
        channel_shuffle channel_shuffle_grad pixel_shuffle pixel_shuffle_grad pixel_unshuffle pixel_unshuffle_grad
        shuffle_channel shuffle_channel_grad space_to_depth space_to_depth_grad temporal_shift temporal_shift_grad
    """,
    "vision.suppression": """
        locality_aware_nms matrix_nms multiclass_nms multiclass_nms2 multiclass_nms3 nms retinanet_detection_output
    """,
    "vision.unpooling": """
        fractional_max_pool2d_grad fractional_max_pool3d_grad unpool unpool3d unpool3d_grad unpool_grad
    """,
    "vision.yolo_loss": """
        yolov3_loss yolov3_loss_grad
    """,
}
