import numpy as np
import pytest

import paddle_core as pc
from paddle_core.core.errors import AlreadyExistsError, InvalidArgumentError, UnsupportedError

from .support import Pir, assert_is_dense_model, dense_model, dense_pir, params_bytes, program_bytes, write


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def one_op_model(kind):
    pir = Pir()
    return pc.loads(pir.fetch(pir.op(kind, [pir.data("x", [2, 3])], [2, 3])).dumps())


@pytest.mark.parametrize("name", ["m.v2", "m.v2.pdmodel"])
def test_save_writes_the_pair(tmp_path, name):
    pc.loads(program_bytes(), params_bytes()).save(tmp_path / "新 folder" / name)
    assert contents(tmp_path / "新 folder") == {"m.v2.pdmodel": program_bytes(), "m.v2.pdiparams": params_bytes()}
    assert_is_dense_model(pc.load(tmp_path / "新 folder" / "m.v2"))


@pytest.mark.parametrize("name", ["folder/", "."])
def test_what_is_not_a_prefix_is_refused(tmp_path, name):
    with pytest.raises(InvalidArgumentError, match="prefix"):
        dense_model().save(f"{tmp_path}/{name}")


def test_an_op_without_a_legacy_form_is_named_and_nothing_is_written(tmp_path):
    with pytest.raises(UnsupportedError, match=r"pd_op\.from_the_future"):
        one_op_model("1.from_the_future").save(tmp_path / "out" / "m")
    assert not contents(tmp_path)


def test_a_weight_that_no_longer_fits_is_refused(tmp_path):
    model = dense_model()
    model.scope.var("b").get_tensor().set(np.ones(5, "float32"))
    with pytest.raises(InvalidArgumentError, match=r"'b'.*\[5\]"):
        model.save(tmp_path / "m")
    model.scope["b"].get_tensor().clear()
    with pytest.raises(pc.PaddleCoreError, match="no value: 'b'"):
        model.save(tmp_path / "m")
    assert not contents(tmp_path)


def test_a_model_that_has_no_weights_removes_the_old_ones(tmp_path):
    dense_model().save(tmp_path / "m")
    one_op_model("1.relu").save(tmp_path / "m")
    assert list(contents(tmp_path)) == ["m.pdmodel"]


def test_a_program_loaded_alone_is_saved_only_beside_its_own_weights(tmp_path):
    write(tmp_path, {"m.pdmodel": program_bytes(), "m.pdiparams": params_bytes(), "other.pdiparams": params_bytes()})
    model = pc.load(tmp_path / "m", weights=False)
    model.save(tmp_path / "m")
    assert_is_dense_model(pc.load(tmp_path / "m"))
    with pytest.raises(AlreadyExistsError, match=r"other\.pdiparams', which it did not come with"):
        model.save(tmp_path / "other")
    model.program.global_block()._rename_var("b", "z")
    with pytest.raises(AlreadyExistsError, match="no longer fit"):
        model.save(tmp_path / "m")


def test_a_model_that_was_given_the_wrong_scope_is_not_saved_without_weights(tmp_path):
    with pytest.raises(pc.PaddleCoreError, match="no value for 'b', 'w'"):
        pc.Model(dense_model().program).save(tmp_path / "m")
    pc.loads(program_bytes()).rename({"x": "input"}).save(tmp_path / "m")
    assert list(contents(tmp_path)) == ["m.pdmodel"]


def test_a_json_program_is_not_given_another_models_weights(tmp_path):
    write(tmp_path, {"m.json": dense_pir().dumps().replace(b"1.relu", b"1.tanh")})
    with pytest.raises(AlreadyExistsError, match=r"which '.*m\.json' reads"):
        dense_model().save(tmp_path / "m.pdmodel")
    assert list(contents(tmp_path)) == ["m.json"]


def test_converting_in_place_never_spoils_the_json_model(tmp_path):
    model = pc.load(write(tmp_path, {"m.json": dense_pir().dumps(), "m.pdiparams": params_bytes()}))
    model.save(tmp_path / "m")
    model.weights["b"] = np.zeros(4)
    with pytest.raises(AlreadyExistsError, match=r"m\.json"):
        model.save(tmp_path / "m")
    assert_is_dense_model(pc.load(tmp_path / "m.json"))


def saved_op(tmp_path, type, edit):
    model = one_op_model("1.relu")
    op = model.program.desc.block(0).op(1)
    op.set_type(type)
    edit(op)
    model.save(tmp_path / "m")
    assert op.type() == type  # the model itself is left alone
    return pc.load(tmp_path / "m").program.desc.block(0).op(1)


def test_forms_that_paddle_2_refuses_are_updated(tmp_path):
    assert saved_op(tmp_path, "reduce_mean", lambda op: op._set_int32_attr("dim", 1)).attr("dim") == [1]
    successor = saved_op(tmp_path, "flatten", lambda op: None)
    assert (successor.type(), len(successor.output("XShape"))) == ("flatten2", 1)
    constant = saved_op(
        tmp_path, "assign_value", lambda op: (op._set_scalars_attr("values", [1, 2]), op._set_int32_attr("dtype", 3))
    )
    assert (constant.attr("int64_values"), constant.has_attr("values")) == ([1, 2], False)
