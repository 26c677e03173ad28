"""`python -m partlift`."""

import sys

from partlift.cli import main

if __name__ == "__main__":
    sys.exit(main())
