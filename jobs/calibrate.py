"""`trueup calibrate` for spark-submit, with the same arguments."""

import sys

from trueup.cli import main

sys.exit(main(["calibrate", *sys.argv[1:]]))
