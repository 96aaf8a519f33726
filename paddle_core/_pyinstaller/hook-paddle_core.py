"""Bundles every module of paddle_core, since compiled modules and lazy imports hide them from PyInstaller."""

from PyInstaller.utils.hooks import collect_data_files, collect_submodules

from paddle_core._pyinstaller import IMPORTED_BY_EXTENSIONS

# The command line would bring in matplotlib. It is bundled if the script imports it.
_LEFT_OUT = ("paddle_core.cli", "paddle_core.__main__", "paddle_core._pyinstaller")

hiddenimports = collect_submodules("paddle_core", lambda name: not name.startswith(_LEFT_OUT)) + IMPORTED_BY_EXTENSIONS
datas = collect_data_files("paddle_core", includes=["**/*.pdmodel", "**/*.pdiparams", "**/*.json"])
