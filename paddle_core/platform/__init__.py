"""All that differs between systems and processors. No other code asks which one this is."""

import os
from collections.abc import Callable

# `os.register_at_fork`, which does nothing on a system that cannot fork.
register_at_fork: Callable[..., None] = getattr(os, "register_at_fork", lambda **handlers: None)
