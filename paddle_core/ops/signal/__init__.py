"""Fourier transforms, and cutting signals into frames."""
