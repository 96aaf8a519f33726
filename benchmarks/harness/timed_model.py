"""Loads a shared model, and then for each thread count that it reads prints the best time of a run.

It needs only paddle_core, so that it runs under Wine too, where no process can be stopped between calls.
"""

import sys

import numpy as np
from timing import best_time

import paddle_core as pc

model, shape = pc.load(sys.argv[1]), [int(dim) for dim in sys.argv[2:]]
feed = [np.random.default_rng(0).standard_normal(shape, np.float32)]
for line in sys.stdin:
    pc.set_num_threads(int(line))
    print(best_time(lambda: model.run(feed), 0.3), flush=True)
