"""`python -m rvp` is the `rvp` command."""

import sys

from rvp.cli import main

sys.exit(main())
