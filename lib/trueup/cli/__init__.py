"""The `trueup` command. Spark is imported only once a command needs it, so that `--help` is instant."""

import json
import sys
from collections.abc import Sequence

from trueup.cli.arguments import parse_arguments
from trueup.errors import Refusal, TrueupError


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parse_arguments(argv)
    from trueup.cli import commands

    try:
        commands.execute(arguments)
    except TrueupError as error:
        print(f"trueup: {'refused: ' if isinstance(error, Refusal) else ''}{error}", file=sys.stderr)
        if arguments.json:
            print(json.dumps({"status": "refused" if isinstance(error, Refusal) else "failed", "message": str(error)}))
        return error.exit_code
    except KeyboardInterrupt:
        print("trueup: interrupted. Each table is as its last commit left it.", file=sys.stderr)
        return 1
    return 0
