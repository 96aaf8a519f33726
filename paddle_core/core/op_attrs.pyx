"""How an op declares its attributes, and how a stored value becomes the declared type."""
from libc.stdint cimport int64_t

from paddle_core.core.errors import InvalidArgumentError, UnsupportedError

ctypedef object (*Conversion)(object value)


cdef to_float(value):
    if isinstance(value, (str, bytes)):
        raise TypeError
    return float(value)


cdef to_bool(value):
    return bool(to_float(value))


cdef to_int(value):
    if type(value) is not int and to_float(value) != float(int(value)):
        raise ValueError
    cdef int64_t number = int(value)  # or OverflowError
    return number


cdef to_number(value):
    return to_int(value) if isinstance(value, int) else to_float(value)


cdef to_string(value):
    if not isinstance(value, str):
        raise TypeError
    return value


cdef Conversion conversion_to(str kind) noexcept:
    if kind == "bool":
        return to_bool
    if kind == "int":
        return to_int
    if kind == "float":
        return to_float
    if kind == "number":
        return to_number
    return to_string if kind == "string" else <Conversion>NULL


cdef class Attr:
    """A declared attribute. A plain default (`1`, `0.5`, `True`, `"x"`, `[1, 1]`) declares one too.

    `kind` is bool, int, float, number (an int or a float, kept exact), string, choice or any;
    or a list: bools, ints, floats, numbers, strings. A default of None means "required".
    """

    cdef readonly str kind
    cdef readonly object default
    cdef readonly tuple choices
    cdef Conversion convert_item  # NULL for choice and any
    cdef bint is_list

    def __init__(self, str kind not None, default=None, choices=()):
        self.kind, self.default, self.choices = kind, default, tuple(choices)
        self.is_list = kind.endswith("s")
        self.convert_item = conversion_to(kind[:-1] if self.is_list else kind)
        if self.convert_item == NULL and kind not in ("choice", "any"):
            raise InvalidArgumentError(f"{kind!r} is no kind of attribute")

    def __repr__(self):
        return f"{type(self).__name__}({self.kind!r}, {self.default!r}, {self.choices!r})"

    def __reduce__(self):
        return type(self), (self.kind, self.default, self.choices)

    def with_default(self, default):
        return type(self)(self.kind, default, self.choices)

    cpdef convert(self, name, value):
        """`value` as the declared type. Old files often store an attribute as another type."""
        if self.convert_item == NULL:
            if self.kind == "choice" and not (isinstance(value, str) and value in self.choices):
                options = ", ".join(map(repr, self.choices))
                raise UnsupportedError(f"attribute {name!r} is {value!r}; it can be {options}")
            return value
        try:
            if not isinstance(value, (list, tuple)):
                item = self.convert_item(value)
                return [item] if self.is_list else item
            if self.is_list:
                return [self.convert_item(item) for item in value]
            (value,) = value
            return self.convert_item(value)
        except (TypeError, ValueError, OverflowError):
            raise InvalidArgumentError(f"attribute {name!r} must be of type {self.kind}, not {value!r:.80}") from None


def ints(*default):
    return Attr("ints", list(default))


def floats(*default):
    return Attr("floats", list(default))


def required(kind):
    return Attr(kind)


def choice(default, *others):
    """A string from a fixed set. A native kernel reads its position, the default being 0."""
    return Attr("choice", default, (default, *others))


cpdef Attr declare(default):
    """The declaration that a plain default stands for."""
    if isinstance(default, Attr):
        return default
    if isinstance(default, (list, tuple)):
        return Attr(kind_of(default[0]) + "s" if default else "numbers", list(default))
    return Attr(kind_of(default), default)


cdef str kind_of(value):
    for python_type, kind in ((bool, "bool"), (int, "int"), (float, "float"), (str, "string")):
        if isinstance(value, python_type):
            return kind
    raise InvalidArgumentError(f"{value!r} cannot be an attribute's default")


def resolve(dict declared not None, stored):
    """Every declared attribute, in order and as its declared type, given an op's stored ones."""
    cdef dict attrs = {}
    cdef Attr attr
    for name, declaration in declared.items():
        attr = <Attr?>declaration
        if name in stored:
            attrs[name] = attr.convert(name, stored[name])
        elif attr.default is None and attr.kind != "any":
            raise InvalidArgumentError(f"attribute {name!r} is missing")
        else:
            attrs[name] = attr.default
    return attrs
