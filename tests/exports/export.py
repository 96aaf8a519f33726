"""Export every case with the Paddle of this interpreter, and record what Paddle computes from each export.

    python -m tests.exports.export CACHE [MODULE ...]

A case lands in CACHE/paddle2/NAME or CACHE/paddle3/NAME, as the model and `io.npz`, and in its module's manifest.
Cases that the cache has are skipped, unless their module has been edited. The exit status is 1 if any case fails.
"""

import argparse
import itertools
import json
import shutil
import sys
import warnings
import zlib  # noqa: F401 - Paddle 2.6.2 aborts if it is the first to load zlib
from functools import partial
from importlib import import_module
from pathlib import Path

import paddle

from .cases.table import CASES
from .manifest import MODULES, SMALL_MODULES, digest
from .run_on_paddle import CPU_SECONDS, run_isolated
from .saving import export

SMALL_SECONDS = 6  # the predictor never ends on some of the loops that Paddle exports


def export_case(case, folder, cpu_seconds):
    """Gives its entry in the manifest. Some layers export only with every dim known, and some fail in the predictor."""
    oracles = ["reference"] if case.reference else ["predictor", "source"]
    error_file, errors = folder / "error.txt", []
    for dynamic, oracle in itertools.product(dict.fromkeys([case.dynamic, False]), oracles):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        if run_isolated(partial(export, case, folder, dynamic, oracle), error_file, cpu_seconds):
            return {"dynamic": dynamic, "oracle": oracle}
        errors.append(error_file.read_text().strip())
    return {"error": errors[0][-600:]}


def export_module(module, root):
    """Gives the names of the cases that failed."""
    before = set(CASES)
    import_module(f"{__package__}.cases.{module}")
    path = root / f"{module}.json"
    stamp = {"digest": digest(module), "paddle": paddle.__version__}
    cached = json.loads(path.read_text()) if path.exists() else {}
    entries = {}
    for name in (name for name in CASES if name not in before):
        entry = cached["cases"].get(name) if stamp.items() <= cached.items() else None
        if entry is None or "error" in entry:
            entry = export_case(CASES[name], root / name, SMALL_SECONDS if module in SMALL_MODULES else CPU_SECONDS)
            print(name, entry, flush=True)
        entries[name] = entry
    root.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({**stamp, "cases": entries}, indent=1))
    return [name for name, entry in entries.items() if "error" in entry]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cache", type=Path)
    parser.add_argument("modules", nargs="*", default=MODULES)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    root = arguments.cache / f"paddle{paddle.__version__[0]}"
    if failed := [name for module in arguments.modules for name in export_module(module, root)]:
        sys.exit(f"these cases failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
