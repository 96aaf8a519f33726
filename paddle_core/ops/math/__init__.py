"""Elementwise maths, reductions and normalisation."""
