"""Surgery on real models."""

import random

import numpy as np
import pytest

import paddle_core as pc
from tests.formats.support import assert_matches
from tests.surgery.support import op_types, output_shapes, random_cut
from tests.test_real_models import MODELS, Recorded


@pytest.mark.parametrize("name", MODELS)
def test_head_then_tail_gives_the_original_outputs(shared, name):
    recorded, rng = Recorded(shared / "models" / name), random.Random(name)
    for _ in range(2):
        cut = random_cut(recorded.model, rng)
        between = recorded.model.extract(outputs=cut).run(recorded.feed, return_numpy=False)
        assert_matches([np.array(tensor) for tensor in between], recorded.model.run(recorded.feed, fetch=cut))
        recorded.check(recorded.model.extract(inputs=cut).run(between))


@pytest.mark.parametrize("name", MODELS)
def test_reshaped_outputs_are_declared_as_they_come_out(shared, name):
    recorded = Recorded(shared / "models" / name)
    reshaped = recorded.model.reshape({name: np.shape(np.array(value)) for name, value in recorded.feed.items()})
    is_static = not {"while", "multiclass_nms", "multiclass_nms3", "sequence_pool"} & set(op_types(reshaped))
    for declared, result in zip(output_shapes(reshaped), recorded.expected, strict=True):
        assert all(
            want == got or (want == -1 and not is_static) for want, got in zip(declared, result.shape, strict=True)
        )


@pytest.mark.parametrize("name", MODELS)
def test_simplified_models_match_paddle(shared, name):
    recorded = Recorded(shared / "models" / name)
    simple = recorded.model.simplify()
    recorded.check(simple.run(recorded.feed))
    assert len(op_types(simple)) <= len(op_types(recorded.model))
    assert set(op_types(simple)) <= {*op_types(recorded.model), "elementwise_add"}


def test_every_real_graph_takes_surgery_without_its_weights(shared):
    for folder in sorted(shared.glob("graphs/*/")):
        model = pc.load(folder)
        assert op_types(model.reshape({})) == op_types(model)
        if model.fetch_names:
            assert model.extract().simplify().fetch_names == model.fetch_names


def test_the_classifier_at_a_fixed_and_a_free_batch_size(shared):
    fixed = pc.load(shared / "models/ocr_v4_cls").reshape({"x": [1, 3, 48, 192]})
    assert output_shapes(fixed) == [[1, 2]]
    assert output_shapes(fixed.reshape({"x": [-1, 3, 48, 192]})) == [[-1, 2]]
    assert "batch_norm" not in op_types(fixed.simplify())


def test_an_exported_loop_does_not_count_as_computing_what_it_only_reads(shared):
    model = pc.load(shared / "models/slanet_ch_randw")
    assert model.extract(outputs="transpose_0.tmp_0").program.num_blocks == 1
    assert "conv2d" not in op_types(model.extract(inputs=["transpose_0.tmp_0", "shape_3.tmp_0"]))
