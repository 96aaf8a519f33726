"""A path means one model: loading never guesses, and gives what was saved there."""

import os
import pickle
import stat

import numpy as np
import pytest

import paddle_core as pc
from paddle_core.core.errors import AlreadyExistsError, FileAccessError, FormatError, InvalidArgumentError
from tests.systems import needs_links, needs_modes, set_home

from .support import WEIGHTS, X, at_one, dense_model, dense_pir, line, params_bytes, program_bytes, record, write

PAIR = ("m.pdmodel", "m.pdiparams")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("program", ["m.pdmodel", "__model__", "graph.bin"])
@pytest.mark.parametrize("stray", ["other.pdiparams", "weights.bin"])
def test_weights_of_another_name_are_offered_and_not_taken(tmp_path, program, stray):
    model = pc.load(write(tmp_path, {program: program_bytes(), stray: params_bytes()}))
    assert not model.weights
    with pytest.raises(FileNotFoundError, match=f"does not exist; params= names another file, such as '.*{stray}'"):
        model.run({"x": X})


def test_weights_do_not_open_a_program_of_another_name(tmp_path):
    write(tmp_path, {"m.pdmodel": program_bytes(), "other.pdiparams": params_bytes()})
    with pytest.raises(FormatError, match=r"No program of the same name.*params="):
        pc.load("other.pdiparams")


@pytest.mark.parametrize(
    "names", [("__model__", "__params__", "params"), ("__model__", "__params__", "w"), ("m.pdmodel", "m.pdparams", "w")]
)
def test_two_sets_of_weights_are_listed(tmp_path, names):
    contents = {"w": record(WEIGHTS["w"]), "m.pdparams": pickle.dumps(WEIGHTS), names[0]: program_bytes()}
    write(tmp_path, {name: contents.get(name, params_bytes()) for name in names})
    with pytest.raises(InvalidArgumentError, match=f"more than one set of weights: '{names[1]}' and .*params="):
        pc.load(names[0])
    assert pc.load(names[0], weights=False).feed_names == ["x"]
    assert list(pc.load(names[0], params=names[1]).weights) == list(pc.load(names[1]).weights) == ["b", "w"]


def test_a_folder_and_a_prefix_of_one_name_are_both_named():
    line(20, 2).save("net")
    line(10, 1).save("net/m")
    with pytest.raises(InvalidArgumentError, match=r"2 models: 'net\.pdmodel', 'net[/\\]m\.pdmodel'"):
        pc.load("net")
    assert (at_one(pc.load("net/")), at_one(pc.load("net.pdmodel"))) == (11, 22)


def test_what_is_no_model_hides_none(tmp_path):
    line(10, 1).save("net/m")
    write(tmp_path, {"net.json": b'{"threshold": 0.5}', "net/m.json": b"{}", "tool": b"#!/bin/sh", "logs/1": b""})
    line(20, 2).save("tool")
    line(30, 3).save("logs")
    assert [at_one(pc.load(path)) for path in ("net", "net/m", "tool", "logs")] == [11, 11, 22, 33]


def test_a_json_and_a_pdmodel_that_differ_are_two_models(tmp_path):
    pc.load(write(tmp_path, {"m.json": dense_pir().dumps(), "m.pdiparams": params_bytes()})).save("m")
    assert pc.load("m").origin.format == "pdmodel"
    write(tmp_path, {"m.json": dense_pir().dumps().replace(b"1.relu", b"1.tanh")})
    for path in ("m", ".", "m.pdiparams"):
        with pytest.raises(InvalidArgumentError, match=r"2 models.*by its file's name"):
            pc.load(path)
    with pytest.raises(AlreadyExistsError, match=r"also stands for the model in 'm\.json'"):
        dense_model().save("m")


@pytest.mark.parametrize("path", ["net", "fluid/__model__", "fluid/__params__"])
def test_a_save_that_loading_would_not_find_is_refused(tmp_path, path):
    line(10, 1).save("net/m")
    write(tmp_path / "fluid", {"__model__": program_bytes(), "__params__": params_bytes()})
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(AlreadyExistsError, match=rf"save to '{path}\.pdmodel'"):
        line(20, 2).save(path)
    assert sorted(tmp_path.rglob("*")) == before
    line(20, 2).save(f"{path}.pdmodel")
    assert at_one(pc.load(f"{path}.pdmodel")) == 22


@pytest.mark.parametrize("name", ["m.pdiparams", "m.v1.2", ".hidden", "ü" * 122])
def test_a_model_is_loaded_from_where_it_was_saved(name):
    for model, answer in ((line(10, 1), 11), (line(20, 2), 22)):
        model.save(name)
        assert at_one(pc.load(name)) == answer
    assert len(os.listdir()) == 2


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    set_home(monkeypatch, tmp_path / "home")
    model = line(10, 1)
    model.save("~/m")
    pc.save_state(model.program, "~/state", model.scope)
    assert os.listdir() == ["home"]
    assert at_one(pc.load("~/m", params="~/m.pdiparams")) == 11


@needs_modes
def test_saving_keeps_the_modes_of_the_files():
    model = line(10, 1)
    modes = dict(zip((*PAIR, "state"), (0o664, 0o600, 0o640), strict=True))
    for name, mode in modes.items():
        open(name, "w").close()
        os.chmod(name, mode)
    model.save("m")
    pc.save_state(model.program, "state", model.scope)
    assert {name: stat.S_IMODE(os.stat(name).st_mode) for name in modes} == modes


def test_a_read_only_model_is_not_replaced(monkeypatch):
    line(10, 1).save("m")
    monkeypatch.setattr(os, "access", lambda path, mode: not (mode == os.W_OK and path.endswith("m.pdiparams")))
    with pytest.raises(FileAccessError, match=r"m\.pdiparams' cannot be written: it is read-only"):
        line(20, 2).save("m")
    assert at_one(pc.load("m")) == 11


@needs_links
def test_saving_writes_through_links():
    line(10, 1).save("store/v1")
    for name in PAIR:
        os.symlink("store/v1" + name[1:], name)
    os.symlink("store/state", "state")
    (model := line(20, 2)).save("m")
    pc.save_state(model.program, "state", model.scope)
    assert all(map(os.path.islink, (*PAIR, "state")))
    assert sorted(os.listdir("store")) == ["state", "v1.pdiparams", "v1.pdmodel"]
    assert at_one(pc.load("store/v1")) == 22


@needs_links
@pytest.mark.parametrize("name", PAIR)
def test_a_link_to_half_of_another_model_is_not_written_through(name):
    line(10, 1).save("store/m")
    os.symlink(f"store/{name}", name)
    with pytest.raises(AlreadyExistsError, match="not the two files of one model"):
        line(20, 2).save("m")
    assert at_one(pc.load("store/m")) == 11


def test_a_program_alone_is_not_saved_beside_a_state_dict_of_its_name(tmp_path):
    write(tmp_path, {"m.pdparams": pickle.dumps({name: np.zeros_like(array) for name, array in WEIGHTS.items()})})
    with pytest.raises(AlreadyExistsError, match=r"m\.pdparams"):
        pc.loads(program_bytes()).save("m")
