"""What an export cache says of itself. This module does not import Paddle.

Each module of `cases` has a manifest, `paddle3/MODULE.json`, with a digest of its source and an entry for every case.
An entry says how the case was exported, or holds the error that stopped it.
"""

import hashlib
from pathlib import Path

HERE = Path(__file__).parent
MODULES = sorted(path.stem for path in (HERE / "cases").glob("*.py") if path.stem not in ("__init__", "table"))
SMALL_MODULES = [module for module in MODULES if module != "vision_models"]


def digest(module):
    """Changes with the cases, and with the code that makes their inputs and weights, but not with their layout."""
    sources = [HERE / "cases" / f"{module}.py", HERE / "cases" / "table.py", HERE / "saving.py"]
    return hashlib.sha256("".join("".join(path.read_text("utf-8").split()) for path in sources).encode()).hexdigest()


def faults(manifests, modules):
    """Why the exports of these modules cannot be trusted, given their manifests by name."""
    for module in modules:
        if module not in manifests:
            yield f"{module} has not been exported"
        elif manifests[module]["digest"] != digest(module):
            yield f"{module} was edited after it was exported"
        else:
            yield from (f"{name}: {how['error']}" for name, how in manifests[module]["cases"].items() if "error" in how)
