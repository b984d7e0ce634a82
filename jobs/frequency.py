"""`trueup frequency` for spark-submit, with the same arguments."""

import sys

from trueup.cli import main

sys.exit(main(["frequency", *sys.argv[1:]]))
