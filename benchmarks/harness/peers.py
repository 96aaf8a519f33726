"""Each peer lives in a virtual environment of its own, made on first use."""

import os
import subprocess
import sys
from pathlib import Path

# Timed processes start here. At the top of a clone, its sources would hide an installed paddle_core.
BENCHMARKS = Path(__file__).resolve().parents[1]
HOME = Path(os.environ.get("PADDLE_CORE_PEERS", BENCHMARKS / ".peers")).absolute()
SHARED = Path(os.environ.get("PADDLE_CORE_SHARED", BENCHMARKS.parents[1] / "shared")).absolute()

OURS = "ours"
_REQUIREMENTS = {
    "paddle2": ["paddlepaddle==2.6.2", "numpy<2", "setuptools", "paddle2onnx==1.3.1"],
    "paddle3": ["paddlepaddle==3.3.1", "setuptools"],
    "openvino": ["openvino"],
    "onnxruntime": ["onnxruntime", "onnx"],
}


def python_of(peer: str) -> str:
    """The interpreter that has `peer` installed."""
    if peer == OURS:
        return sys.executable
    folder = HOME / peer
    python, ready = folder / "bin" / "python", folder / "ready"
    if not ready.exists():
        print(f"installing {peer} into {folder}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *_REQUIREMENTS[peer]], check=True)
        if peer == "openvino":  # it would report usage
            subprocess.run([python, "-m", "pip", "uninstall", "--quiet", "--yes", "openvino-telemetry"], check=True)
        ready.touch()
    return str(python)


def environment() -> dict[str, str]:
    """For a process that is timed: no telemetry, and no setting that slows OpenBLAS or imports."""
    dropped = ("OPENBLAS_", "PYTHONDONTWRITEBYTECODE")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
    path = os.pathsep.join(filter(None, [str(BENCHMARKS), os.environ.get("PYTHONPATH")]))
    return {**inherited, "ORT_DISABLE_TELEMETRY": "1", "GLOG_minloglevel": "2", "PYTHONPATH": path}


def work_folder(name: str) -> Path:
    """Where a suite keeps what it converts or exports, from one run to the next."""
    folder = HOME / "files" / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def real_model(name: str) -> Path:
    folder = SHARED / "models" / name
    if not folder.is_dir():
        raise SystemExit(f"{folder} is missing; PADDLE_CORE_SHARED names the folder that holds models/")
    return folder
