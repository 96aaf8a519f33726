"""Whatever happens to a save, and whoever looks meanwhile, a prefix holds one whole model."""

import errno
import itertools
import os
import shutil
import signal
import stat
import subprocess
import sys
import threading
import traceback

import pytest

import paddle_core as pc
from paddle_core.core.errors import FileAccessError, MissingFileError
from paddle_core.formats import atomic, locate
from paddle_core.formats.atomic import replacing
from tests.systems import ON_WINDOWS, needs_fork

from .support import at_one, line

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")

FINISHED, FAILED, UNDISTURBED, BROKEN = range(4)
NOT_STEPS = ("os.kill", "os.listdir")  # a kill at a listing leaves what a kill at the next step does
# The earlier model and the new one, as the arguments of `line`.
CHANGES = {
    "both files": ((10, 1), (20, 2)),
    "first save": (None, (20, 2)),
    "weights appear": ((10,), (20, 2)),
    "weights go": ((10, 1), (20,)),
}


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def fail():
    raise OSError(errno.ENOSPC, "No space left on device")


def save_in_child(model, prefix, step, mishap):
    """Python's audit events tell of every operation on a file, apart from a sync."""
    if (child := os.fork()) == 0:
        steps, outcome, sync = itertools.count(), BROKEN, os.fsync

        def count(event, _):
            if event.startswith(("open", "os.", "fcntl.")) and event not in NOT_STEPS and next(steps) == step:
                mishap()

        try:
            os.fsync = lambda descriptor: (sys.audit("os.fsync"), sync(descriptor))
            sys.addaudithook(count)
            model.save(prefix)
            outcome = UNDISTURBED if next(steps) <= step else FINISHED
        except FileAccessError:
            outcome = FAILED
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(outcome)
    outcome = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert outcome != BROKEN
    return outcome


def found_in(folder):
    """The answer of the model there, by its prefix and by its folder; None if there is none."""
    try:
        answer = at_one(pc.load(folder / "m"))
    except MissingFileError:
        return None
    assert at_one(pc.load(folder)) == answer
    return answer


def found_by_other_programs(folder, scratch):
    """They know nothing of the hidden folder."""
    shutil.rmtree(scratch, ignore_errors=True)
    return found_in(shutil.copytree(folder, scratch, ignore=shutil.ignore_patterns(".*")))


@pytest.fixture(autouse=True)
def warm_and_fast(tmp_path, monkeypatch):
    """Imports would count as steps, and a process that is killed loses nothing that was not synced."""
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    line(1, 1).save(tmp_path / "warm-up" / "m")


@needs_fork
@pytest.mark.parametrize(("change", "mishap"), [*((change, kill) for change in CHANGES), ("both files", fail)])
def test_a_mishap_at_any_step_leaves_the_old_model_or_the_new(tmp_path, change, mishap):
    old, new = (arguments and line(*arguments) for arguments in CHANGES[change])
    before, after = old and at_one(old), at_one(new)
    later, seen = line(30, 3), []
    for step in itertools.count():
        (folder := tmp_path / str(step)).mkdir()
        if old:
            old.save(folder / "m")
        if (outcome := save_in_child(new, folder / "m", step, mishap)) == UNDISTURBED:
            break
        seen.append(found_in(folder))
        assert seen[-1] in {FINISHED: [after], FAILED: [before], -signal.SIGKILL: [before, after]}[outcome]
        assert found_by_other_programs(folder, tmp_path / "copy") in ([seen[-1], None] if mishap is kill else seen[-1:])
        later.save(folder / "m")
        assert (found_in(folder), sorted(os.listdir(folder))) == (33, ["m.pdiparams", "m.pdmodel"])
    assert seen.count(before) > 10 and after in seen


@needs_fork
def test_a_save_may_be_killed_while_it_clears_up_after_another(tmp_path):
    killed, first, second = tmp_path / "killed", line(10, 1), line(20, 2)
    for step in itertools.count():  # up to the worst moment, when only the weights are new
        first.save(killed / "m")
        assert save_in_child(second, killed / "m", step, kill) == -signal.SIGKILL
        if (killed / "m.pdiparams").exists() and (killed / ".m.saving" / "old.pdiparams").exists():
            break
    newest, seen = line(30, 3), set()
    for step in itertools.count():
        folder = shutil.copytree(killed, tmp_path / str(step))
        if save_in_child(newest, folder / "m", step, kill) == UNDISTURBED:
            break
        seen.add(found_in(folder))
    assert seen == {11, 33}


