"""`trueup export` for spark-submit, with the same arguments."""

import sys

from trueup.cli import main

sys.exit(main(["export", *sys.argv[1:]]))
