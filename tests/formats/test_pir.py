"""What the translation must get right beyond single ops, on programs written out here."""

import json
import re

import numpy as np
import pytest

import paddle_core as pc
from paddle_core.core.errors import FormatError, LimitError, UnsupportedError

from .support import Pir, X, assert_is_dense_model, dense_pir, params_bytes


def run(pir, **feed):
    return [output.tolist() for output in pc.loads(pir.dumps()).run(feed)]


def ops_of(pir):
    return [op.type for op in pc.loads(pir.dumps()).program.global_block().ops]


def counted_loop(pir, steps, body, initial):
    """A loop whose counter is an outer value that the body changes in place, as Paddle's exports have it."""
    counter, limit = pir.full(0.0), pir.full(float(steps))

    def step(*values):
        results = body(counter, *values)
        pir.op("1.increment_", [counter], [1], value=1.0)
        return [pir.op("1.less_than", [counter, limit], [1], "bool"), *results]

    condition = pir.op("1.less_than", [counter, limit], [1], "bool")
    region = pir.region(step, [pir.value([1], key="#") for _ in initial])
    results = [pir.value([1]) for _ in initial]
    pir.add("1.while", [condition, *initial], results, regions=[region])
    return [result["%"] for result in results]


@pytest.mark.parametrize("version", range(6))
def test_every_version_loads(version):
    assert_is_dense_model(pc.loads(json.dumps(dense_pir().document(version)).encode(), params_bytes()))


def test_a_constant_operand_becomes_an_attribute():
    pir = Pir()
    shape = pir.op("1.full_int_array", [], [2], "int64", value=[3, -1])
    pir.fetch(pir.op("1.reshape", [pir.data("x", [2, 3]), pir.op("1.assign", [shape], [2], "int64")], [3, 2]))
    assert ops_of(pir) == ["feed", "reshape2", "fetch"]
    assert run(pir, x=X) == [X.reshape(3, 2).tolist()]


def test_a_computed_operand_stays_a_tensor():
    pir = Pir()
    pir.fetch(pir.op("1.sum", [pir.data("x", [2, 3]), pir.data("axis", [1], "int64")], [-1], keepdim=False))
    for axis in (0, 1):
        assert run(pir, x=X, axis=np.array([axis])) == [X.sum(axis).tolist()]


def test_a_constant_that_is_changed_in_place_is_not_folded():
    pir = Pir()
    one = pir.full(1.0)
    total = counted_loop(
        pir, 4, lambda counter, t: [pir.op("1.add", [t, pir.op("1.scale", [one, counter], [1])], [1])], [pir.full(0.0)]
    )
    assert run(pir.fetch(*total)) == [[0 + 1 + 2 + 3]]


@pytest.mark.parametrize(("steps", "expected"), [(0, [1, 2, 3]), (1, [2, 3, 1]), (2, [3, 1, 2])])
def test_carried_values_move_at_once(steps, expected):
    pir = Pir()
    initial = [pir.full(value) for value in (1.0, 2.0, 3.0)]
    results = counted_loop(pir, steps, lambda _, a, b, c: [b, c, a], initial)
    assert run(pir.fetch(*results, initial[0])) == [[value] for value in [*expected, 1]]


def test_the_old_id_sees_an_in_place_change_and_earlier_readers_do_not():
    pir = Pir()
    x = pir.data("x", [2, 3])
    before = pir.op("1.assign", [x], [2, 3])
    changed = pir.op("1.relu_", [x], [2, 3])
    pir.op("1.square_", [changed], [2, 3])
    feed = X.copy()
    assert run(pir.fetch(before, x, changed), x=feed) == [X.tolist(), *[(np.maximum(X, 0) ** 2).tolist()] * 2]
    np.testing.assert_array_equal(feed, X)


@pytest.mark.parametrize("taken", [True, False])
def test_a_branch_changes_an_outer_value_only_when_taken(taken):
    pir = Pir()
    outer, result = pir.full(-3.0), pir.value([1])
    condition = pir.data("condition", [], "bool")
    regions = [pir.region(lambda: [pir.op("1.abs_", [outer], [1])]), pir.region(lambda: [pir.full(7.0)])]
    pir.add("1.if", [condition], [result], regions=regions)
    assert run(pir.fetch(result["%"], outer), condition=np.array(taken)) == ([[3], [3]] if taken else [[7], [-3]])


def test_constants_are_exact():
    pir = Pir()
    infinite = pir.full({"#": "0.a_f64", "VD": "-INF"})
    assert run(pir.fetch(infinite, pir.full(float(2**40 + 1), dtype="int64"))) == [[-np.inf], [2**40 + 1]]


