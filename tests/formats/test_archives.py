"""A tar or zip file opens as its folder would."""

import gzip
import io
import os
import pickle
import re
import tarfile

import pytest

import paddle_core as pc
from paddle_core.core.errors import FormatError, InvalidArgumentError, LimitError, MissingFileError
from paddle_core.formats import archives

from .support import (
    WEIGHTS,
    X,
    assert_is_dense_model,
    dense_pir,
    params_bytes,
    program_bytes,
    record,
    tar_bytes,
    write,
    zip_bytes,
)

PAIR = {"m.pdmodel": program_bytes(), "m.pdiparams": params_bytes()}
APPLE_DOUBLE = b"\0\5\x16\7\0\2\0\0Mac OS X"
PACKERS = {
    "m.tar": tar_bytes,
    "m.tar.gz": lambda files: tar_bytes(files, "gz"),
    "m.zip": zip_bytes,
    "m (1).tar": lambda files: tar_bytes(files, "gz"),  # as some servers and browsers name it
}


def under(folder, files=PAIR):
    return {folder + name: contents for name, contents in files.items()}


LAYOUTS = {
    "bare": PAIR,
    "in a folder": under("ch_infer/"),
    "in several": under("./home/me/模型/"),
    "absolute": under("/tmp/../out/"),
    "from macOS": under("a/") | {"a/.DS_Store": bytes(9), "._a": APPLE_DOUBLE}
    | {f"{folder}a/._{name}": APPLE_DOUBLE for name in PAIR for folder in ("", "__MACOSX/")},
    "from Windows": under("a\\b\\") | {"Thumbs.db": b"\xd0\xcf\x11\xe0", "a\\desktop.ini": "[.S".encode("utf-16")},
    "with settings": under("a/") | {"config.json": b"{}", "README": b"hello"},
    "json": under("a/", {"m.json": dense_pir().dumps(), "m.pdiparams": params_bytes()}),
    "state dict": under("a/", {"m.pdmodel": program_bytes(), "m.pdparams": pickle.dumps(WEIGHTS)}),
    "combined": under("a/", {"__model__": program_bytes(), "__params__": params_bytes()}),
    "separate": under("a/", {"__model__": program_bytes()} | {name: record(WEIGHTS[name]) for name in WEIGHTS}),
}  # fmt: skip


@pytest.fixture
def saved(tmp_path):
    return lambda contents, name="m.zip": write(tmp_path, {name: contents}) / name


@pytest.mark.parametrize("name", PACKERS)
def test_each_kind_opens_and_nothing_is_written(saved, tmp_path, name):
    model = pc.load(saved(PACKERS[name](under("a/")), name))
    assert_is_dense_model(model)
    assert model.origin.weights_file == str(tmp_path / name / "a/m.pdiparams")
    assert os.listdir(tmp_path) == [name]


@pytest.mark.parametrize("pack", [tar_bytes, zip_bytes])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_opens(saved, pack, layout):
    assert_is_dense_model(pc.load(saved(pack(LAYOUTS[layout]))))


def test_two_models_are_listed_and_either_can_be_named(saved, tmp_path, monkeypatch):
    saved(zip_bytes(under("ocr/det/") | under("ocr/rec/", {"m.pdmodel": program_bytes()})))
    monkeypatch.chdir(tmp_path)
    listed = "2 models: 'm.zip/ocr/det/m.pdmodel', 'm.zip/ocr/rec/m.pdmodel'".replace("/", os.sep)
    with pytest.raises(InvalidArgumentError, match=re.escape(listed)):
        pc.load("m.zip")
    for inner in ("det", "det/", "det/m", "det/m.pdmodel", "det/m.pdiparams"):
        assert_is_dense_model(pc.load(f"./m.zip/ocr/{inner}"))
    assert_is_dense_model(pc.load("m.zip/ocr/rec", params="m.zip/ocr/det/m.pdiparams"))
    assert_is_dense_model(pc.load("m.zip/ocr/rec", params=saved(params_bytes(), "outside")))
    with pytest.raises(MissingFileError, match=r"rec[/\\]m\.pdiparams' does not exist"):
        pc.load("m.zip/ocr/rec").run([X])
    with pytest.raises(MissingFileError, match=r"no model at 'm\.zip/ocr/cls'"):
        pc.load("m.zip/ocr/cls")


