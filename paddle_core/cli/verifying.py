"""paddle-core convert --verify"""

import os
from argparse import Namespace
from collections import Counter
from pathlib import Path
from typing import Any

import paddle_core as pc
from paddle_core.cli.comparing import computed, difference
from paddle_core.cli.inputs import Inputs
from paddle_core.cli.optional import optional_package
from paddle_core.cli.running import named_arrays
from paddle_core.cli.terminal import Exit, count_text, printing_as_messages, show
from paddle_core.core.errors import PreconditionError
from paddle_core.core.op_values import Array


class Verification:
    """Runs a model beside its ONNX file. What it needs is checked first, before any file is written."""

    def __init__(self, model: pc.Model, arguments: Namespace) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        self._runtime = optional_package("onnxruntime", "--verify")
        self._model, self._arguments = model, arguments
        self._inputs = Inputs(model, arguments, make_up=True)

    def run(self, path: str) -> Exit:
        for sample in self._inputs.samples:
            feed, outputs = self._inputs.feed(sample), self._model.fetch_names
            if changes := self._changes(path, feed, outputs):
                show(f"ONNX Runtime gives other results{f' for {sample.label}' * (len(self._inputs.samples) > 1)}")
                show(f"  first part at {self._first_parting(path, feed, changes)}")
                for name, change in changes.items():
                    show(f"  output {name}: {change}")
                return Exit.FOUND
        show(f"ONNX Runtime gives the same results in {count_text(len(self._inputs.samples), 'run')}")
        return Exit.OK

    def _changes(self, source: str | bytes, feed: dict[str, Any], names: list[str], folder: str = "") -> dict[str, str]:
        with printing_as_messages():
            expected = named_arrays(names, self._model.run(feed, names, timeout=self._arguments.timeout))
        # Our own run has converted each input to its declared type.
        converted = dict(zip(feed, self._model.run(feed, list(feed)), strict=True)) if feed else {}
        found = named_arrays(names, self._run_file(source, converted, names, folder))
        changes = {
            name: difference(array, found[name], self._arguments.tolerance) if name in found else "it is missing"
            for name, array in expected.items()
            if not (folder and name in found and found[name].dtype != array.dtype)  # held in float32 between ops
        }
        return {name: change for name, change in changes.items() if change}

    def _run_file(self, source: str | bytes, feed: dict[str, Array], names: list[str], folder: str) -> list[Any]:
        options = self._runtime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = self._arguments.threads or 0, 4
        if folder:
            options.add_session_config_entry("session.model_external_initializers_file_folder_path", folder)
        try:
            session = self._runtime.InferenceSession(source, options, providers=["CPUExecutionProvider"])
            return list(session.run(names, feed))
        except Exception as error:  # its errors share no base
            raise PreconditionError(f"ONNX Runtime cannot run the file: {error}") from None

    def _first_parting(self, path: str, feed: dict[str, Any], outputs: dict[str, str]) -> str:
        """Runs both again, with every tensor that has one meaning in both as an output."""
        onnx = optional_package("onnx", "--verify")
        proto, writers = onnx.load(path, load_external_data=False), computed(self._model)
        made = {name for node in proto.graph.node for name in node.output}
        writes = Counter(name for op in self._model.program.desc.block(0).all_ops() for name in op.output_arg_names())
        shared = [name for name in writers if name in made and (writes[name] == 1 or name in outputs)]
        proto.graph.output.extend(onnx.ValueInfoProto(name=name) for name in shared if name not in outputs)
        changes = self._changes(proto.SerializeToString(), feed, shared, str(Path(path).resolve().parent)) or outputs
        name, change = next(iter(changes.items()))
        return f"{name}{f', from {writers[name].type()}' if name in writers else ''}: {change}"
