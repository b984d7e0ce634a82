"""`trueup propensity` for spark-submit, with the same arguments."""

import sys

from trueup.cli import main

sys.exit(main(["propensity", *sys.argv[1:]]))
