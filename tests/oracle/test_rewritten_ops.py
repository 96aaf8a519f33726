"""Paddle 2.6.2 gives our results for the ops that were rewritten for it."""

from dataclasses import replace

import numpy as np

from paddle_core.formats.versions import ops_of
from tests.ops.case import load_family
from tests.ops.harness.compare import assert_outputs
from tests.ops.test_paddle2_forms import CASES_BY_OP, converted

# Paddle fails on some values, which no rewrite can foresee.
DEPENDS_ON_DATA = {
    "gather": lambda case: (case.inputs["Index"][0] < 0).any(),
    "grid_sampler": lambda case: case.inputs["X"][0].ndim == 5 and case.attrs.get("mode") == "nearest",
    "range": lambda case: abs(float(case.inputs["End"][0].item())) > 2**62,
}


def rewritten_cases():
    for family, case_id in (key for keys in CASES_BY_OP.values() for key in keys):
        case = replace(load_family(family)[case_id], check_lod=False)
        program, expected = converted(family, case_id) or (None, {})
        arrays = [*case.feed.values(), *expected.values()]
        if program is None or DEPENDS_ON_DATA.get(case.op, lambda case: False)(case):
            continue
        # Paddle 2.6.2 takes few empty tensors, and has few CPU kernels for half precision.
        is_plain = all(isinstance(each, np.ndarray) and each.size and each.itemsize != 2 for each in arrays)
        if is_plain and (not case.is_recorded or [op.type() for op in ops_of(program)] != [case.op]):
            yield f"{family}-{case_id}".replace(".", "_").replace("/", "_"), (case, program, expected)


def test_rewritten_ops_give_our_results(run_in_paddle, tmp_path):
    cases = dict(rewritten_cases())
    assert len(cases) > 100
    for name, (case, program, expected) in cases.items():
        (tmp_path / f"{name}.pdmodel").write_bytes(program.serialize_to_string())
        np.savez(tmp_path / f"{name}.npz", fetch=list(expected), **case.feed)
    failures = run_in_paddle("run_programs.py", tmp_path)
    for name, (case, _, expected) in cases.items():
        try:
            if name not in failures:
                assert_outputs(dict(np.load(tmp_path / f"{name}.out.npz")), expected, case, name)
        except AssertionError as error:
            failures[name] = " ".join(str(error).split())[:300]
    assert not failures, "\n".join(f"{name}: {why}" for name, why in failures.items())
