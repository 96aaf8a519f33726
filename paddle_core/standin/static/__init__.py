"""Where Paddle's static-graph API differs from `framework`: defaults, error classes and private names.

`standin.static_names` says which of Paddle's modules has each name.
"""
