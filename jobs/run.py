"""`trueup run` for spark-submit, with the same arguments."""

import sys

from trueup.cli import main

sys.exit(main(["run", *sys.argv[1:]]))
