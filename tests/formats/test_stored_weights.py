"""Weights that are stored in another form than their declaration says, and persistables that are no weights."""

import pickle

import numpy as np
import pytest

import paddle_core as pc
from paddle_core import framework as F
from paddle_core.core.errors import FormatError, InvalidArgumentError, UnsupportedError
from paddle_core.core.vartype import VarType

from .support import (
    WEIGHTS,
    assert_is_dense_model,
    built,
    dense_model,
    parameter,
    params_bytes,
    program_bytes,
    record,
    vocabulary_record,
    write,
)

LEVELS = np.int8([[-127, 0, 127], [1, 2, 3]])


def dequantizing_program():
    def layers():
        slots = {"X": parameter("w", LEVELS.astype("float32")), "Scale": F.full([1], 254, "float32")}
        block = F.default_main_program().global_block()
        y = block.create_var(name="y", shape=LEVELS.shape, dtype="float32")
        block.append_op("dequantize_linear", slots | {"ZeroPoint": F.zeros([1])}, {"Y": y}, {"quant_axis": -1})
        return [], [y]

    return built(layers).program.desc.serialize_to_string()


def test_a_quantised_weight_stays_integers_under_its_float_declaration(tmp_path):
    model = pc.loads(dequantizing_program(), record(LEVELS))
    np.testing.assert_allclose(model.run()[0], LEVELS * 2.0, rtol=1e-6)
    model.weights["w"] = (-LEVELS).tolist()
    with pytest.raises(InvalidArgumentError, match=r"'w'.*int8 cannot hold"):
        model.weights["w"] = LEVELS * 0.5
    model.save(tmp_path / "m")
    assert (tmp_path / "m.pdiparams").read_bytes() == record(-LEVELS)


@pytest.mark.parametrize("dtype", ["int8", "int16"])
def test_integers_that_no_op_has_a_scale_for_are_another_models(dtype):
    with pytest.raises(FormatError, match=r"expects FP32.*another model"):
        pc.loads(program_bytes(), params_bytes(WEIGHTS | {"w": WEIGHTS["w"].astype(dtype)}))


def test_only_a_padded_fc_may_have_a_larger_weight():
    model, padded = dense_model(), WEIGHTS | {"w": np.pad(WEIGHTS["w"], (0, 4))}
    with pytest.raises(FormatError, match=r"\[7, 8\]"):
        pc.loads(program_bytes(), params_bytes(padded))
    block = model.program.global_block()
    block.remove_op(1)
    block.insert_op(1, "fc", {"Input": "x", "W": "w"}, {"Out": "matmul_v2_0.tmp_0"})._set_attr("padding_weights", True)
    assert_is_dense_model(pc.loads(model.program.desc.serialize_to_string(), params_bytes(padded)))


def bfloat16_bits(array):
    return (array.view(np.uint32) >> 16).astype(np.uint16)


@pytest.mark.parametrize(
    "params",
    [
        params_bytes({name: array.astype("float16") for name, array in WEIGHTS.items()}),
        b"".join(record(bfloat16_bits(WEIGHTS[name]), dtype=VarType.BF16) for name in "bw"),
        pickle.dumps({"w": WEIGHTS["w"].astype(">f2"), "b": bfloat16_bits(WEIGHTS["b"])}),
    ],
    ids=["float16", "bfloat16", "state dict"],
)
def test_half_precision_weights_of_a_float32_program_are_widened(params):
    model = pc.loads(program_bytes(), params)
    assert model.weights["w"].dtype == np.float32
    assert_is_dense_model(model)


def with_persistable(name, kind):
    model = dense_model()
    model.program.global_block().create_var(name=name, type=kind, persistable=True)
    return model


# Counts of tokens with which the file starts like a Paddle-Lite model, a program and a pickle.
@pytest.mark.parametrize("count", [0, 2, 10, 0x480])
@pytest.mark.parametrize("name", ["a", "vocab"])
def test_a_vocabulary_is_read_and_saved_among_the_weights(tmp_path, name, count):
    vocabulary = {f"字{index}": count - index for index in range(count)}
    records = {key: record(array) for key, array in WEIGHTS.items()} | {name: vocabulary_record(vocabulary)}
    params = b"".join(records[key] for key in sorted(records))
    model = pc.loads(with_persistable(name, VarType.VOCAB).program.desc.serialize_to_string(), params)
    assert (model.scope[name].get_map_tensor(), list(model.weights)) == (vocabulary, ["b", "w"])
    pickle.loads(pickle.dumps(model)).save(tmp_path / "m")
    assert (tmp_path / "m.pdiparams").read_bytes() == params


@pytest.mark.parametrize(
    ("kind", "fill"),
    [
        (VarType.DENSE_TENSOR_ARRAY, lambda variable: variable.get_dense_tensor_array().append(np.ones(1))),
        (VarType.SELECTED_ROWS, lambda variable: variable.get_selected_rows().get_tensor().set(np.ones(1))),
        (VarType.STRINGS, lambda variable: variable.set_string_list(["kept"])),
    ],
)
def test_state_that_the_file_cannot_hold_is_not_dropped(tmp_path, kind, fill):
    model = with_persistable("state", kind)
    fill(model.scope.var("state"))
    with pytest.raises(UnsupportedError, match=f"cannot hold the {kind.name} 'state'"):
        model.save(tmp_path / "m")
    assert not list(tmp_path.iterdir())


def test_a_checkpoint_resumes_with_its_optimisers_state(tmp_path):
    def layers():
        loss = F.mean((x := F.data("x", [1])) * parameter("w", np.float32([1])))
        F.Momentum(0.5, 0.5).minimize(loss)
        return [x], [loss]

    model = built(layers)
    model.run([[1.0]])
    state = dict(model.weights)
    files = {"m.pdmodel": model.program.desc.serialize_to_string(), "m.pdparams": pickle.dumps({"w": state.pop("w")})}
    alone = pc.load(write(tmp_path, files))
    assert (alone.weights.missing(), alone.extract().run([[1.0]])) == (list(state), [0.5])
    with pytest.raises(pc.PaddleCoreError, match=r"velocity|learning_rate"):
        alone.run([[1.0]])
    write(tmp_path, {"m.pdopt": pickle.dumps(state)})
    for path in ("m", "m.pdparams", "m.pdopt"):
        resumed = pc.load(tmp_path / path)
        assert [resumed.run([[1.0]])[0].item() for _ in range(2)] == [0.5, -0.25]
