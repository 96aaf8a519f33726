"""Finding a model's files, and saying what is wrong with them."""

import json
import os
import pickle

import numpy as np
import pytest

import paddle_core as pc
from paddle_core.core.errors import FormatError, LimitError, MissingFileError

from .support import WEIGHTS, X, assert_is_dense_model, dense_pir, params_bytes, program_bytes, record, write

LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:0123\nsize 12\n"


def layout(name):
    separate = {name: record(array) for name, array in WEIGHTS.items()}
    return {
        "pdmodel": {"m.pdmodel": program_bytes(), "m.pdiparams": params_bytes(), "m.pdiparams.info": pickle.dumps({})},
        "pir-json": {"m.json": dense_pir().dumps(), "m.pdiparams": params_bytes(), "config.json": b"{}"},
        "fluid-combined": {"__model__": program_bytes(), "__params__": params_bytes()},
        "fluid-separate": {"__model__": program_bytes(), **separate},
    }[name]


@pytest.mark.parametrize("name", ["pdmodel", "pir-json", "fluid-combined", "fluid-separate"])
@pytest.mark.parametrize("as_path", [str, lambda path: path])
def test_the_folder_or_any_of_its_files_opens_the_model(tmp_path, name, as_path):
    folder = write(tmp_path / "我的 模型 v1.2", layout(name))
    paths = [folder, *(folder / file for file in layout(name) if file != "config.json")]
    for path in paths + [folder / "m"] * ("m.pdiparams" in layout(name)):
        model = pc.load(as_path(path))
        assert model.origin.format == name
        assert_is_dense_model(model)


def test_a_bare_name_is_found_in_the_current_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, layout("fluid-separate")))
    for path in (".", "__model__", "w"):
        assert_is_dense_model(pc.load(path))


@pytest.mark.parametrize(
    "names",
    [("model", "params"), ("__model__", "params"), ("graph.bin", "graph.pdiparams"), ("m.json", "m.pdiparams")],
)
@pytest.mark.parametrize("program", [program_bytes, lambda: dense_pir().dumps()])
def test_the_format_is_told_from_the_content(tmp_path, names, program):
    write(tmp_path, {names[0]: program(), names[1]: params_bytes(), "._m.pdmodel": b"\0\5\x16\7", "README": b"hello"})
    assert_is_dense_model(pc.load(tmp_path))


def test_params_names_the_weights(tmp_path):
    write(tmp_path, {"m.pdmodel": program_bytes(), "m.pdiparams": b"junk", "other/weights": params_bytes()})
    assert_is_dense_model(pc.load(tmp_path / "m", params=tmp_path / "other/weights"))
    assert_is_dense_model(pc.load(tmp_path / "m", params=write(tmp_path / "each", layout("fluid-separate"))))
    with pytest.raises(MissingFileError, match="nothing"):
        pc.load(tmp_path / "m", params=tmp_path / "nothing")


def test_two_models_in_a_folder_are_listed(tmp_path):
    write(tmp_path, {"det.pdmodel": program_bytes(), "rec.json": dense_pir().dumps(), "rec.pdiparams": params_bytes()})
    with pytest.raises(pc.PaddleCoreError, match=r"2 models: '.*det.pdmodel', '.*rec.json'"):
        pc.load(tmp_path)
    assert not pc.load(tmp_path / "det").weights  # it does not take the other's


def test_both_forms_under_one_prefix_are_one_model(tmp_path):
    assert_is_dense_model(pc.load(write(tmp_path, layout("pdmodel") | layout("pir-json"))))


def test_a_folder_of_model_folders_points_to_them(tmp_path):
    write(tmp_path / "inner", layout("pdmodel"))
    with pytest.raises(MissingFileError, match=r"There are models in .*inner"):
        pc.load(tmp_path)


