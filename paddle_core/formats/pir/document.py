"""The contents of a PIR JSON file, checked and in plain Python."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from paddle_core.core.block_tree import check_depth
from paddle_core.core.errors import FormatError, LimitError, PaddleCoreError, UnsupportedError
from paddle_core.core.limits import limits
from paddle_core.core.vartype import VarType
from paddle_core.formats.versions import PADDLE_3_0, PADDLE_3_1, PADDLE_3_2, PADDLE_3_3

PARAMETER = "builtin.parameter"
YIELD = "cf.yield"
# Our own attribute of an input, which Paddle ignores. False if the input takes other sizes than it declares.
CHECKS_FEED = "need_check_feed"

_Value = TypeVar("_Value")

_INT64_END = 1 << 63
DIALECTS = {"0": "builtin", "1": "pd_op", "2": "cf", "3": "custom_op", "4": "dist_op", "onednn_op": "onednn_op"}
ELEMENTS = (
    ("t_bool", "bool", VarType.BOOL),
    ("t_i8", "int8", VarType.INT8),
    ("t_i16", "int16", VarType.INT16),
    ("t_i32", "int32", VarType.INT32),
    ("t_i64", "int64", VarType.INT64),
    ("t_index", "int64", VarType.INT64),
    ("t_ui8", "uint8", VarType.UINT8),
    ("t_ui16", "uint16", VarType.UINT16),
    ("t_ui32", "uint32", VarType.UINT32),
    ("t_ui64", "uint64", VarType.UINT64),
    ("t_f16", "float16", VarType.FP16),
    ("t_bf16", "bfloat16", VarType.BF16),
    ("t_f32", "float32", VarType.FP32),
    ("t_f64", "float64", VarType.FP64),
    ("t_c64", "complex64", VarType.COMPLEX64),
    ("t_c128", "complex128", VarType.COMPLEX128),
    ("t_f8e4m3fn", "float8_e4m3fn", VarType.FP8_E4M3FN),
    ("t_f8e5m2", "float8_e5m2", VarType.FP8_E5M2),
)
# Paddle leaves the element type undefined where there are no elements, as in dropout's mask in test mode. A VarDesc
# must have one.
_DTYPE_OF_TYPE = {f"0.{kind}": dtype for kind, _, dtype in ELEMENTS} | {"0.t_undefined": VarType.FP32}
_DTYPE_OF_NAME = {name: dtype for _, name, dtype in ELEMENTS} | {"Undefined(ALL_DTYPE)": None}
_SHAPED = {
    "0.t_dtensor": VarType.DENSE_TENSOR,
    "1.t_dense_tensor_array": VarType.DENSE_TENSOR_ARRAY,
    "1.t_selected_rows": VarType.SELECTED_ROWS,
}
_SHAPELESS = {
    "NULL": VarType.DENSE_TENSOR,
    "1.t_sparse_coo_tensor": VarType.SPARSE_COO,
    "1.t_sparse_csr_tensor": VarType.SPARSE_CSR,
    **dict.fromkeys(("2.t_stack", "2.t_inlet", "2.t_outlet"), VarType.RAW),
}
# Where an op came from, where it runs and how it is trained. None of that changes what it computes.
_BOOKKEEPING = frozenset(
    {"chunk_id", "op_callstack", "op_device", "op_dist_attr", "op_namescope", "op_role", "op_role_var", "origin_id"}
    | {"place", "stop_gradient", "struct_name", "sym_shape_str"}
)


class Type(NamedTuple):
    container: VarType = VarType.DENSE_TENSOR
    dtype: VarType = VarType.FP32
    shape: tuple[int, ...] = ()


class Result(NamedTuple):
    id: int
    type: Type | list[Type] | None  # a list for a vector of tensors; None if the result is absent


class Op(NamedTuple):
    name: str  # with its dialect: "pd_op.conv2d"
    operands: list[int]  # 0 for one that is left out
    results: list[Result]
    attrs: dict[str, Any]  # dtypes are VarTypes; None stands for "not given"
    blocks: list["Block"]


class Block(NamedTuple):
    arguments: list[Result]
    ops: list[Op]

    @property
    def yielded(self) -> list[int]:
        """The operands of its closing yield: that very list."""
        return self.ops[-1].operands if self.ops and self.ops[-1].name == YIELD else []

    def walk(self) -> Iterator[Op]:
        for op in self.ops:
            yield op
            for block in op.blocks:
                yield from block.walk()


class Document(NamedTuple):
    version: int
    main: Block

    @property
    def release(self) -> int:
        """The first release of Paddle that writes this version of the format."""
        return {2: PADDLE_3_1, 3: PADDLE_3_2}.get(self.version, PADDLE_3_0 if self.version < 2 else PADDLE_3_3)


@contextmanager
def damage_reported(what: str) -> Iterator[None]:
    """JSON can hold any value anywhere. Code reads it as if it were sound, and here learns that it was not."""
    try:
        yield
    except PaddleCoreError:
        raise
    except RecursionError:
        raise LimitError(f"{what} is nested too deeply") from None
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise FormatError(f"{what} is damaged ({type(error).__name__}: {error!s:.200})") from None


def parse(data: bytes) -> Document:
    with damage_reported("the JSON"):
        try:
            root = json.loads(data)  # from bytes, it copes with a BOM and with UTF-16
        except json.JSONDecodeError as error:
            raise FormatError(f"the JSON is damaged or cut short: {error}") from None
        if "base_code" not in root or root["base_code"].get("magic") != "pir":
            raise FormatError('this JSON is not a Paddle program: it has no "base_code" with the magic "pir"')
        (region,) = root["program"]["regions"]
        return Document(_integer(root["base_code"]["version"]), _block(region, 0))


def _block(region: Any, depth: int) -> Block:
    check_depth(depth)
    (block,) = region["blocks"] or [{"ops": []}]
    arguments = [Result(_integer(item["#"]), _type(item["TT"])) for item in block.get("args", ())]
    return Block(arguments, [_op(op, depth) for op in block["ops"]])


def _op(op: Any, depth: int) -> Op:
    if op["#"] == "p":
        name = _text(op["A"][3])
        stored = bool(op["OA"][0]) if "OA" in op else "__non_persistable" not in name
        return Op(PARAMETER, [], [_result(op["O"])], {"parameter_name": name, "persistable": stored}, [])
    dialect, name = op["#"].split(".", 1)
    attrs = {_text(item["N"]): _attribute(item["AT"]) for item in op.get("A", ()) if item["N"] not in _BOOKKEEPING}
    if name == "data":
        attrs |= {item["N"]: any(_attribute(item["AT"])) for item in op.get("OA", ()) if item["N"] == "persistable"}
    return Op(
        f"{DIALECTS.get(dialect) or 'dialect' + dialect}.{name}",
        [_integer(operand["%"]) for operand in op.get("I", ())],
        [_result(result) for result in op.get("O", ())],
        attrs,
        [_block(region, depth + 1) for region in op["regions"]] if "regions" in op else [],
    )


def _result(result: Any) -> Result:
    kind = result["TT"]["#"]
    if kind == "0.t_vec":
        return Result(_integer(result["%"]), [_type(member) for member in result["TT"]["D"]])
    return Result(_integer(result["%"]), None if kind == "NULL" else _type(result["TT"]))


def _type(description: Any) -> Type:
    kind = description["#"]
    if kind not in _SHAPED:
        return Type(_known(_SHAPELESS, kind, "type"))
    element, dims = description["D"][:2]
    if len(dims) > limits.rank:
        raise LimitError(f"a tensor has rank {len(dims)}, and limits.rank is {limits.rank}")
    return _shaped_type(kind, element["#"], *dims)


@lru_cache(maxsize=256, typed=True)  # a program has few types, and thousands of values
def _shaped_type(kind: str, element: str, *dims: Any) -> Type:
    shape = tuple(max(_integer(size), -1) for size in dims)
    return Type(_SHAPED[kind], _known(_DTYPE_OF_TYPE, element, "element type"), shape)


def _attribute(attribute: Any) -> Any:
    """Widths are dropped, which is what makes every version of the format read alike."""
    decode = _DECODERS.get(attribute["#"]) or _known(_DECODERS, attribute["#"], "attribute kind")
    return decode(attribute["VD"] if "VD" in attribute else attribute["D"])


def _known(table: dict[str, _Value], key: str, what: str) -> _Value:
    if key not in table:
        raise UnsupportedError(f"the JSON has the {what} {key!r:.40}, which is not supported")
    return table[key]


def _scalar(parts: list[Any]) -> complex:
    dtype, *numbers = parts
    if dtype.startswith("complex"):
        return complex(*numbers)
    (number,) = numbers
    return bool(number) if dtype == "bool" else _integer(number) if "int" in dtype else float(number)


def _integer(value: Any) -> int:
    if type(value) is int and -_INT64_END <= value < _INT64_END:
        return value
    raise FormatError(f"the JSON has {value!r:.40} where a 64-bit integer belongs; an editor may have rounded it")


def _text(value: Any) -> str:
    if type(value) is str:
        return value
    raise FormatError(f"the JSON has {value!r:.40} where a string belongs")


_DECODERS: dict[str, Callable[[Any], Any]] = {
    "0.a_array": lambda items: [_attribute(item) for item in items],
    "0.a_bool": bool,
    **dict.fromkeys(("0.a_i32", "0.a_i64", "0.a_index"), _integer),
    **dict.fromkeys(("0.a_f32", "0.a_f64"), float),  # which also reads "INF", "-INF" and "NaN"
    **dict.fromkeys(("0.a_c64", "0.a_c128"), lambda parts: complex(*parts)),
    **dict.fromkeys(("0.a_str", "0.a_tensorname", "1.a_layout"), _text),
    "1.a_intarray": lambda items: [_integer(item) for item in items],
    "1.a_dtype": lambda name: _known(_DTYPE_OF_NAME, name, "dtype"),
    "1.a_scalar": _scalar,
}
