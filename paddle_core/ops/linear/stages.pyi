"""Checks and folds the stages of a fused convolution or matrix product."""
