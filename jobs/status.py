"""`trueup status` for spark-submit, with the same arguments."""

import sys

from trueup.cli import main

sys.exit(main(["status", *sys.argv[1:]]))
