"""The terms in which `mappings` describes PIR's ops.

A `Twin` is a PIR op that is one legacy op under other names. It is plain data that states both sides, so it can be
read in either direction. A `Rule` is a PIR op that becomes several. Either lists every operand and attribute of its
op, and an op that has any other is refused.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeVar

from paddle_core.formats.pir.builder import Builder, Value, Variable
from paddle_core.formats.pir.document import Type

Tag = Literal["0.a_bool", "0.a_i32", "0.a_i64", "0.a_f32", "0.a_f64", "0.a_str", "1.a_dtype", "1.a_intarray", "scalar"]
# The type of a legacy attribute. A "real" is a float32 unless that would lose digits that the op uses, and "reals"
# are float32s unless that would lose any. "text" is a number written as a string.
Stored = Literal[
    "bool", "int32", "int64", "real", "str", "text", "int32s", "int64s", "float32s", "reals", "strs", "scalars"
]


class Attribute(NamedTuple):
    tag: Tag  # in the newest version of the format; "scalar" where it depends on the value
    is_array: bool
    stored: Stored
    legacy_name: str = ""  # if it differs
    use: Literal["mapped", "harmless", "only"] = "mapped"
    default: Any = None  # the one value that is accepted, where the use is "only"
    written_by: Literal["current", "older", "onednn"] = "current"

    def to(self, legacy_name: str) -> "Attribute":
        return self._replace(legacy_name=legacy_name)

    def kept_as(self, stored: Stored) -> "Attribute":
        return self._replace(stored=stored)

    def only(self, default: Any) -> "Attribute":
        """Any other value is refused."""
        return self._replace(use="only", default=default)

    def harmless(self) -> "Attribute":
        """No value changes the result."""
        return self._replace(use="harmless")

    def retired(self) -> "Attribute":
        """Only older releases write it."""
        return self._replace(written_by="older")

    def onednn(self) -> "Attribute":
        """Only the oneDNN dialect's form of the op has it."""
        return self._replace(written_by="onednn")


BOOL = Attribute("0.a_bool", False, "bool")
INT = Attribute("0.a_i32", False, "int32")
LONG = Attribute("0.a_i64", False, "int64")
FLOAT = Attribute("0.a_f32", False, "real")
DOUBLE = Attribute("0.a_f64", False, "real")
SCALAR = Attribute("scalar", False, "real")
STR = Attribute("0.a_str", False, "str")
DTYPE = Attribute("1.a_dtype", False, "int32")
INTS = Attribute("0.a_i32", True, "int32s")
LONGS = Attribute("0.a_i64", True, "int64s")
FLOATS = Attribute("0.a_f32", True, "float32s")
DOUBLES = Attribute("0.a_f64", True, "reals")
SCALARS = Attribute("scalar", True, "scalars")
STRS = Attribute("0.a_str", True, "strs")
INT_ARRAY = Attribute("1.a_intarray", False, "int32s")
# PIR has widened many attributes that the legacy op keeps in 32 bits.
WIDENED_INT = LONG.kept_as("int32")
WIDENED_INTS = LONGS.kept_as("int32s")


class Mutable(NamedTuple):
    """An operand that is a legacy attribute if it is constant.

    Otherwise it goes to the input `slot`; or, one tensor for each element, to `list_slot`; or, if there is neither,
    the attribute names the variable.
    """

    legacy_name: str
    stored: Stored
    slot: str = ""
    list_slot: str = ""


class Unread(NamedTuple):
    """An operand that does not change the result."""

    name: str


class Absent(NamedTuple):
    """An optional operand that is refused if it is given."""

    name: str


Operand = str | Mutable | Unread | Absent  # a string is an input slot


class Call(NamedTuple):
    """A PIR op whose operands have been translated. Those that are left out are None."""

    operands: list[Any]
    attrs: dict[str, Any]
    results: list[Any]  # their types, which a mapping may correct
    version: int  # of the format

    @property
    def like(self) -> Type:
        """The type of the first result."""
        like: Type = self.results[0]
        return like


Results = Variable | Sequence[Value]
Adapter = Callable[[Builder, Call, "Twin"], Results]
Lowering = Callable[[Builder, Call], Results]


class Twin(NamedTuple):
    name: str  # without its dialect or a trailing underscore
    legacy: str
    operands: tuple[Operand, ...]
    results: tuple[str, ...]  # output slots; those beyond the op's results get temporaries
    attrs: Mapping[str, Attribute]
    implied: Mapping[str, Any]  # legacy attributes that the PIR op's name stands for
    is_synonym: bool  # the legacy op is written as another PIR op
    adapter: Adapter | None = None  # takes over the reading, to prepare operands or finish results


class Rule(NamedTuple):
    name: str
    operands: tuple[Operand, ...]  # Paddle's names for them
    attrs: Mapping[str, Attribute]
    lower: Lowering


MAPPINGS: dict[str, Twin | Rule] = {}

X = ("X",)
XY = ("X", "Y")
OUT = ("Out",)
OUTPUT = ("Output",)

_Adapter = TypeVar("_Adapter", bound=Adapter)
_Lowering = TypeVar("_Lowering", bound=Lowering)


class Names(NamedTuple):
    """For a twin whose legacy op has another name, or stands for several PIR ops. See `Twin`."""

    name: str
    legacy: str
    implied: Mapping[str, Any] = {}
    is_synonym: bool = False


def twin(
    names: str | Names, operands: tuple[Operand, ...] = X, results: tuple[str, ...] = OUT, /, **attrs: Attribute
) -> Twin:
    name, legacy, implied, is_synonym = Names(names, names) if isinstance(names, str) else names
    MAPPINGS[name] = record = Twin(name, legacy, operands, results, attrs, implied, is_synonym)
    return record


def adapts(*twins: Twin) -> Callable[[_Adapter], _Adapter]:
    def register(adapter: _Adapter) -> _Adapter:
        for record in twins:
            MAPPINGS[record.name] = record._replace(adapter=adapter)
        return adapter

    return register


def rule(name: str, /, *operands: Operand, **attrs: Attribute) -> Callable[[_Lowering], _Lowering]:
    def register(lower: _Lowering) -> _Lowering:
        MAPPINGS[name] = Rule(name, operands, attrs, lower)
        return lower

    return register
