"""``python -m seqrec`` is the ``seqrec`` command."""

import sys

from seqrec.cli import main

if __name__ == "__main__":
    sys.exit(main())
