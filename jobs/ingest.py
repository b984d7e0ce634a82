"""`trueup ingest` for spark-submit, with the same arguments."""

import sys

from trueup.cli import main

sys.exit(main(["ingest", *sys.argv[1:]]))
