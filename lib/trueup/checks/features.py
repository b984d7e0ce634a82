"""Keeps what is known only after the impression out of a model's features."""

import re

from trueup.checks.figures import Check
from trueup.config import Config
from trueup.frames import comparable

_AFTER_RANKING = ["clicked", "watch_seconds", "position", "original_position"]


def leak_check(config: Config) -> Check:
    mapped = config.logs.columns.mapped

    def reads(field: str, name: str) -> bool:
        expression = re.sub(r"'[^']*'|`", "", mapped.get(field, ""))
        words = "[ _]".join(map(re.escape, comparable(name).split("_")))
        return bool(re.search(rf"(?<![\w.]){words}(?!\w)", expression, re.IGNORECASE))

    # A watch time may be logged as a share of the duration, and is then computed from two columns.
    is_share = len(re.findall(r"(?<![\w.])[A-Za-z_][\w.]*+(?!\s*\()", mapped.get("watch_seconds", ""))) > 1
    leaks = [
        f"`{name}` gives `{field}`"
        for name in config.logs.keep
        for field in _AFTER_RANKING
        if reads(field, name) and not (field == "watch_seconds" and is_share and reads("duration_seconds", name))
    ]
    advice = f"{', and '.join(leaks)}, which no model knows when it ranks. Move it from `logs.keep` to `logs.labels`."
    return Check("features known only after the ranking", len(leaks), None, 0, advice, True)
