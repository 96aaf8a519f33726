import pytest

import paddle_core as pc

from .recorded import recorded_arrays, recorded_cases
from .support import assert_matches, numbered


@pytest.mark.parametrize("case", recorded_cases())
def test_a_paddle_3_export_matches_paddle(case):
    files, arrays = recorded_cases()[case], recorded_arrays(case)
    model = pc.loads(files["model.json"], files.get("model.pdiparams"))
    assert_matches(model.run({name: arrays[name] for name in model.feed_names}), numbered(arrays, "out"))
