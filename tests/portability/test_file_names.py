"""Names that some systems treat specially work, or are refused with the reason."""

import itertools
import os
import subprocess
import sys
import threading

import numpy as np
import pytest

import paddle_core as pc
from paddle_core import framework as F
from paddle_core.core.errors import FileAccessError, MissingFileError
from paddle_core.formats import files, variable_paths
from tests.formats.support import at_one, line
from tests.systems import windows_only


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def with_weights(*names):
    """A program, and a scope in which each weight holds its position."""
    program, scope = pc.Program(), pc.Scope()
    for position, name in enumerate(names):
        program.global_block().create_parameter(name=name, shape=[1], dtype="float32")
        scope.var(name).get_tensor().set(np.float32([position]))
    return program, scope


def save_each(folder, *names):
    program, scope = with_weights(*names)
    with F.scope_guard(scope):
        F.save_vars(None, folder, program)


def load_each(folder, *names):
    with F.scope_guard(scope := pc.Scope()):
        F.load_vars(None, folder, with_weights(*names)[0])
    return [scope[name].get_tensor().numpy().item() for name in names]


@pytest.mark.parametrize("folder", ["模型 目录", "/".join(["long-name" * 10] * 4)], ids=["chinese", "long"])
def test_models_are_saved_and_loaded_there(folder):
    for model, answer in ((line(10, 1), 11), (line(20, 2), 22)):
        model.save(f"{folder}/识别")
        assert at_one(pc.load(f"{folder}/识别")) == at_one(pc.load(folder)) == answer
    save_each(f"{folder}/each", "权重", "scope/b")
    assert load_each(f"{folder}/each", "权重", "scope/b") == [0, 1]


def test_weights_that_differ_only_in_case_never_share_a_file(tmp_path):
    (tmp_path / "trial").touch()
    if not (tmp_path / "TRIAL").exists():
        save_each("each", "w", "W")
        assert load_each("each", "w", "W") == [0, 1]
        return
    with pytest.raises(FileAccessError, match=r"'W' and 'w' would share one file.*ignores case"):
        save_each("each", "a", "w", "W")
    assert os.listdir() == ["trial"]
    save_each("each", "w")
    with pytest.raises(FileAccessError, match="'W' and 'w' would share one file"):
        load_each("each", "w", "W")


def test_one_file_is_not_read_for_two_weights(monkeypatch):
    """As on a file system that ignores case, whatever this one does."""
    save_each("each", "scope/w")
    monkeypatch.setattr(variable_paths, "is_file", lambda path: os.path.isfile(path.lower()))
    with pytest.raises(FileAccessError, match="would share one file"):
        variable_paths.paths_to_read("each", ["scope/w", "Scope/w"])


@windows_only
@pytest.mark.parametrize(
    ("name", "reason"),
    [
        *(("nul", "reserves the name NUL"), ("con.v2", "reserves the name CON"), ("Com1/m", "reserves the name COM1")),
        *(("m:v2", "allows no ':'"), ("m?", r"allows no '\?'"), ("folder./m", "drops a dot or a space")),
    ],
)
def test_a_name_that_windows_reserves_is_refused(name, reason):
    for use in (line(10, 1).save, pc.load):
        with pytest.raises(MissingFileError, match=f"cannot name a file: Windows {reason}"):
            use(f"models/{name}")
    with pytest.raises(FileAccessError, match=f"cannot have a file of its own: Windows {reason}"):
        save_each("each", "a", f"scope/{name}")
    assert not os.listdir()


@windows_only
def test_a_prefix_may_differ_in_case_from_the_files_that_it_replaces():
    line(10, 1).save("m")
    os.remove("m.pdiparams")
    line(20, 2).save("M")
    assert at_one(pc.load("m")) == 22


@windows_only
def test_a_drive_that_is_absent_is_an_error():
    with pytest.raises(FileAccessError, match="cannot be written"):
        line(10, 1).save("B:/models/m")


@windows_only
def test_a_file_that_another_process_holds_open_is_named_and_nothing_is_lost():
    line(10, 1).save("m")
    hold = "with open('m.pdiparams', 'rb'): print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", hold], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        with pytest.raises(FileAccessError, match=r"another program has '.*m\.pdiparams' open"):
            line(20, 2).save("m")
        holder.communicate(b"\n")
    assert (at_one(pc.load("m")), sorted(os.listdir())) == (11, ["m.pdiparams", "m.pdmodel"])


def test_a_save_outlasts_a_program_that_looks_at_the_file():
    line(10, 1).save("m")
    with open("m.pdmodel", "rb") as held:
        (closing := threading.Timer(0.1, held.close)).start()
        line(20, 2).save("m")
        closing.join()
    assert at_one(pc.load("m")) == 22


def test_a_load_that_is_under_way_does_not_stop_a_save():
    line(10, 1).save("m")
    with files.from_file("m.pdiparams") as source:
        before = source.peek(source.size)
        for model, answer in ((line(20, 2), 22), (line(30, 3), 33)):
            model.save("m")
            assert at_one(pc.load("m")) == answer
        assert source.stream.read() == before and not source.is_current()
    line(10, 1).save("m")
    assert sorted(os.listdir()) == ["m.pdiparams", "m.pdmodel"]


@windows_only
def test_a_file_that_another_save_moves_aside_is_not_taken_for_a_link(monkeypatch):
    line(10, 1).save("m")
    realpath = os.path.realpath

    def name_once_moved(path):
        return realpath(".m.saving/old.pdmodel" if path.endswith("m.pdmodel") else path)

    with monkeypatch.context() as patch:
        patch.setattr(os.path, "realpath", name_once_moved)
        line(20, 2).save("m")
    assert at_one(pc.load("m")) == 22


@windows_only
def test_a_save_waits_for_a_folder_that_the_last_save_is_trying_to_remove(monkeypatch):
    listdir, is_busy = os.listdir, itertools.cycle([True, False])

    def list_unless_busy(path):
        if path.endswith(".saving") and next(is_busy):
            raise OSError(0, "Sharing violation", path, 32)
        return listdir(path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "listdir", list_unless_busy)
        line(10, 1).save("m")
    assert (at_one(pc.load("m")), sorted(os.listdir())) == (11, ["m.pdiparams", "m.pdmodel"])
