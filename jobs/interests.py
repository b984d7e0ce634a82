"""`trueup interests` for spark-submit, with the same arguments."""

import sys

from trueup.cli import main

sys.exit(main(["interests", *sys.argv[1:]]))
