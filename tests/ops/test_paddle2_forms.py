"""An op that is rewritten for Paddle 2.6.2 keeps its result. tests/oracle runs the rewritten ops on Paddle itself."""

from collections import defaultdict
from dataclasses import replace

import pytest

from paddle_core.core.errors import UnsupportedError
from paddle_core.core.registry import Composite, find_op
from paddle_core.formats.legacy import for_paddle2
from paddle_core.formats.legacy.conversion import REWRITES
from paddle_core.formats.legacy.definitions import paddle_op
from paddle_core.formats.versions import ops_of
from tests.ops.case import load_family
from tests.ops.harness import on_core
from tests.ops.harness.catalog import expected_outputs, select
from tests.ops.harness.compare import assert_outputs

VIEWS = ("as_strided", "view_dtype", "view_shape")  # which are always refused


def may_be_rewritten(case):
    definition = find_op(case.op)
    has_rewrite = case.op in REWRITES or isinstance(definition.kernel, Composite)
    return has_rewrite and case.refused is None and case.op not in VIEWS


def converted(family, case_id):
    """The case as a program for Paddle 2.6.2, and the outputs that it should give. None if it is refused."""
    case, expected = load_family(family)[case_id], expected_outputs(family, case_id)
    try:
        program = for_paddle2(on_core.build(case, outputs=expected))
    except UnsupportedError as error:
        assert "Paddle 2.6.2 has no form for" in str(error)
        return None
    written = {name for op in ops_of(program) for name in op.output_arg_names()}
    return program, {name: value for name, value in expected.items() if name in written}


CASES_BY_OP = defaultdict(list)
for parameter in select(may_be_rewritten):
    CASES_BY_OP[load_family(parameter.values[0])[parameter.values[1]].op].append(parameter.values)


@pytest.mark.parametrize("op", CASES_BY_OP)
def test_a_rewritten_op_keeps_its_result(op):
    results = {key: result for key in CASES_BY_OP[op] if (result := converted(*key))}
    assert results, "every case is refused"
    for (family, case_id), (program, expected) in results.items():
        case = replace(load_family(family)[case_id], check_lod=False)
        assert case.compared_names[0] in expected
        assert all(paddle_op(each.type()) for each in ops_of(program)), case_id
        assert for_paddle2(program).serialize_to_string() == program.serialize_to_string(), case_id
        assert_outputs(on_core.run(program, case.feed, list(expected)), expected, case, case_id)
