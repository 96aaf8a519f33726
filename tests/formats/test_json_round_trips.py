"""What is written as JSON gives the same results when it is read back. tests/exports runs it on Paddle itself."""

import pytest

import paddle_core as pc
from paddle_core.core.errors import UnsupportedError
from paddle_core.formats.pir.writing import write_pir
from paddle_core.formats.pir.writing.emitter import REWRITES
from tests.test_real_models import MODELS, Recorded

from .json_models import OpCase, cases_by_op, random_forward_models, recorded_export
from .recorded import recorded_cases
from .support import assert_matches

# Ops of which some or all cases have no form in Paddle 3.3.
REFUSED_OPS = frozenset(
    """
    adagrad as_strided batch_fc bilateral_slice box_clip box_decoder_and_assign bpr_loss check_finite_and_unscale
    check_numerics cross_entropy cross_entropy2 data_norm dequantize_log dropout_nd
    fake_quantize_dequantize_moving_average_abs_max fake_quantize_moving_average_abs_max fake_quantize_range_abs_max fsp
    gaussian_inplace_grad generate_proposals grid_sampler im2sequence iou_similarity linear_chain_crf locality_aware_nms
    lookup_table_dequant lstsq matmul merge_lod_tensor modified_huber_loss moving_average_abs_max_scale nce poisson_grad
    polygon_box_transform positive_negative_pair precision_recall quantize_linear quantize_linear_grad randint
    rank_attention rank_loss reduce_amax retinanet_detection_output rms_norm rnn_grad sampling_id seed select_input_grad
    selected_rows_to_dense sequence_unpad similarity_focus space_to_depth split_lod_tensor spp
    teacher_student_sigmoid_loss tensor_unfold uniform_random uniform_random_inplace_grad unique unique_with_counts
    view_dtype zero_gradient
    """.split()  # noqa: SIM905
)
REFUSED_EXPORTS = frozenset(
    """
    bare_bits bare_views translated_box_clip translated_collect translated_crf translated_gru translated_im2sequence
    translated_lstm translated_sequence_conv translated_sequence_pool
    """.split()  # noqa: SIM905
)
WITH_A_LOD = ("lac_seg_gru_crf", "rumor_lstm")


def read_back(model):
    """It shares the weights, since files are slow."""
    loaded = pc.loads(write_pir(model.program.desc, model.scope))
    assert (loaded.feed_names, loaded.fetch_names) == (model.feed_names, model.fetch_names)
    return pc.Model(loaded.program, model.scope.snapshot())


@pytest.mark.parametrize("op", cases_by_op())
def test_an_op_keeps_its_results(op):
    refusals, keys = [], cases_by_op()[op]
    if op not in REWRITES and op not in REFUSED_OPS:  # its twin only renames what it is given
        keys = keys[:2]
    for case in (OpCase(*key) for key in keys):
        if not case.expected:
            continue
        try:
            model = read_back(case.model())
        except UnsupportedError as error:
            refusals.append(str(error))
        else:
            case.check(model.run(case.feed))
    assert bool(refusals) == (op in REFUSED_OPS), refusals


@pytest.mark.parametrize("case", recorded_cases())
def test_an_export_of_paddle_3_keeps_its_results(case):
    model, feed, expected = recorded_export(case)
    if case in REFUSED_EXPORTS:
        with pytest.raises(UnsupportedError, match="cannot express"):
            read_back(model)
    else:
        assert_matches(read_back(model).run(feed), expected)


def test_loops_branches_arrays_and_state_keep_their_results():
    for _, model, feed in random_forward_models(range(20)):
        written = read_back(model)
        for _ in range(2):
            assert_matches(written.run(feed), model.run(feed))


@pytest.mark.parametrize("name", [name for name in MODELS if name not in WITH_A_LOD])
def test_a_real_model_keeps_its_results(shared, name):
    recorded = Recorded(shared / "models" / name)
    recorded.check(read_back(recorded.model).run(recorded.feed))
