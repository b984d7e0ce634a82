"""`trueup duration` for spark-submit, with the same arguments."""

import sys

from trueup.cli import main

sys.exit(main(["duration", *sys.argv[1:]]))
