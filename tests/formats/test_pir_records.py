"""The PIR mappings agree with the op table, and can be read backwards."""

from collections import defaultdict

import pytest

from paddle_core.core.registry import find_op
from paddle_core.formats.pir.mappings import all_mappings
from paddle_core.formats.pir.records import Mutable, Twin
from paddle_core.graph.attributes import undeclared

TWINS = {name: record for name, record in all_mappings().items() if isinstance(record, Twin)}
# Paddle needs these outputs to be named, and nothing here computes them.
FOR_PADDLES_GRADIENTS = {
    "BatchCellPreAct",
    "BatchGate",
    "BatchHidden",
    "BatchResetHiddenPrev",
    "DropoutState",
    "Reserve",
    "W_Out",
}
KINDS_OF_STORED = {
    "bool": {"bool"},
    "int32": {"int", "number"},
    "int64": {"int", "number"},
    "real": {"float", "number"},
    "str": {"string", "choice"},
    "text": {"string"},
    "int32s": {"ints", "numbers"},
    "int64s": {"ints", "numbers"},
    "float32s": {"floats", "numbers"},
    "reals": {"floats", "numbers"},
    "strs": {"strings"},
    "scalars": {"numbers"},
}


def legacy_attrs(twin):
    """The stored type of each legacy attribute that the twin sets."""
    plain = {item.legacy_name or name: item.stored for name, item in twin.attrs.items() if item.use == "mapped"}
    return plain | {item.legacy_name: item.stored for item in twin.operands if isinstance(item, Mutable)}


def faults(twin):
    definition = find_op(twin.legacy)
    if definition is None:
        yield "there is no such legacy op"
        return
    inputs = {slot.name for slot in definition.inputs}.union(
        definition.ignored_inputs, *definition.tensor_attrs.values()
    )
    for operand in twin.operands:
        slot = operand.slot or operand.list_slot if isinstance(operand, Mutable) else operand
        if slot and isinstance(slot, str) and slot not in inputs:
            yield f"no input {slot}"
    for slot in set(twin.results) - {slot.name for slot in definition.outputs} - FOR_PADDLES_GRADIENTS:
        yield f"no output {slot}"
    attrs = legacy_attrs(twin)
    for name in undeclared(definition, [*attrs, *twin.implied]):
        yield f"no attribute {name}"
    for name in attrs.keys() & definition.attrs.keys():
        if definition.attrs[name].kind not in {"any", *KINDS_OF_STORED[attrs[name]]}:
            yield f"{name} is {definition.attrs[name].kind}, not {attrs[name]}"
    if twin.adapter is None:  # which may supply more
        for slot in {slot.name for slot in definition.inputs if not slot.optional} - set(twin.operands):
            yield f"input {slot} is not filled"
        required = {name for name, item in definition.attrs.items() if item.default is None and item.kind != "any"}
        for name in required - {*attrs, *twin.implied}:
            yield f"attribute {name} is not set"


def test_each_twin_fits_its_legacy_op():
    assert {name: found for name, twin in TWINS.items() if (found := list(faults(twin)))} == {}


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"legacy": "matmul_v9"}, "there is no such legacy op"),
        ({"operands": ("X", "Z")}, "no input Z"),
        ({"operands": ("X",)}, "input Y is not filled"),
        ({"results": ("Y",)}, "no output Y"),
        ({"implied": {"transpose": True}}, "no attribute transpose"),
    ],
)
def test_a_twin_that_does_not_fit_is_found(change, fault):
    assert fault in faults(TWINS["matmul"]._replace(**change))


def test_a_legacy_op_tells_which_twin_it_is():
    """By its type, its inputs and its attributes, as a writer would have to."""
    readings = defaultdict(list)
    for twin in TWINS.values():
        if not twin.is_synonym:
            readings[twin.legacy, twin.operands, frozenset(legacy_attrs(twin)), repr(twin.implied)].append(twin.name)
    assert [names for names in readings.values() if len(names) > 1] == []
