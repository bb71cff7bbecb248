"""`python -m facetsense` is the `facetsense` command."""

import sys

from facetsense.cli import main

if __name__ == "__main__":
    sys.exit(main())
