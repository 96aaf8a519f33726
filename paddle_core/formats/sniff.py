"""Telling what a file is from its first bytes."""

from enum import Enum

from paddle_core._forks import late_import
from paddle_core.core.errors import FormatError
from paddle_core.formats.files import Source

_HEAD_BYTES = 512


class Kind(Enum):
    """The value finishes the sentence "This file is ..."."""

    PROTOBUF = "a program"
    JSON = "a JSON file"
    TENSORS = "a file of weights"
    PICKLE = "a pickle, such as a .pdparams state dict"
    SAFETENSORS = "a safetensors state dict"
    EMPTY = "empty"
    LFS_POINTER = "a Git LFS pointer"
    ARCHIVE = "an archive"
    ONNX = "an ONNX model"
    LITE = "a Paddle-Lite .nb model"
    WEB_PAGE = "a web page"
    UNKNOWN = "of no format that Paddle writes"


STATE_DICTS = (Kind.PICKLE, Kind.SAFETENSORS)

_ADVICE = {
    **dict.fromkeys(
        STATE_DICTS,
        "It holds weights but no graph. Export the model with paddle.jit.save, or load its program and pass this file "
        "as params=.",
    ),
    Kind.TENSORS: "No program of the same name is beside it. Load its program, and pass this file as params=.",
    Kind.EMPTY: "Its download or copy may have failed.",
    Kind.LFS_POINTER: "Run `git lfs pull` in its repository to fetch the real file.",
    Kind.ARCHIVE: "Pass its own path to load if it is a .tar, .tar.gz or .zip; or extract it, then load the folder.",
    Kind.ONNX: "Run it with an ONNX engine, or load the Paddle model that it was converted from.",
    Kind.LITE: "Load the Paddle model that it was converted from.",
    Kind.WEB_PAGE: "Its download saved the page about the file; fetch the raw file.",
}
_ARCHIVE_MAGICS = (
    b"PK\3\4",
    b"PK\5\6",
    b"\x1f\x8b",
    b"BZh",
    b"\xfd7zXZ\0",
    b"7z\xbc\xaf",
    b"Rar!",
    b"\x28\xb5\x2f\xfd",
)
_ZERO = bytes(4)


def identify(source: Source) -> Kind:
    head = source.peek(_HEAD_BYTES)
    if not head:
        return Kind.EMPTY
    if head[4:9] == _ZERO + b"{" and head[9:10] != b"\0":
        return Kind.SAFETENSORS  # the 64-bit size of a JSON header, then the header
    if _starts_with_block(head):
        return Kind.PROTOBUF
    if head.startswith(_ZERO):
        return Kind.TENSORS
    if head.startswith(_ARCHIVE_MAGICS) or head[257:262] == b"ustar":
        return Kind.ARCHIVE
    if head[4:8] == head[12:16] == _ZERO:
        return Kind.TENSORS  # a vocabulary comes first: a 64-bit count, then the 64-bit size of a token
    if head[0] == 0x80 and head[1:2] in (b"\2", b"\3", b"\4", b"\5"):
        return Kind.PICKLE
    if head[0] == 0x08 and head[2:3] in (b"\x12", b"\x1a", b"\x22", b"\x28", b"\x32", b"\x3a", b"\x42"):
        return Kind.ONNX  # its ir_version, then another field of ModelProto
    if head[1:2] == b"\0" and head[0] in (1, 2) and head[2:18].rstrip(b"\0").isascii():
        return Kind.LITE  # a 16-bit format number, then the optimiser's version as text
    text = "{" if head.startswith(b"{") else as_text(head).lstrip()  # a model's folder often holds other JSON
    if text.startswith("version https://git-lfs"):
        return Kind.LFS_POINTER
    if text.startswith("<"):
        return Kind.WEB_PAGE
    return Kind.JSON if text.startswith("{") or '"base_code"' in text or not text else Kind.UNKNOWN


def as_text(data: bytes) -> str:
    """The start of a file, decoded as `json.loads` would decode all of it."""
    with late_import:
        import json  # a .pdmodel is recognised without it

    return data.decode(json.detect_encoding(data), "replace")


def wrong_kind(source: Source, kind: Kind, expected: str) -> FormatError:
    """The error for a file that is not what was expected, with what to do about it."""
    return FormatError(f"{source.label} is not {expected}: it is {kind.value}. {_ADVICE.get(kind, '')}".rstrip())


def _starts_with_block(head: bytes) -> bool:
    """A ProgramDesc opens with the tag and length of block 0, whose own first field is its index."""
    if head[0] != 0x0A:
        return False
    end = 1
    while end < min(len(head), 6) and head[end] & 0x80:
        end += 1
    return head[end + 1 : end + 2] in (b"\x08", b"\x10", b"\x1a", b"")
