"""`trueup training-set` for spark-submit, with the same arguments."""

import sys

from trueup.cli import main

sys.exit(main(["training-set", *sys.argv[1:]]))
