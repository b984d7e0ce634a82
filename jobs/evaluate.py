"""`trueup evaluate` for spark-submit, with the same arguments."""

import sys

from trueup.cli import main

sys.exit(main(["evaluate", *sys.argv[1:]]))
