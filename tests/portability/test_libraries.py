import re
from pathlib import Path

from paddle_core import _native
from tests.systems import windows_only


@windows_only
def test_the_extension_needs_no_dll_but_pythons_and_the_systems():
    named = {name.lower().decode() for name in re.findall(rb"([\w-]+)\.dll\0", Path(_native.__file__).read_bytes())}
    assert "kernel32" in named
    assert not [name for name in named if not re.fullmatch(r"kernel32|api-ms-win-.*|python3\d+t?|vcruntime140", name)]
