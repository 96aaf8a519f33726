"""Reverse-mode differentiation of a ProgramDesc. `framework.backward` is its public face.

forward.py reads the forward blocks, activity.py finds the values that carry a gradient, sweep.py
walks the ops backwards, rules.py turns one op into gradient ops, and tape.py holds the result
until it is complete, so that a failure leaves the program as it was.
"""
