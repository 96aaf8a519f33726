import json
import pickle

import numpy as np
import pytest

import paddle_core as pc
from paddle_core.core.errors import FormatError, UnsupportedError
from paddle_core.formats import load_state_dict

from .support import WEIGHTS, assert_is_dense_model, program_bytes, safetensors_bytes, write


def test_arrays_are_read(tmp_path):
    grid = np.arange(6).reshape(2, 3)
    arrays = {dtype: grid.astype(dtype) for dtype in ("bool", "int8", "uint8", "int64", "float16", "float64")}
    arrays |= {"权重.empty": np.zeros((0, 3), "float32"), "scalar": np.array(1.5, "float32")}
    found = load_state_dict(write(tmp_path, {"m.safetensors": safetensors_bytes(arrays)}) / "m.safetensors")
    assert sorted(found) == sorted(arrays)
    for name, array in arrays.items():
        np.testing.assert_array_equal(found[name], array, strict=True)


@pytest.mark.parametrize("name", ["m.safetensors", "m.pdparams"])
def test_they_give_a_program_its_weights(tmp_path, name):
    write(tmp_path, {"m.pdmodel": program_bytes(), name: safetensors_bytes(WEIGHTS)})
    for path in (tmp_path, tmp_path / name):
        assert_is_dense_model(pc.load(path))


def test_a_layers_names_are_matched_through_the_notes_of_the_export(tmp_path):
    layer = {"head.weight": WEIGHTS["w"], "head.bias": WEIGHTS["b"]}
    write(tmp_path, {"m.pdmodel": program_bytes(), "tuned.safetensors": safetensors_bytes(layer)})
    with pytest.raises(FormatError, match=r"lacks the weights 'b', 'w', and holds 'head\.weight'.*load_state_dict"):
        pc.load(tmp_path, params=tmp_path / "tuned.safetensors")
    notes = {"w": {"structured_name": "head.weight"}, "b": {"structured_name": "head.bias"}, "pruned": {}}
    renumbered = layer | {"StructuredToParameterName@@": {"head.weight": "b", "head.bias": "w"}}
    write(tmp_path, {"m.pdiparams.info": pickle.dumps(notes, 2), "tuned.pdparams": pickle.dumps(renumbered)})
    for name in ("tuned.safetensors", "tuned.pdparams"):
        assert_is_dense_model(pc.load(tmp_path, params=tmp_path / name))


def with_header(entries, data=bytes(8)):
    header = entries if isinstance(entries, bytes) else json.dumps(entries).encode()
    return len(header).to_bytes(8, "little") + header + data


def entry(shape=(2,), offsets=(0, 8), dtype="F32"):
    return {"dtype": dtype, "shape": shape, "data_offsets": offsets}


@pytest.mark.parametrize(
    ("contents", "error", "message"),
    [
        (with_header({"w": entry()})[:20], FormatError, "ends inside its header"),
        (with_header({"w": entry()}, bytes(7)), FormatError, "cut short in 'w'"),
        (with_header({"w": entry()}, bytes(9)), FormatError, "1 bytes after its last array"),
        (with_header({"w": entry(), "b": entry()}), FormatError, "offsets of 'b'"),
        (with_header({"w": entry([1 << 40], [0, 1 << 42])}), FormatError, "cut short"),
        (with_header({"w": entry([-2, -1])}), FormatError, "impossible shape"),
        (with_header({"w": entry([0, 1 << 70], [0, 0])}, b""), FormatError, "damaged"),
        (with_header({"w": []}), FormatError, "damaged"),
        (with_header(b'{"w":' + b"[" * 100_000), FormatError, "damaged"),
        (with_header({"w": entry([8], dtype="F8_E4M3")}), UnsupportedError, "F8_E4M3"),
    ],
    ids=range(10),
)
def test_damage_is_named(contents, error, message):
    with pytest.raises(error, match=message):
        pc.loads(program_bytes(), contents)