def test_a_link_is_followed_only_within_the_archive(saved):
    outside = saved(params_bytes(), "outside")

    def with_link(target):
        stream = io.BytesIO(tar_bytes({"m.pdmodel": program_bytes(), "blobs/1": params_bytes()}))
        with tarfile.open(fileobj=stream, mode="a") as archive:
            link = tarfile.TarInfo("m.pdiparams")
            link.type, link.linkname = tarfile.SYMTYPE, target
            archive.addfile(link)
        return pc.load(saved(stream.getvalue(), "m.tar"))

    assert_is_dense_model(with_link("blobs/1"))
    assert not with_link(str(outside)).weights and not with_link("../outside").weights


def flipped(data, position):
    return data[:position] + bytes([data[position] ^ 1]) + data[position + 1 :]


def with_password(data):
    return flipped(data, data.index(b"PK\1\2") + 8)


def with_negative_size():
    member = tarfile.TarInfo("loop")
    member.size = -tarfile.BLOCKSIZE
    return tar_bytes({"first": b""})[: tarfile.BLOCKSIZE] + member.tobuf(tarfile.GNU_FORMAT) + bytes(1024)


REFUSED = {
    "negative size": (with_negative_size(), "damaged archive"),
    "cut tar": (tar_bytes(PAIR)[:600], "damaged archive"),
    "cut gzip": (tar_bytes(PAIR, "gz")[:-9], "damaged archive"),
    "cut zip": (zip_bytes(PAIR)[:-30], "damaged archive"),
    "checksum": (flipped(tar_bytes(PAIR, "gz"), -6), "damaged archive.*CRC"),
    "header": (flipped(tar_bytes(PAIR), tar_bytes(PAIR).index(b"m.pdiparams")), "damaged archive"),
    "password": (with_password(zip_bytes(PAIR)), "needs a password"),
    "no tar": (gzip.compress(program_bytes()), r"no \.tar, \.tar\.gz or \.zip\. Extract it"),
    "twice": (tar_bytes(PAIR | {"./m.pdiparams": b""}), "two different things called 'm.pdiparams'"),
    "file and folder": (tar_bytes(PAIR | {"m.pdmodel/a": b""}), "two different things called 'm.pdmodel'"),
    "nested": (zip_bytes({"inner.tar": tar_bytes(PAIR)}), "inner.tar.* is an archive"),
    "checkpoint": (tar_bytes({"best/student.pdparams": pickle.dumps(WEIGHTS)}), "student.pdparams.*paddle.jit.save"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_what_cannot_open_is_named(saved, case):
    contents, message = REFUSED[case]
    with pytest.raises(FormatError, match=f"m.zip.*{message}"):
        pc.load(saved(contents))


@pytest.mark.parametrize("name", ["m.tar.gz", "m.zip"])
def test_what_it_unpacks_to_is_bounded(saved, monkeypatch, name):
    path = saved(PACKERS[name](PAIR | {str(number): bytes(1 << 20) for number in range(4)}), name)
    with monkeypatch.context() as patch:
        patch.setattr(pc.limits, "file_bytes", 3 << 20)
        with pytest.raises(LimitError, match=r"unpacks to more than limits\.file_bytes"):
            pc.load(path)
    assert_is_dense_model(pc.load(path))
    monkeypatch.setattr(archives, "_ALWAYS_FITS", 1 << 20)
    with pytest.raises(LimitError, match="over 100 times its size"):
        pc.load(path)
