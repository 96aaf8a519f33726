"""What an OpDesc asks of the op table."""

from functools import lru_cache

from paddle_core.core import registry
from paddle_core.core.attr_values import AttrType, choose_type, encode_items
from paddle_core.core.errors import NotFoundError, did_you_mean
from paddle_core.core.op_attrs import Attr

EncodedAttr = tuple[str, AttrType, list[bytes] | bytes]


class UnknownOpError(NotFoundError, ValueError):
    """An op type is not in the op table."""


def require_op(op_type: str) -> registry.OpDef:
    definition = registry.find_op(op_type) if isinstance(op_type, str) else None
    if definition is None or definition.internal:
        known = (op.type for op in registry.all_ops())
        raise UnknownOpError(f"there is no op of type {op_type!r}.{did_you_mean(str(op_type), known)}")
    return definition


def declared_attr(op_type: str, name: str) -> Attr | None:
    definition = registry.find_op(op_type)
    return None if definition is None else definition.attrs.get(name)


def default_attrs(op_type: str) -> list[EncodedAttr]:
    require_op(op_type)
    return _encoded_defaults(op_type, registry.revision())


@lru_cache(maxsize=512)
def _encoded_defaults(op_type: str, revision: int) -> list[EncodedAttr]:
    encoded = []
    for name, declared in require_op(op_type).attrs.items():
        type_is_known = declared.kind != "any" and (declared.kind != "numbers" or declared.default)
        if declared.default is not None and type_is_known:
            attr_type = choose_type(name, declared.default, declared, None)
            encoded.append((name, attr_type, encode_items(name, attr_type, declared.default)))
    return encoded
