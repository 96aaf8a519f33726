"""paddle-core check"""

from argparse import Namespace
from collections.abc import Iterator

import numpy as np

import paddle_core as pc
from paddle_core.cli.terminal import Exit, count_text, show, show_json
from paddle_core.core.errors import FormatError, InvalidArgumentError, LimitError, PaddleCoreError
from paddle_core.formats.weights import listing
from paddle_core.graph.lowering import graph_of
from paddle_core.graph.verifier import Finding, verify
from paddle_core.planner.plans import Options, prepare

_MOST_SHOWN = 40


def check(arguments: Namespace) -> Exit:
    try:
        model = pc.load(arguments.model, arguments.params)
    except (FormatError, InvalidArgumentError, LimitError) as error:  # damage is what was asked about
        problems = [str(error)]
    else:
        problems = [*_graph_problems(model), *_weight_problems(model)]
        problems = problems or list(_plan_problems(model))
    if arguments.json:
        show_json({"ok": not problems, "problems": problems})
    else:
        for problem in problems[:_MOST_SHOWN]:
            show(problem)
        more = "; --json lists them all" if len(problems) > _MOST_SHOWN else ""
        show(count_text(len(problems), "problem") + more if problems else "ok")
    return Exit.FOUND if problems else Exit.OK


def _graph_problems(model: pc.Model) -> Iterator[str]:
    """What many ops of one type have in common is said once."""
    findings: dict[tuple[str, str], list[Finding]] = {}
    # A training program does not say what it is fed.
    for finding in verify(graph_of(model.program.desc), inputs_are_known=bool(model.fetch_names)):
        findings.setdefault((finding.node.type if finding.node else "", finding.text), []).append(finding)
    for first, *others in findings.values():
        yield first.describe(len(others))


def _weight_problems(model: pc.Model) -> Iterator[str]:
    if missing := model.weights.missing():
        yield f"these weights are missing: {listing(missing)}"
    for name, array in model.weights.items():
        if array.dtype.kind in "fc" and (count := int(np.isnan(array).sum())):
            yield f"weight {name!r} has {count_text(count, 'NaN')}"


def _plan_problems(model: pc.Model) -> Iterator[str]:
    try:
        prepare(model.program.desc, tuple(model.feed_names), None, Options())
    except PaddleCoreError as error:
        yield str(error)
