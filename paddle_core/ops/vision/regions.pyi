"""Pooling features from regions of interest."""