def test_outputs_keep_their_names_whatever_they_fetch():
    pir = Pir()
    x = pir.data("relu_0.tmp_0", [2, 3])
    y = pir.op("1.relu", [x], [2, 3])
    model = pc.loads(pir.fetch(x, y, y).dumps())
    assert (model.feed_names, model.fetch_names) == (["relu_0.tmp_0"], ["out0", "out1", "out2"])
    np.testing.assert_array_equal(model.run([X]), [X, X.clip(0), X.clip(0)])


def test_ops_without_a_legacy_form_open_and_are_listed_when_run():
    pir = Pir()
    unknown = pir.op("1.not_yet_invented", [pir.data("x", [2, 3])], [2, 3])
    with pytest.raises(UnsupportedError, match=r"(?s)custom_op\.gap.*pd_op\.not_yet_invented"):
        run(pir.fetch(pir.op("3.gap", [unknown], [2])), x=X)


@pytest.mark.parametrize(
    ("op", "operands", "attrs", "reason"),
    [
        ("1.relu", 1, {"slope": 0.0}, "attribute 'slope' is not supported"),
        ("1.swiglu", 2, {"clamp": 7.0}, "attribute 'clamp' is not supported"),
        ("onednn_op.add", 2, {"scale_out": 2.0}, "attribute 'scale_out' is 2.0; only 1 is supported"),
        ("onednn_op.relu6", 1, {"threshold": 2.0}, "attribute 'threshold' is 2.0; only 6 is supported"),
        ("1.relu", 2, {}, "operand 1 is not supported"),
        ("1.fused_bias_act", 3, {}, "operand 'dequant_scales' is not supported"),
    ],
)
def test_what_a_record_does_not_allow_is_refused_by_name(op, operands, attrs, reason):
    pir = Pir()
    with pytest.raises(UnsupportedError, match=re.escape(reason)):
        run(pir.fetch(pir.op(op, [pir.data("x", [2, 3])] * operands, [2, 3], **attrs)), x=X)


def test_harmless_attributes_change_nothing():
    pir = Pir()
    x = pir.data("x", [2, 3])
    total = pir.op("onednn_op.add", [x, x], [2, 3], scale_out=1.0, mkldnn_data_type="float32", op_role=0)
    assert run(pir.fetch(total), x=X) == [(X * 2).tolist()]


@pytest.mark.parametrize(
    ("known", "unknown"),
    [("0.t_f32", "0.t_f4e2m1"), ("0.t_dtensor", "1.t_ragged"), ("0.a_bool", "0.a_bitset"), ("int32", "int4")],
)
def test_an_unknown_type_or_attribute_kind_is_refused(known, unknown):
    pir = Pir()
    smooth = pir.op("1.gelu", [pir.data("x", [2, 3])], [2, 3], approximate=True)
    text = pir.fetch(pir.op("1.cast", [smooth], [2, 3], "int32", dtype={"#": "1.a_dtype", "D": "int32"})).dumps()
    with pytest.raises(UnsupportedError, match=re.escape(repr(unknown))):
        pc.loads(text.replace(known.encode(), unknown.encode()))


def test_an_integer_that_an_editor_rounded_is_reported():
    pir = Pir()
    with pytest.raises(FormatError, match="9223372036854776000 where a 64-bit integer belongs; an editor"):
        pc.loads(pir.fetch(pir.op("1.full_int_array", [], [1], "int64", value=[9223372036854776000])).dumps())


def test_a_loop_that_changes_its_own_tensor_needs_no_identities():
    pir = Pir()
    changed = counted_loop(pir, 3, lambda _, a: [pir.op("1.exp", [pir.op("1.abs_", [a], [1])], [1])], [pir.full(0.0)])
    assert pc.loads(pir.fetch(*changed).dumps()).program.num_blocks == 2


def test_the_depth_limit_holds(monkeypatch):
    pir = Pir()
    counted_loop(pir, 1, lambda _: counted_loop(pir, 1, lambda _: [], []), [])
    monkeypatch.setattr(pc.limits, "block_depth", 1)
    with pytest.raises(LimitError, match="block_depth"):
        pc.loads(pir.dumps())
    with pytest.raises(LimitError, match="nested too deeply"):
        pc.loads(b'{"a":' * 200_000)


def test_damage_is_described():
    pir = Pir()
    with pytest.raises(FormatError, match=r"'pd_op\.relu' uses value 9"):
        pc.loads(pir.fetch(pir.op("1.relu", [9], [1])).dumps())
    with pytest.raises(FormatError, match="not a Paddle program"):
        pc.loads(b'{"Global": {}}')
