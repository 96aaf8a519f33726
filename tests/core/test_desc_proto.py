"""The protobuf reader and writer."""

import random
import struct

import pytest

from paddle_core.core.desc import AttrType, ProgramDesc, VarDesc
from paddle_core.core.errors import FormatError, LimitError, PaddleCoreError
from paddle_core.core.limits import limits
from paddle_core.framework import Program
from tests.core.wire import attr, block, fixed, message, number, op, owner_of, var, varint

UNKNOWN = number(90, 7) + message(91, b"later") + fixed(92, b"1234") + fixed(93, b"12345678")
SIGNALLING_NAN = struct.pack("<I", 0x7F800001)
TENSOR = number(1, 5) + number(2, -1) + number(2, 3) + UNKNOWN

EVERY_FIELD = (
    block(
        0,
        -1,
        var(
            b"z", number(3, 0), number(6, 1), UNKNOWN, var_type=[number(1, 7), message(3, message(1, TENSOR), UNKNOWN)]
        ),
        var(b"bare\xff\xfe", message(7, message(1, b"k"), number(2, 3), number(5, 1), number(5, -2))),
        var(b"rows", var_type=[number(1, 8), message(2, TENSOR), message(7, number(1, 5)), UNKNOWN]),
        var(b"reader", var_type=[number(1, 15), message(5, message(1, message(1, TENSOR), number(2, 1)), UNKNOWN)]),
        var(b"future", var_type=[number(1, 99)]),
        message(
            4,
            message(1, message(1, b"Y"), message(2, b"z"), message(2, b"z"), UNKNOWN),
            message(1, message(1, b"X")),
            message(2, message(1, b"Out"), message(2, b"bare\xff\xfe")),
            message(3, b"mystery"),
            attr(b"nan", 1, fixed(4, SIGNALLING_NAN)),
            attr(b"absent", 0),
            attr(b"wrong_field", 0, number(13, 5)),
            attr(b"future", 40, message(44, b"?")),
            attr(b"long_text", 2, message(5, b"x" * 20000)),
            attr(b"scalar", 16, message(20, number(1, 2), number(3, -9), UNKNOWN)),
            attr(b"sub_block", 8, number(12, 1)),
            number(5, 0),
            UNKNOWN,
        ),
        UNKNOWN,
    )
    + block(1, 0, number(5, -1))
    + message(3, b"op_compatible_map")
    + message(4, UNKNOWN)
    + message(5, b"op_version_map")
)


def test_real_files_round_trip_through_a_clone(shared):
    files = [path for path in shared.glob("*/*/*") if path.suffix == ".pdmodel" or path.name in ("__model__", "model")]
    assert len(files) > 40
    for path in files:
        data = path.read_bytes()
        assert Program.parse_from_string(data).clone().desc.serialize_to_string() == data, path


def test_order_presence_and_unknown_fields_survive():
    assert ProgramDesc(ProgramDesc(EVERY_FIELD)).serialize_to_string() == EVERY_FIELD


def test_they_survive_garbage_collection_too():
    program = ProgramDesc(EVERY_FIELD)
    first = program.block(0).op(0)
    for count in range(300):
        first.set_attr("scratch", f"{count}" * 1000)
    first.remove_attr("scratch")
    assert program.serialize_to_string() == EVERY_FIELD


def test_what_was_read_is_what_the_file_says():
    root = ProgramDesc(EVERY_FIELD).block(0)
    z, reader, first = root.find_var("z"), root.find_var("reader"), root.op(0)
    assert (z.shape(), z.dtype(), z.stop_gradient(), z.has_is_parameter()) == ([-1, 3], 5, True, False)
    assert (reader.shapes(), reader.lod_levels()) == ([[-1, 3]], [1])
    assert root.find_var("future").type() == 99
    assert root.find_var(b"bare\xff\xfe").attr("k") == [1, -2]
    assert root.find_var(first.output("Out")[0]) == root.find_var(b"bare\xff\xfe")
    assert (first.input_names(), first.input_arg_names()) == (["X", "Y"], ["z", "z"])
    assert [first.attr(name) for name in ("absent", "future", "scalar")] == [0, None, -9]


def test_an_edit_changes_only_its_own_bytes():
    program = ProgramDesc(EVERY_FIELD)
    program.block(0).op(0).set_type("MYSTERY")
    assert program.serialize_to_string() == EVERY_FIELD.replace(b"mystery", b"MYSTERY")


def test_packed_lists_and_any_field_order_are_read():
    packed_dims = message(3, message(1, number(1, 3), message(2, varint(2), varint(-1))))
    data = block(
        0,
        -1,
        op(
            b"a",
            attr(b"floats", 4, message(7, struct.pack("<2f", 0.5, 2))),
            message(4, number(3, 1), number(3, 2), number(2, 0), message(1, b"backwards")),
        ),
        var(b"v", number(3, 1)),
        var(b"v", var_type=[packed_dims, number(1, 7)]),
    )
    root = ProgramDesc(data).block(0)
    assert root.op(0).get_attr_map() == {"floats": [0.5, 2.0], "backwards": 2}
    assert [(v.name(), v.shape(), v.persistable()) for v in root.all_vars()] == [("v", [2, -1], False)]


