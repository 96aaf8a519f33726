"""paddle-core inspect"""

from argparse import Namespace
from collections import Counter
from typing import Any

from paddle_core.cli.terminal import count_text, shape_text, show, show_json, show_table, size_text
from paddle_core.cli.variables import declared
from paddle_core.core import OpDesc, ProgramDesc
from paddle_core.core.errors import PaddleCoreError, UnsupportedError
from paddle_core.formats.loading import Loaded, load_files
from paddle_core.formats.weight_map import Weights
from paddle_core.graph.binding import bind_op, definition_of


def inspect(arguments: Namespace) -> None:
    loaded = load_files(arguments.model, arguments.params, True)  # a Model would cost the import of `framework`
    report = describe(loaded)
    if arguments.full:
        from paddle_core.framework import Program

        report["listing"] = str(Program(loaded.program)).splitlines()
    (show_json if arguments.json else _show)(report)


def all_ops(program: ProgramDesc) -> list[OpDesc]:
    return [op for index in range(program.num_blocks()) for op in program.block(index).all_ops()]


def op_counts(program: ProgramDesc) -> Counter[str]:
    return Counter(op_type for op in all_ops(program) if (op_type := op.type()) not in ("feed", "fetch"))


def problem_with(op: OpDesc) -> PaddleCoreError | None:
    """Why the op could not run, as far as can be told without its inputs."""
    try:
        definition = definition_of(op.type())
        if definition.kernel is not None:
            bind_op(definition, op)
    except PaddleCoreError as error:
        return error
    return None


def describe(loaded: Loaded) -> dict[str, Any]:
    program, scope, origin = loaded
    weights = Weights(program, scope)
    arrays = list(weights.values())
    problems = ((op.type(), problem_with(op)) for op in all_ops(program))
    return {
        **origin._asdict(),
        "inputs": [declared(program.block(0), name)._asdict() for name in program.get_feed_target_names()],
        "outputs": [declared(program.block(0), name)._asdict() for name in program.get_fetch_target_names()],
        "blocks": program.num_blocks(),
        "ops": dict(sorted(op_counts(program).items(), key=lambda item: (-item[1], item[0]))),
        "weights": {
            "tensors": len(arrays),
            "elements": sum(array.size for array in arrays),
            "bytes": sum(array.nbytes for array in arrays),
            "missing": len(weights.missing()),
        },
        "unsupported_ops": {name: str(error) for name, error in problems if isinstance(error, UnsupportedError)},
    }


def _show(report: dict[str, Any]) -> None:
    weights = report["weights"]
    held = f"{count_text(weights['tensors'], 'tensor')}, {weights['elements']:,} numbers, {size_text(weights['bytes'])}"
    if weights["missing"]:
        held = f"{held}; {weights['missing']} missing" if weights["tensors"] else f"none found for {weights['missing']}"
    ops = report["ops"]
    summary = [
        ("Program", report["program_file"]),
        ("Format", report["format"]),
        ("Writer", report["writer_version"] or "not recorded"),
        ("Weights", held),
        ("Ops", f"{sum(ops.values()):,} of {count_text(len(ops), 'type')}, in {count_text(report['blocks'], 'block')}"),
        ("Unsupported", ", ".join(report["unsupported_ops"]) or "none"),
    ]
    show_table(summary, indent="")
    for title in ("inputs", "outputs"):
        show()
        show(title.capitalize())
        show_table(
            (
                item["name"],
                item["dtype"],
                shape_text(item["shape"]),
                f"LoD level {item['lod_level']}" * bool(item["lod_level"]),
            )
            for item in report[title]
        )
    show()
    show("Ops")
    show_table(((count, name, report["unsupported_ops"].get(name, "")) for name, count in ops.items()), right=[0])
    if "listing" in report:
        for line in ("", *report["listing"]):
            show(line)
