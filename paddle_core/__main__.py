import sys

from paddle_core.cli.main import main

sys.exit(main())