def test_required_fields_are_always_written():
    no_dtype = block(0, -1, var(b"v", var_type=[number(1, 7), message(3, message(1, number(2, 4)))]))
    written = ProgramDesc(no_dtype).block(0).find_var("v").serialize_to_string()
    assert written.endswith(number(1, VarDesc.VarType.FP32) + number(2, 4))
    assert VarDesc("new").serialize_to_string().endswith(message(3, message(1, number(1, VarDesc.VarType.FP32))))


@pytest.mark.parametrize(
    ("attr_type", "value", "encoded"),
    [
        (AttrType.INT, -1, number(3, -1)),
        (AttrType.FLOAT, -0.5, fixed(4, struct.pack("<f", -0.5))),
        (AttrType.STRING, "é", message(5, "é".encode())),
        (AttrType.INTS, [1, -2], number(6, 1) + number(6, -2)),
        (AttrType.FLOATS, [2.0], fixed(7, struct.pack("<f", 2))),
        (AttrType.STRINGS, ["", "b"], message(8) + message(8, b"b")),
        (AttrType.BOOL, True, number(10, 1)),
        (AttrType.BOOLS, [False, True], number(11, 0) + number(11, 1)),
        (AttrType.BLOCK, 1, number(12, 1)),
        (AttrType.LONG, -(2**63), number(13, -(2**63))),
        (AttrType.BLOCKS, [1], number(14, 1)),
        (AttrType.LONGS, [2**40], number(15, 2**40)),
        (AttrType.FLOAT64S, [0.1], fixed(16, struct.pack("<d", 0.1))),
        (AttrType.VAR, "v", message(17, b"v")),
        (AttrType.VARS, ["v"], message(18, b"v")),
        (AttrType.FLOAT64, 1e300, fixed(19, struct.pack("<d", 1e300))),
        (AttrType.SCALAR, 0.1, message(20, number(1, 3), fixed(4, struct.pack("<d", 0.1)))),
        (
            AttrType.SCALARS,
            [True, 2j],
            message(21, number(1, 1), number(2, 1))
            + message(21, number(1, 4), message(5, fixed(1, bytes(8)), fixed(2, struct.pack("<d", 2)))),
        ),
    ],
)
def test_every_attribute_type_has_paddles_encoding(attr_type, value, encoded):
    data = block(0, -1, op(b"t", attr(b"a", attr_type, encoded))) + block(1, 0)
    program = ProgramDesc(data)
    first = program.block(0).op(0)
    assert (first.attr_type("a"), repr(first.get_attr_map()["a"])) == (attr_type, repr(value))
    first.remove_attr("a")
    first._set_typed_attr("a", attr_type, value)
    assert program.serialize_to_string() == data


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        (b"", "no blocks"),
        (b'{"base_code": 1}', "damaged"),
        (EVERY_FIELD[:200], "damaged"),
        (b"\x0a" + varint(2**63), "damaged"),
        (b"\x08" + b"\xff" * 11, "damaged"),
        (block(0, -1) + block(1, 1), "its own parent"),
        (block(0, -1) + block(1, 2) + block(2, 1), "its own parent"),
        (block(0, -1) + block(1, 7), "has parent 7"),
        (block(0, -1, owner_of(0)), "its own sub-block"),
        (block(0, -1, owner_of(1)) + block(1, 0, owner_of(2)) + block(2, 1, owner_of(1)), "its own sub-block"),
        (block(0, -1, owner_of(-3)), "has sub-block -3"),
    ],
    ids=range(11),
)
def test_bad_files_are_refused_and_nothing_is_lost(data, complaint):
    program = ProgramDesc(EVERY_FIELD)
    with pytest.raises(FormatError, match=complaint):
        program.parse_from_string(data)
    assert program.serialize_to_string() == EVERY_FIELD


@pytest.mark.parametrize("by_parent", [True, False])
def test_nesting_is_limited(by_parent):
    def nested(depth):
        if by_parent:
            return b"".join(block(index, index - 1) for index in range(depth + 1))
        return b"".join(block(index, -1, owner_of(index + 1)) for index in range(depth)) + block(depth, -1)

    assert ProgramDesc(nested(limits.block_depth)).num_blocks() == limits.block_depth + 1
    for depth in (limits.block_depth + 1, 5000):
        with pytest.raises(LimitError, match="block_depth"):
            ProgramDesc(nested(depth))


def test_forward_blocks_that_cycle_or_dangle_do_no_harm():
    program = ProgramDesc(block(0, -1, number(5, 1)) + block(1, 0, number(5, 1)) + block(2, 1, var(b"v"), number(5, 9)))
    assert [program.block(index).has_var_recursive("v") for index in range(3)] == [False, False, True]


def test_damaged_files_give_a_usable_program_or_an_error():
    rng = random.Random(0)
    original = ProgramDesc(EVERY_FIELD)
    original.block(0).op(0).remove_attr("long_text")
    parsed = 0
    for _ in range(2000):
        data = bytearray(original.serialize_to_string())
        for _ in range(rng.randint(1, 3)):
            data[rng.randrange(len(data))] = rng.choice([rng.randrange(256), rng.randrange(20)])
        try:
            program = Program.parse_from_string(data)
        except PaddleCoreError:
            continue
        parsed += 1
        str(program).encode()
        written = program.serialize_to_string()
        assert ProgramDesc(written).serialize_to_string() == written
        assert program._prune(program.global_block().ops).num_blocks <= program.num_blocks
    assert parsed > 250
