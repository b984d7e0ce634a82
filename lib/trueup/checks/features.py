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

    def is_only_a_yardstick(field: str, name: str) -> bool:
        """An outcome may be measured against the duration, and is then computed from another column too."""
        columns = set(re.findall(r"(?<![\w.])[A-Za-z_][\w.]*+(?!\s*\()", mapped[field]))
        return len(columns) > 1 and reads("duration_seconds", name)

    leaks = [
        f"`{name}` gives `{field}`"
        for name in config.logs.keep
        for field in _AFTER_RANKING
        if reads(field, name) and not is_only_a_yardstick(field, name)
    ]
    advice = f"{', and '.join(leaks)}, which no model knows when it ranks. Move it from `logs.keep` to `logs.labels`."
    return Check("features known only after the ranking", len(leaks), None, 0, advice, True)
