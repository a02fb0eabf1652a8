"""``python -m pmbelm`` runs the command line."""

import sys

from pmbelm.cli import main

if __name__ == "__main__":
    sys.exit(main())
