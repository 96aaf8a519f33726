"""Optimisers, losses and random numbers."""