@pytest.mark.parametrize(
    "save",
    [
        lambda document: b"\xef\xbb\xbf" + json.dumps(document).encode(),
        lambda document: ("\r\n" + json.dumps(document, indent=2).replace("\n", "\r\n")).encode(),
        lambda document: json.dumps(dict(reversed(document.items())), indent="\t").encode(),
        lambda document: json.dumps(document, sort_keys=True).encode("utf-16"),
    ],
)
def test_json_saved_by_an_editor_loads_the_same(tmp_path, save):
    write(tmp_path, {"m.json": save(dense_pir().document())})
    assert pc.load(tmp_path).program.desc.serialize_to_string() == program_bytes()


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("m.pdmodel", LFS_POINTER, "Git LFS pointer.*git lfs pull"),
        ("m.7z", b"7z\xbc\xaf\x27\x1c", "archive.*then load the folder"),
        ("m.onnx", b"\x08\x07\x12\x07pytorch", "ONNX model.*converted from"),
        ("m.nb", b"\2\0v2.13\0\0\0\0\0\0\0\0\0\0\0\7", "Paddle-Lite"),
        ("m.pdparams", pickle.dumps(WEIGHTS), "state dict.*paddle.jit.save"),
        ("m.pdmodel", b"\n\n<!DOCTYPE html>", "web page"),
        ("m.pdmodel", b"", "empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_look_alike_is_named(tmp_path, name, contents, message):
    write(tmp_path, {name: contents})
    for path in (tmp_path, tmp_path / name):
        with pytest.raises(FormatError, match=f"{name}.*{message}"):
            pc.load(path)
    with pytest.raises(FormatError, match=message):
        pc.loads(contents)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        (LFS_POINTER, "Git LFS pointer"),
        (params_bytes()[:-1], "weight 'w': the file is cut short"),
        (record(WEIGHTS["b"]), "ends after 1 of the program's 2 weights"),
        (params_bytes() + record(X), "after the program's 2 weights.*another model"),
        (params_bytes(WEIGHTS | {"w": WEIGHTS["w"].T}), r"'w'.*FP32 \[4, 3\].*expects FP32 \[3, 4\].*another model"),
        (params_bytes(WEIGHTS | {"b": np.zeros(4, "int32")}), "'b'.*INT32.*expects FP32"),
    ],
    ids=range(6),
)
def test_wrong_weights_name_the_file_and_what_was_expected(tmp_path, params, message):
    with pytest.raises(FormatError, match=f"m.pdiparams.*{message}"):
        pc.load(write(tmp_path, {"m.pdmodel": program_bytes(), "m.pdiparams": params}))


@pytest.mark.parametrize("name", ["m.pdmodel", "m.json"])
def test_a_truncated_program_is_named(tmp_path, name):
    whole = (layout("pdmodel") | layout("pir-json"))[name]
    with pytest.raises(FormatError, match=name):
        pc.load(write(tmp_path, {name: whole[: len(whole) // 2], "m.pdiparams": params_bytes()}))


def test_a_prefix_of_a_json_that_is_no_program_says_what_it_is(tmp_path):
    with pytest.raises(FormatError, match=r"m\.json.*Git LFS pointer"):
        pc.load(write(tmp_path, {"m.json": LFS_POINTER}) / "m")


def test_a_program_opens_without_weights_and_running_names_the_file(tmp_path):
    model = pc.load(write(tmp_path, {"m.pdmodel": program_bytes()}))
    assert (model.feed_names, model.fetch_names, model.weights.missing()) == (["x"], ["out0"], ["b", "w"])
    with pytest.raises(MissingFileError, match=r"'b', 'w'.*m.pdiparams' does not exist"):
        model.run({"x": X})
    model.weights.update(WEIGHTS)
    assert_is_dense_model(model)


def test_weights_can_be_left_unread(tmp_path):
    assert not pc.load(write(tmp_path, layout("pdmodel") | {"m.pdiparams": b"junk"}), weights=False).weights


def test_a_missing_variable_file_is_named(tmp_path):
    (write(tmp_path, layout("fluid-separate")) / "w").unlink()
    with pytest.raises(MissingFileError, match="lacks the files of these weights: 'w'"):
        pc.load(tmp_path)


@pytest.mark.parametrize("name", ["../secret", "a/../../secret", "..\\secret", "{outside}", "C:\\secret"])
def test_a_variable_name_cannot_leave_the_folder(tmp_path, name):
    write(tmp_path, {"secret": record(WEIGHTS["w"])})
    names = (name.format(outside=tmp_path / "secret"), "b")
    folder = write(tmp_path / "model", {"__model__": program_bytes(names), "b": record(WEIGHTS["b"]), "a/x": b""})
    with pytest.raises(FormatError, match="outside the model's folder"):
        pc.load(folder)


@pytest.mark.parametrize(("program", "weights"), [("__model__", "params"), ("m.pdmodel", "m.pdiparams")])
def test_any_name_is_harmless_in_a_combined_file(tmp_path, program, weights):
    write(tmp_path, {program: program_bytes(("/model/w", "../b")), weights: params_bytes()})
    assert_is_dense_model(pc.load(tmp_path))


def test_a_variable_name_may_have_a_slash(tmp_path):
    files = {"__model__": program_bytes(("fc/w", "b")), "fc/w": record(WEIGHTS["w"]), "b": record(WEIGHTS["b"])}
    assert_is_dense_model(pc.load(write(tmp_path, files)))


@pytest.mark.parametrize("path", ["", "a\0b", "nowhere/at/all", "x" * 5000, None, 3, b"bytes"], ids=range(7))
def test_a_bad_path_is_refused(path):
    with pytest.raises(pc.PaddleCoreError):
        pc.load(path)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_refused_and_not_waited_for(tmp_path):
    os.mkfifo(write(tmp_path, {"m.pdmodel": program_bytes()}) / "m.pdiparams")
    with pytest.raises(pc.PaddleCoreError, match="not a plain file"):
        pc.load(tmp_path)


def test_the_file_size_limit_holds(tmp_path, monkeypatch):
    write(tmp_path, layout("pdmodel"))
    monkeypatch.setattr(pc.limits, "file_bytes", 100)
    with pytest.raises(LimitError, match=r"limits\.file_bytes is 100"):
        pc.load(tmp_path)
