"""Ops on images and on the boxes found in them."""
