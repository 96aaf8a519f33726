"""Pooling, resampling, detection and quantisation."""
