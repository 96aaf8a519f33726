import json
from pathlib import Path

import numpy as np

import paddle_core as pc
from paddle_core.cli import digits
from paddle_core.kernels import cpu
from tests.kernels.network import Network
from tests.kernels.settings import running_on


def test_calibrating_reports_and_writes_a_model(cli, pictures):
    status, out, err = cli("quantize MODEL -o small --input x.npy --tolerance 0.5")
    assert status == 0 and "calibrating: 1 of 1" in err
    assert [line.split()[0] for line in out.splitlines()] == ["Size", "Speed", "Error", "Layers"]
    assert "on 1 sample" in out
    small = pc.load("small")
    assert "quantize_linear" in {op.type for op in small.program.global_block().ops}
    np.testing.assert_allclose(small.run([pictures])[0], pc.load(digits.MODEL).run([pictures])[0], atol=0.02)


def test_layers_left_alone_are_listed(cli, pictures):
    assert "it would spoil the outputs" in cli("quantize MODEL a --input x.npy --tolerance 1e-7").out
    status, out, err = cli("quantize MODEL b --json --no-progress --tolerance inf")
    report = json.loads(out)
    assert status == 0 and "only the weights" in err and "rounding" not in err
    assert report["samples"] == 0 and report["weight_bytes"][1] < report["weight_bytes"][0] / 2


def test_a_bad_sample_writes_nothing(cli, pictures):
    np.save("y.npy", pictures * np.nan)
    status, _, err = cli("quantize MODEL -o small --input x.npy y.npy")
    assert status == 3 and "sample 1: input 'picture' has a NaN" in err
    assert not list(Path().glob("small*"))


def test_not_even_force_overwrites_the_original(cli):
    pc.load(digits.MODEL).save("folder/inference")
    before = Path("folder/inference.pdiparams").read_bytes()
    status, _, err = cli("quantize folder -o folder/../folder/ --force")
    assert status == 3 and "is the original" in err
    assert Path("folder/inference.pdiparams").read_bytes() == before
    assert [cli("quantize folder -o small --force").status for _ in range(2)] == [0, 0]


def test_a_profile_shows_the_number_type_that_ran(cli):
    network = Network()
    network.op("softmax", network.op("matmul_v2", {"X": network.input(2, 96), "Y": network.weight(96, 200)}))
    network.model().save("model")
    with running_on("portable"):
        status, out, err = cli("profile model --precision bfloat16")
        assert status == 0 and "runs in float32" in err and "bfloat16" not in out
        cpu.set_features(["bf16_model"])
        report = json.loads(cli("profile model --precision bfloat16 --json --trace trace.json").out)
    assert sorted((row["position"], row["number_type"]) for row in report["ops"]) == [(1, "bfloat16"), (2, "float32")]
    assert '"number_type": "bfloat16"' in Path("trace.json").read_text("utf-8")
