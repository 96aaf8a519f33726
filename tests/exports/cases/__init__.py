"""What `export.py` has Paddle export. These modules import Paddle; the tests do not import them."""