@needs_fork
def test_what_another_program_writes_after_a_killed_save_is_the_model(tmp_path):
    first, second = line(10, 1), line(20, 2)
    line(30, 3).save(tmp_path / "theirs" / "m")
    for step in itertools.count():
        first.save((folder := tmp_path / str(step)) / "m")
        if save_in_child(second, folder / "m", step, kill) == UNDISTURBED:
            break
        shutil.copytree(tmp_path / "theirs", folder, dirs_exist_ok=True)
        assert found_in(folder) == 33
        with pytest.raises(FileAccessError), replacing(str(folder / "m"), "the model"):
            fail()
        assert (found_in(folder), sorted(os.listdir(folder))) == (33, ["m.pdiparams", "m.pdmodel"])


KILLED_SAVE = """
import itertools, os, sys
import paddle_core as pc
from paddle_core.formats import atomic

moves, move = itertools.count(), atomic.move
atomic.move = lambda *paths: os._exit(9) if next(moves) == int(sys.argv[1]) else move(*paths)
pc.load("new").save("saved/m")
"""


@pytest.mark.skipif(not ON_WINDOWS, reason="with fork, the tests above try every step")
@pytest.mark.parametrize("moves", range(4))
def test_a_process_that_dies_between_moves_leaves_the_old_model_and_frees_the_lock(tmp_path, moves):
    line(20, 2).save(tmp_path / "new")
    line(10, 1).save((folder := tmp_path / "saved") / "m")
    assert subprocess.run([sys.executable, "-c", KILLED_SAVE, str(moves)], cwd=tmp_path).returncode == 9
    assert found_in(folder) == 11
    assert found_by_other_programs(folder, tmp_path / "copy") in (11, None)
    line(30, 3).save(folder / "m")
    assert (found_in(folder), sorted(os.listdir(folder))) == (33, ["m.pdiparams", "m.pdmodel"])


def test_a_save_between_the_opening_of_the_two_files_does_not_mix_them(tmp_path, monkeypatch):
    line(10, 1).save(tmp_path / "m")
    pending, find_weights = [line(20, 2)], locate.find_weights

    def save_first(*arguments):
        while pending:
            pending.pop().save(tmp_path / "m")
        return find_weights(*arguments)

    monkeypatch.setattr(locate, "find_weights", save_first)
    assert at_one(pc.load(tmp_path / "m")) == 22


def test_loads_succeed_and_are_whole_while_two_others_save(tmp_path):
    versions, failures = [line(10, 1), line(20, 2)], []
    versions[0].save(tmp_path / "m")

    def keep_saving(model):
        try:
            for _ in range(60):
                model.save(tmp_path / "m")
        except Exception as error:
            failures.append(repr(error))

    savers = [threading.Thread(target=keep_saving, args=[model]) for model in versions]
    for saver in savers:
        saver.start()
    try:
        while any(saver.is_alive() for saver in savers):
            assert {at_one(pc.load(path)) for path in (tmp_path, tmp_path / "m")} <= {11, 22}
    finally:
        for saver in savers:
            saver.join()
    assert not failures


@pytest.mark.skipif(ON_WINDOWS, reason="Windows cannot sync a folder")
def test_the_folder_is_synced_once_the_files_are_in_it(tmp_path, monkeypatch):
    synced = []

    def note(descriptor):
        status = os.fstat(descriptor)
        synced.append((status.st_ino, stat.S_ISDIR(status.st_mode) and (tmp_path / "new" / "m.pdmodel").exists()))

    monkeypatch.setattr(os, "fsync", note)
    line(10, 1).save(tmp_path / "new" / "m")
    assert synced[-1] == ((tmp_path / "new").stat().st_ino, True)
    assert {(path.stat().st_ino, False) for path in (tmp_path, *(tmp_path / "new").iterdir())} <= set(synced)


def test_without_locks_a_save_works_but_does_not_touch_anothers_files(tmp_path, monkeypatch):
    def no_locks(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(atomic, "lock", no_locks)
    line(10, 1).save(tmp_path / "m")
    (tmp_path / ".m.saving").mkdir()
    with pytest.raises(FileAccessError, match=r"\.m\.saving' belongs to another save"):
        line(20, 2).save(tmp_path / "m")
    assert at_one(pc.load(tmp_path / "m")) == 11
