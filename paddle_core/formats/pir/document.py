"""The contents of a PIR JSON file, checked and in plain Python."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from paddle_core.core.errors import FormatError, LimitError, PaddleCoreError
from paddle_core.core.limits import limits
from paddle_core.core.vartype import VarType

PARAMETER = "builtin.parameter"

_INT64_END = 1 << 63
_DIALECTS = {"0": "builtin", "1": "pd_op", "2": "cf", "3": "custom_op", "4": "dist_op"}
_ELEMENTS = (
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
_DTYPE_OF_TYPE = {f"0.{kind}": dtype for kind, _, dtype in _ELEMENTS}
_DTYPE_OF_NAME = {name: dtype for _, name, dtype in _ELEMENTS}
_CONTAINERS = {
    "0.t_dtensor": VarType.DENSE_TENSOR,
    "1.t_dense_tensor_array": VarType.DENSE_TENSOR_ARRAY,
    "1.t_selected_rows": VarType.SELECTED_ROWS,
}
_BOOKKEEPING = frozenset({"struct_name", "op_role", "op_dist_attr", "op_callstack", "place", "stop_gradient"})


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

    def walk(self) -> Iterator[Op]:
        for op in self.ops:
            yield op
            for block in op.blocks:
                yield from block.walk()


class Document(NamedTuple):
    version: int
    main: Block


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
    if depth > limits.block_depth:
        raise LimitError(f"blocks are nested deeper than limits.block_depth, which is {limits.block_depth}")
    (block,) = region["blocks"] or [{"ops": []}]
    arguments = [Result(_integer(item["#"]), _type(item["TT"])) for item in block.get("args", ())]
    return Block(arguments, [_op(op, depth) for op in block["ops"]])


def _op(op: Any, depth: int) -> Op:
    if op["#"] == "p":
        name = _text(op["A"][3])
        stored = bool(op["OA"][0]) if "OA" in op else "__non_persistable" not in name
        return Op(PARAMETER, [], [_result(op["O"])], {"parameter_name": name, "persistable": stored}, [])
    dialect, name = _text(op["#"]).split(".", 1)
    attrs = {_text(item["N"]): _attribute(item["AT"]) for item in op.get("A", ()) if item["N"] not in _BOOKKEEPING}
    for item in op.get("OA", ()) if name == "data" else ():
        if item["N"] == "persistable":
            attrs["persistable"] = any(_attribute(item["AT"]))
    return Op(
        f"{_DIALECTS.get(dialect, 'dialect' + dialect)}.{name}",
        [_integer(operand["%"]) for operand in op.get("I", ())],
        [_result(result) for result in op.get("O", ())],
        attrs,
        [_block(region, depth + 1) for region in op.get("regions", ())],
    )


def _result(result: Any) -> Result:
    kind = result["TT"]["#"]
    if kind == "0.t_vec":
        return Result(_integer(result["%"]), [_type(member) for member in result["TT"]["D"]])
    return Result(_integer(result["%"]), None if kind == "NULL" else _type(result["TT"]))


def _type(description: Any) -> Type:
    if description["#"] not in _CONTAINERS:
        return Type(VarType.DENSE_TENSOR if description["#"] == "NULL" else VarType.RAW)
    element, dims = description["D"][:2]
    if len(dims) > limits.rank:
        raise LimitError(f"a tensor has rank {len(dims)}, and limits.rank is {limits.rank}")
    dtype = _DTYPE_OF_TYPE.get(element["#"], VarType.FP32)  # results that nothing reads may be "t_undefined"
    return Type(_CONTAINERS[description["#"]], dtype, tuple(max(_integer(dim), -1) for dim in dims))


def _attribute(attribute: Any) -> Any:
    """Widths are dropped, which is what makes every version of the format read alike."""
    value = attribute["VD"] if "VD" in attribute else attribute.get("D")
    match attribute["#"][2:]:
        case "a_array":
            return [_attribute(item) for item in value]
        case "a_i32" | "a_i64" | "a_index":
            return _integer(value)
        case "a_f32" | "a_f64":
            return float(value)  # also reads "INF", "-INF" and "NaN"
        case "a_bool":
            return bool(value)
        case "a_str" | "a_tensorname" | "a_layout":
            return _text(value)
        case "a_intarray":
            return [_integer(item) for item in value]
        case "a_dtype":
            return _DTYPE_OF_NAME.get(value)
        case "a_c64" | "a_c128":
            return complex(*value)
        case "a_scalar":
            return _scalar(*value)
    return None


def _scalar(dtype: str, *parts: Any) -> complex:
    if dtype.startswith("complex"):
        return complex(*parts)
    (value,) = parts
    return bool(value) if dtype == "bool" else _integer(value) if "int" in dtype else float(value)


def _integer(value: Any) -> int:
    if type(value) is int and -_INT64_END <= value < _INT64_END:
        return value
    # An editor written in JavaScript holds numbers as doubles, which rounds the extremes outwards.
    if not isinstance(value, int | float) or not abs(value) <= _INT64_END + 1024 or value % 1:
        raise FormatError(f"the JSON has {value!r:.40} where a 64-bit integer belongs")
    return max(min(int(value), _INT64_END - 1), -_INT64_END)


def _text(value: Any) -> str:
    return str(value.encode().decode())  # fails for anything else, a lone surrogate included
