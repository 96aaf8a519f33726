"""Paddle 3's exports give Paddle's results, and between them use every PIR mapping."""

import json

import pytest

import paddle_core as pc
from paddle_core.formats.pir.document import parse
from paddle_core.formats.pir.mappings import all_mappings
from tests.exports.manifest import SMALL_MODULES, digest, faults

from .recorded import recorded_arrays, recorded_cases, recorded_manifests
from .support import assert_matches, numbered
from .test_pir_unexported import UNEXPORTED


@pytest.mark.parametrize("case", recorded_cases())
def test_a_paddle_3_export_matches_paddle(case):
    files, arrays = recorded_cases()[case], recorded_arrays(case)
    model = pc.loads(files["model.json"], files.get("model.pdiparams"))
    assert_matches(model.run({name: arrays[name] for name in model.feed_names}), numbered(arrays, "out"))


def test_every_case_is_recorded_as_it_now_stands():
    manifests = recorded_manifests()
    assert list(faults(manifests, SMALL_MODULES)) == [], "see tests/formats/recorded.py"
    assert {case for manifest in manifests.values() for case in manifest["cases"]} == set(recorded_cases())


def test_an_edited_a_missing_and_a_failed_export_are_faults():
    manifests = {
        "drift": {"digest": digest("indexing"), "cases": {}},
        "indexing": {"digest": digest("indexing"), "cases": {"fine": {}, "broken": {"error": "Paddle crashed"}}},
    }
    assert list(faults(manifests, ["drift", "indexing", "networks"])) == [
        "drift was edited after it was exported",
        "broken: Paddle crashed",
        "networks has not been exported",
    ]


def mapped_name(op_name):
    return op_name.partition(".")[2].removesuffix("_")


def test_every_mapping_has_a_case():
    ops = (op for files in recorded_cases().values() for op in parse(files["model.json"]).main.walk())
    assert sorted(all_mappings().keys() - {mapped_name(op.name) for op in ops} - UNEXPORTED) == []


def stored_ops(region):
    for op in (op for block in region["blocks"] for op in block["ops"]):
        yield op
        for inner in op.get("regions", ()):
            yield from stored_ops(inner)


def has_its_declared_type(stored, declared):
    if (stored["#"] == "0.a_array") != declared.is_array:
        return False
    return declared.tag == "scalar" or all(
        item["#"] == declared.tag for item in (stored["D"] if declared.is_array else [stored])
    )


def test_the_records_give_each_attribute_the_type_that_paddle_writes():
    mappings, seen = all_mappings(), set()
    for files in recorded_cases().values():
        for op in stored_ops(*json.loads(files["model.json"])["program"]["regions"]):
            record = mappings.get(mapped_name(op["#"])) if not op["#"].startswith("0.") else None
            for item in op["A"] if record else ():
                if (declared := record.attrs.get(item["N"])) and has_its_declared_type(item["AT"], declared):
                    seen.add((record.name, item["N"]))
    expected = {
        (record.name, name)
        for record in mappings.values()
        for name, declared in record.attrs.items()
        if declared.written_by == "current" and record.name not in UNEXPORTED
    }
    assert sorted(expected - seen) == []
