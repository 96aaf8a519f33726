"""Turns a program into a plan: prunes, folds and rewrites its graph, and finds where each tensor dies."""
