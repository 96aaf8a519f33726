"""Checks and folds the steps of a fused convolution or matrix product."""
