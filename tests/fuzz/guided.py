"""Coverage-guided fuzzing with Atheris: python -m tests.fuzz.guided TARGET CORPUS [libFuzzer flags]

docs/fuzzing.md has the build and the environment that it needs.
"""

import contextlib
import random
import struct
import sys
from pathlib import Path

import atheris

# Python code is traced only where it parses or plans; C code is traced by the build.
with atheris.instrument_imports(include=["paddle_core.formats", "paddle_core.graph", "paddle_core.planner"]):
    import paddle_core as pc
    import paddle_core.formats.archives
    import paddle_core.formats.pir
    import paddle_core.formats.state_dict
    import paddle_core.formats.tensor_stream

from tests.fuzz import seeds, targets
from tests.fuzz.damage import damaged_archive, damaged_files, damaged_program


def tensor_seeds():
    records = [model.params for model in seeds.protobuf_models() if model.params.startswith(bytes(4))]
    records = [params for params in records if len(params) < 2000]
    rows_header = struct.pack("<IQ2qq", 0, 2, 4, 1, 9)
    by_form = {
        targets.DENSE: records,
        targets.SPARSE: [rows_header + params[12:] for params in records[:10]],
        targets.VOCABULARY: [seeds.model_with_vocabulary().params],
        targets.STATE_DICT: [model.params for model in seeds.state_dict_models()],
    }
    return [bytes([form]) + data for form, inputs in by_form.items() for data in inputs]


SEEDS = {
    "protobuf": lambda: [model.program for model in seeds.protobuf_models()],
    "tensors": tensor_seeds,
    "pir": lambda: [model.program for model in seeds.json_models()],
    "archive": seeds.archives,
    "run": lambda: [model.pack() for model in seeds.protobuf_models() + seeds.json_models()],
}
DAMAGE = {
    "protobuf": damaged_program,
    "pir": damaged_program,
    "archive": damaged_archive,
    "run": lambda data, rng: damaged_files(seeds.Files.unpack(data), rng).pack(),
}


def main(name, corpus, *flags):
    folder = Path(corpus)
    if not folder.exists():
        folder.mkdir(parents=True)
        for number, data in enumerate(dict.fromkeys(SEEDS[name]())):
            (folder / f"seed-{number}").write_bytes(data)

    def test_one(data):
        with contextlib.suppress(pc.PaddleCoreError):
            getattr(targets, name)(data)

    def mutate(data, max_size, seed):
        rng = random.Random(seed)
        if name in DAMAGE and rng.random() < (0.2 if name == "protobuf" else 0.8):
            return DAMAGE[name](data, rng)[:max_size]
        return atheris.Mutate(data, max_size)

    atheris.Setup([sys.argv[0], corpus, *flags], test_one, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[1] not in SEEDS:
        sys.exit(f"{__doc__}\nThe targets are {', '.join(SEEDS)}.")
    main(*sys.argv[1:])
