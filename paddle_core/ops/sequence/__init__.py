"""Recurrent layers, and ops on sequences: packed with a LoD, or padded."""
