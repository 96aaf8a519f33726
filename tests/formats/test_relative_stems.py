"""A relative prefix is written where reading it leads."""

import pytest

import paddle_core.framework as F
from paddle_core.formats.atomic import replacing
from tests.systems import ON_WINDOWS


@pytest.mark.parametrize("stem", ["m", "new/folders/m"])
def test_a_relative_stem_starts_in_the_working_folder(tmp_path, monkeypatch, stem):
    monkeypatch.chdir(tmp_path)
    with replacing(stem, "the file") as replacement:
        replacement.stage(".bin", lambda stream: stream.write(b"new"))
    assert (tmp_path / f"{stem}.bin").read_bytes() == b"new"


@pytest.mark.skipif(ON_WINDOWS, reason="Windows takes out `..` before it follows links")
def test_a_checkpoint_goes_to_the_parent_of_a_linked_folder(tmp_path, monkeypatch):
    (tmp_path / "disk" / "data").mkdir(parents=True)
    (tmp_path / "data").symlink_to("disk/data")
    (tmp_path / "run.pdparams").write_bytes(b"another run")
    monkeypatch.chdir(tmp_path)
    F.save(F.Program(), "data/../run")
    assert (tmp_path / "run.pdparams").read_bytes() == b"another run"
    assert F.load_program_state("data/../run") == {}
