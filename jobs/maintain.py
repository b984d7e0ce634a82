"""`trueup maintain` for spark-submit, with the same arguments."""

import sys

from trueup.cli import main

sys.exit(main(["maintain", *sys.argv[1:]]))
