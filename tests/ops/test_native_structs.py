"""A Cython op casts op.attrs and op.notes to structs of its own. Cython cannot list a struct's fields, so this does.

A field of type `pc_attr` has its attribute's name, or its comment gives each name that it stands for in backticks.
"""

import re

import pytest

from paddle_core.core import registry
from paddle_core.core.kernel import NativeKernel
from paddle_core.ops.index import OPS_BY_MODULE
from tests.imports import files, imports

STRUCT = re.compile(r"^cdef struct (\w*Attrs):.*\n((?:    .*\n)+)", re.MULTILINE)
FIELD = re.compile(r"^    (\w+) (\w+)(?:\[(\w+)\])?(.*)", re.MULTILINE)
MODULES = [module for module in files() if module.startswith("paddle_core.ops.")]
# Their attributes are a C function's parameters, which the kernel copies in order.
WITHOUT_STRUCTS = {"math.unary", "math.functions"}


def cython_source(module):
    return "".join(path.read_text("utf-8") for path in files()[module] if path.suffix != ".py")


def structs_in(source):
    """For each struct, the names that each of its attributes may have."""
    structs = {}
    for struct, body in STRUCT.findall(source):
        places = structs[struct] = []
        for kind, field, length, comment in FIELD.findall(body):
            names = re.findall(r"`@?(\w+)`", comment)
            if kind != "pc_attr":
                places += structs[kind]
            elif length:
                count = int(length) if length.isdigit() else len(names)
                places += [set(names[index::count]) for index in range(count)]
            else:
                places.append({field, *names})
    return structs


def attribute_names(op):
    """Without the @ of one that the planner sets, or the number of the part that it belongs to."""
    return [name.removeprefix("@").partition(".")[0] for name in op.attrs]


def agree(places, names):
    """A kernel may leave the last attributes unread, and an op may lack the last fields of a struct that it shares."""
    return all(name in place for place, name in zip(places, names, strict=False))


def native_ops():
    """Each op that has several attributes, with the structs of its module and of those that this imports."""
    for module, op_types in OPS_BY_MODULE.items():
        home = f"paddle_core.ops.{module}"
        structs = [places for name in (home, *imports()[home]) for places in structs_in(cython_source(name)).values()]
        for op in map(registry.find_op, op_types.split()):
            if isinstance(op.kernel, NativeKernel) and len(op.attrs) > 1:
                yield op, (None if module in WITHOUT_STRUCTS else structs)


def test_a_struct_is_read_with_its_arrays_and_other_names():
    source = "cdef struct Attrs:\n    pc_attr a  # or `b`\n    pc_attr c[2]  # `d` and `e`\n"
    structs = structs_in(f"{source}\ncdef struct MoreAttrs:\n    Attrs first\n    pc_attr f\n")
    assert structs["MoreAttrs"] == [{"a", "b"}, {"d"}, {"e"}, {"f"}]
    assert agree(structs["Attrs"], ["b", "d", "e"])
    assert not agree(structs["Attrs"], ["a", "e", "d"])


def test_each_op_declares_its_attributes_in_the_order_of_a_struct():
    ops = [(op, structs) for op, structs in native_ops() if structs is not None]
    assert "conv2d" in [op.type for op, _ in ops]
    names = {op.type: attribute_names(op) for op, _ in ops}
    assert {op.type: names[op.type] for op, structs in ops if not any(agree(s, names[op.type]) for s in structs)} == {}


def test_some_op_fills_every_field_of_each_struct():
    declared = [attribute_names(op) for op, _ in native_ops()]
    unfilled = [
        f"{module}: {struct}"
        for module in MODULES
        for struct, places in structs_in(cython_source(module)).items()
        if len(places) > 1 and not any(len(names) >= len(places) and agree(places, names) for names in declared)
    ]
    assert unfilled == []


@pytest.mark.parametrize("module", [module for module in MODULES if "op." in cython_source(module)])
def test_nothing_is_cast_unchecked(module):
    source = cython_source(module)
    assert not re.findall(r"op\.attrs\[[1-9].*", source), "only the first attribute may be read by position"
    assert [kind for kind in re.findall(r"(\w+)\*>op\.attrs", source) if not kind.endswith("Attrs")] == []
    if files()[module][-1].suffix != ".pxd":  # which can hold no statement; the modules that cimport it do
        asserted = re.findall(r"^assert_fits_in_notes\(.*sizeof\((\w+)\)\)", source, re.MULTILINE)
        assert set(re.findall(r"(\w+)\*>op\.notes", source)) <= {"int", *asserted}
