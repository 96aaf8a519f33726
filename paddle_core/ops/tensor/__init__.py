"""Making, moving and indexing data."""
