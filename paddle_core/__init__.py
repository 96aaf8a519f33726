"""PaddlePaddle's static-graph core as a small, embeddable Cython library."""
