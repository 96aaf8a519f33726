"""Runs the case tables on paddle_core and on Paddle. ../README.md describes it."""
