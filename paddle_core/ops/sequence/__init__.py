"""Recurrent layers, LoD sequence ops and decoding."""
