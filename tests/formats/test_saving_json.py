"""The files that `save` writes in the format "json", and what it refuses."""

import json

import numpy as np
import pytest

import paddle_core as pc
from paddle_core import framework as F
from paddle_core.core.errors import AlreadyExistsError, InvalidArgumentError, PreconditionError, UnsupportedError
from paddle_core.surgery.parts import set_interface

from .support import assert_is_dense_model, dense_pir, params_bytes, program_bytes, write
from .test_saving import contents


def legacy_model():
    return pc.loads(program_bytes(), params_bytes())


def built(build, feeds=("x",), **declaration):
    program = pc.Program()
    with F.program_guard(program, pc.Program()), F.unique_name.guard():
        outputs = build(*(F.data(name, [2], **declaration) for name in feeds))
    set_interface(program, feeds, [output.name for output in outputs])
    return pc.Model(program)


def append(op_type, x):
    out = x.block.create_var(F.unique_name.generate(op_type), [2], "float32")
    x.block.append_op("relu", {"X": x}, {"Out": out}).desc.set_type(op_type)
    return out


def ops_in(path):
    return json.loads(path.read_bytes())["program"]["regions"][0]["blocks"][0]["ops"]


@pytest.mark.parametrize(("name", "format"), [("m.json", None), ("m", "json"), ("m.pdiparams", "json")])
def test_the_suffix_or_the_option_picks_json(tmp_path, name, format):
    legacy_model().save(tmp_path / name, format=format)
    assert sorted(contents(tmp_path)) == ["m.json", "m.pdiparams"]
    assert contents(tmp_path)["m.pdiparams"] == params_bytes()
    loaded = pc.load(tmp_path / "m")
    assert loaded.origin[:2] == ("pir-json", "PIR 4")
    assert_is_dense_model(loaded)


def test_a_suffix_that_contradicts_the_option_is_refused(tmp_path):
    with pytest.raises(InvalidArgumentError, match=r"ends in \.json"):
        legacy_model().save(tmp_path / "m.json", format="pdmodel")


@pytest.mark.parametrize("formats", [("pdmodel", "json"), ("json", "pdmodel")])
def test_one_model_may_lie_in_both_formats(tmp_path, formats):
    for format in formats * 2:
        legacy_model().save(tmp_path / "m", format=format)
    assert sorted(contents(tmp_path)) == ["m.json", "m.pdiparams", "m.pdmodel"]
    for path in (tmp_path, tmp_path / "m", tmp_path / "m.json", tmp_path / "m.pdmodel"):
        assert_is_dense_model(pc.load(path))


def test_an_older_pdmodel_is_neither_spoilt_nor_loaded_instead(tmp_path):
    legacy_model().save(tmp_path / "m")
    before = contents(tmp_path)
    retrained = legacy_model()
    retrained.weights["b"] = np.zeros(4)
    for path in ("m", "m.json"):
        with pytest.raises(AlreadyExistsError, match=r"which '.*m\.pdmodel' reads"):
            retrained.save(tmp_path / path, format="json")
    other = pc.loads(dense_pir().dumps().replace(b"1.relu", b"1.tanh"), params_bytes())
    with pytest.raises(AlreadyExistsError, match=r"also stands for the model in '.*m\.pdmodel'"):
        other.save(tmp_path / "m", format="json")
    assert contents(tmp_path) == before

    other.save(tmp_path / "m.json")
    feed = [np.ones((1, 3), "float32")]
    np.testing.assert_array_equal(pc.load(tmp_path / "m.json").run(feed), other.run(feed))
    with pytest.raises(InvalidArgumentError, match="any of 2 models"):
        pc.load(tmp_path / "m")


def test_a_prefix_does_not_replace_settings(tmp_path):
    write(tmp_path, {"m.json": b'{"threshold": 0.5}'})
    with pytest.raises(AlreadyExistsError, match="is not a Paddle program"):
        legacy_model().save(tmp_path / "m", format="json")
    assert contents(tmp_path) == {"m.json": b'{"threshold": 0.5}'}


def test_inputs_and_outputs_keep_their_names_and_order(tmp_path):
    def build(b, a, unused):
        total = F.assign(a + b)
        return total, F.assign(a), F.assign(total), F.assign(b), total

    model = built(build, ("名前", "a", "unused"))
    model.save(tmp_path / "m.json", training=True)
    loaded, feed = pc.load(tmp_path / "m"), np.arange(6, dtype="float32").reshape(3, 2)
    assert (loaded.feed_names, loaded.fetch_names) == (model.feed_names, model.fetch_names)
    np.testing.assert_array_equal(loaded.run(list(feed)), model.run(list(feed)))


@pytest.mark.parametrize("is_checked", [True, False])
def test_an_input_is_checked_as_before(tmp_path, is_checked):
    model = built(lambda x: [F.tanh(x)])
    model.program.global_block().var("x").desc.set_need_check_feed(is_checked)
    model.save(tmp_path / "m.json")
    assert pc.load(tmp_path / "m").program.global_block().var("x").desc.need_check_feed() == is_checked


def test_numbers_that_json_lacks_are_spelt_as_paddle_reads_them(tmp_path):
    built(lambda x: [F.full([1], value) for value in (np.nan, np.inf, -np.inf)]).save(tmp_path / "m.json")
    attrs = [attr["AT"] for op in ops_in(tmp_path / "m.json") for attr in op["A"] if attr["N"] == "value"]
    assert [attr["VD"] for attr in attrs] == ["NAN", "INF", "-INF"]
    np.testing.assert_array_equal(pc.load(tmp_path / "m").run([np.ones(2)]), [[np.nan], [np.inf], [-np.inf]])


def test_one_error_lists_all_that_is_refused(tmp_path):
    def build(x):
        return [append("from_the_future", append("from_the_future", x)), append("sequence_softmax", x)]

    with pytest.raises(UnsupportedError) as refusal:
        built(build, lod_level=1).save(tmp_path / "out" / "m.json", training=True)
    assert str(refusal.value).partition("of the model: ")[2].split("; ") == [
        "input 'x' has a LoD",
        "op 'from_the_future' (2 times): it is not supported",
        "op 'sequence_softmax': it works on a LoD",
    ]
    assert not contents(tmp_path)


def test_an_input_that_is_an_output_is_refused(tmp_path):
    with pytest.raises(UnsupportedError, match="output 'x' is an input too"):
        built(lambda x: [F.tanh(x), x]).save(tmp_path / "m.json")
    assert not contents(tmp_path)


def test_a_model_without_outputs_is_refused(tmp_path):
    with pytest.raises(PreconditionError, match="without outputs"):
        pc.Model(pc.Program()).save(tmp_path / "m.json", training=True)


def test_equal_outputs_differ_in_form_so_that_paddle_keeps_both(tmp_path):
    built(lambda x, y: [x + y, y + x], ("x", "y")).save(tmp_path / "m.json")
    assert [op["#"] for op in ops_in(tmp_path / "m.json")][2:] == ["1.add", "1.add", "1.fetch", "1.assign", "1.fetch"]
