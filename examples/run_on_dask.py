"""Runs one model over many inputs on a Dask cluster. Needs `pip install distributed`.

python examples/run_on_dask.py [SCHEDULER] uses that scheduler, or else starts two workers on this machine.
"""

import sys
import uuid
from collections.abc import Iterable

import numpy as np
from distributed import Client, LocalCluster

import paddle_core as pc
from paddle_core.cli import digits


def predict(model: pc.Model, batch: np.ndarray) -> tuple[np.ndarray, str]:
    """Also tells which copy of the model did the work, to show that each worker keeps its one."""
    copy = vars(model).setdefault("copy_id", uuid.uuid4().hex)
    return model.run([batch])[0], copy


def run_batches(client: Client, model: pc.Model, batches: Iterable[np.ndarray]) -> list[tuple[np.ndarray, str]]:
    # A Model pickles, so scatter can send it to every worker once. Tasks then carry only their batch,
    # and a worker's threads share its weights and its plan.
    (shared,) = client.scatter([model], broadcast=True, hash=False)
    return client.gather([client.submit(predict, shared, batch, pure=False) for batch in batches])


def main() -> None:
    drawn = np.arange(2000) % 10
    batches = np.split(digits.draw(drawn, np.random.RandomState(0)), 40)
    local = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with Client(sys.argv[1] if len(sys.argv) > 1 else LocalCluster(**local)) as client:
        client.run(pc.set_num_threads, 1)  # Dask already keeps every core busy
        results = run_batches(client, pc.load(digits.MODEL), batches)
    right = int((np.concatenate([chances for chances, _ in results]).argmax(axis=1) == drawn).sum())
    print(f"read {right} of {len(drawn)} digits with {len({copy for _, copy in results})} copies of the model")


if __name__ == "__main__":
    main()
