import sys

from paddle_core.cli import entry

sys.exit(entry())
