"""Finds the columns whose names suggest one of trueup's fields."""

import re
from collections.abc import Iterable

_ITEM = "item|video|vid|product|prod|prop|doc|document|article|news|listing|content|movie|track|ad|object|result"
_UNIT = "(_(ms|msec|millis|milliseconds|us|s|sec|secs|seconds|min|minutes))?"
# For each field, the likeliest names first. Past the first pattern, a match is only a hint.
_PATTERNS = {
    "timestamp": [
        rf"((event|impression|request|log|server|date)_?)?(timestamp|time|ts){_UNIT}|(shown|created)_at",
        ".*(time|_at|_ts)",
        "date|day|dt",
    ],
    "request_id": ["(request|req|search|srch|query|impression|list|slate|page_?view|rec)_id|request", "rid|qid"],
    "user_id": ["(user|visitor|member|customer)(_id)?|uid", "(client|device|account|cookie)_id"],
    "item_id": [
        f"({_ITEM})_id|item|video|product|sku|asin|vid|impressions?_item",
        f"({_ITEM})(s|_ids)?|id|impressions",
    ],
    "context": [
        "(user_|search_)?query(_text)?|context|seed(_item)?(_id)?|search_term|keywords?",
        "page|category_page|query_id",
    ],
    "segment": ["segment|device(_type)?|platform", "surface|os"],
    "position": ["position|pos|rank|slot|ordinal|(display|item|result)_(position|rank)", "index|idx"],
    "ranker_version": ["(ranker|model)(_(version|id|name))?", "algo(rithm)?|variant|arm|experiment(_id)?"],
    "randomized": ["(is_)?(random(i[sz]ed)?|rand|shuffled?)(_(bool|flag))?"],
    "original_position": ["(original|orig|pre)_(position|pos|rank)"],
    "clicked": ["(is_|was_|has_)?click(ed|s)?(_(bool|flag))?", "label|played|is_play"],
    "watch_seconds": [rf"(watch(ed)?|play(ed)?|view|dwell|listen)_?(time|duration)?{_UNIT}"],
    "duration_seconds": [rf"(({_ITEM})_)?(duration|length){_UNIT}"],
    "date_partition": ["dt|ds|date|day|event_date|p_date"],
    "action": ["(action|event)(_(name|type))?|type"],
}
_PER_SECOND = {
    "min": 1 / 60,
    "minutes": 1 / 60,
    "ms": 1_000,
    "msec": 1_000,
    "millis": 1_000,
    "milliseconds": 1_000,
    "us": 1_000_000,
}


def candidates(field: str, names: Iterable[str]) -> list[tuple[str, bool]]:
    """Each column that may hold the field, and whether its name leaves little doubt."""
    listed = sorted(names, key=lambda name: name.count("`"))
    return [
        (name, rank == 0)
        for rank, pattern in enumerate(_PATTERNS[field])
        for name in listed
        if re.fullmatch(pattern, _words(name))
    ]


def units_per_second(name: str) -> float | None:
    """None where the name gives no unit."""
    unit = _words(name).rpartition("_")[2]
    return 1 if unit in ("s", "sec", "secs", "seconds") else _PER_SECOND.get(unit)


def _words(expression: str) -> str:
    """`playTimeMs`, `Play time (ms)` and `event.play_time_ms` are all play_time_ms."""
    leaf = expression.rpartition("`.`")[2] if "`" in expression else expression.rpartition(".")[2]
    return "_".join(re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", leaf).lower()))
