"""`trueup report` for spark-submit, with the same arguments."""

import sys

from trueup.cli import main

sys.exit(main(["report", *sys.argv[1:]]))
