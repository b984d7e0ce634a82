"""Guesses which column holds each field, from its name and its values."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from trueup.limits import MAX_POSITION
from trueup.onboarding.names import candidates, units_per_second

_FLAGS = {"true": 1, "yes": 1, "false": 0, "no": 0}
_TIME = r"\d{10,19}(\.\d+)?|\d\.\d+E\d+|(19|20)\d{6}|.*\d[-/.]\d\d?[-/.]\d.*|.*[A-Za-z]{3}.* \d{4}.*"
_MOSTLY = 0.9
# Typical plays and lengths are under half an hour, and over two seconds.
_MOST_SECONDS = 2_000
_AUTOPLAY_SHARE, _MAX_SEGMENTS = 0.5, 12


@dataclass(frozen=True)
class Guess:
    """A guess that is not `used` is written as a comment. `doubt` says what the user should check."""

    value: str
    doubt: str = ""
    used: bool = True


def guess_columns(sample: pd.DataFrame) -> dict[str, Guess]:
    """`sample` holds text, and its columns are named by the SQL that reads them."""
    found: dict[str, Guess] = {}
    for field, fits in _FITS.items():
        free = [name for name in sample if name not in {guess.value for guess in found.values()}]
        options = {name: sure for name, sure in candidates(field, free)[::-1] if fits(sample[name].dropna())}
        if names := [name for name, _ in candidates(field, options)]:
            rivals = [name for name in dict.fromkeys(names) if name != names[0] and options[name]]
            doubt = f"or is it {', '.join(rivals)}?" if rivals else "" if options[names[0]] else "going by a vague name"
            found[field] = Guess(names[0], doubt)
    if "timestamp" not in found and (name := next((name for name in sample if _is_time(sample[name].dropna())), None)):
        found["timestamp"] = Guess(name, "the first column whose values look like times")
    if "request_id" in found and "user_id" in found:
        users = sample.groupby(found["request_id"].value)[found["user_id"].value].transform("nunique")
        if (users > 1).mean() > 1 - _MOSTLY:
            found.setdefault(
                "context", Guess(found.pop("request_id").value, "several users share one, so it is no request")
            )
    columns = {field: sample[guess.value] for field, guess in found.items()}
    return found | _positions(found, columns) | _units(found, columns) | _autoplay(found, columns)


def numbers(values: pd.Series) -> pd.Series:
    return pd.to_numeric(
        values.str.lower().replace(_FLAGS.keys(), list(map(str, _FLAGS.values()))).str.replace(",", "."),
        errors="coerce",
    )


def _mostly(test: Callable[[pd.Series], pd.Series]) -> Callable[[pd.Series], bool]:
    return lambda values: len(values) > 0 and test(values).mean() > _MOSTLY


_is_time = _mostly(lambda values: values.str.fullmatch(_TIME))
_is_filled = _mostly(lambda values: values.str.strip() != "")
_is_flag = _mostly(lambda values: numbers(values).isin([0, 1]))
_is_slot = _mostly(lambda values: numbers(values).isin(range(MAX_POSITION + 1)))
_is_amount = _mostly(lambda values: numbers(values) >= 0)
_FITS: dict[str, Callable[[pd.Series], bool]] = {
    "timestamp": _is_time,
    "request_id": _is_filled,
    "user_id": _is_filled,
    "item_id": _is_filled,
    "context": _is_filled,
    "segment": lambda values: 1 < values.nunique() <= _MAX_SEGMENTS,
    "position": _is_slot,
    "ranker_version": _is_filled,
    "randomized": _is_flag,
    "original_position": _is_slot,
    "clicked": _is_flag,
    "watch_seconds": lambda values: _is_amount(values) and not _is_flag(values),
    "duration_seconds": _is_amount,
}


def _positions(found: dict[str, Guess], columns: dict[str, pd.Series]) -> dict[str, Guess]:
    if "position" not in found:
        return {
            name: Guess(found[name].value, "needs `position`", False) for name in found.keys() & {"original_position"}
        }
    slots = numbers(columns["position"])
    zeros, ones = (slots == 0).sum(), (slots == 1).sum()
    if zeros <= 0.01 * ones:
        return {}
    doubt = "" if zeros >= 0.9 * ones else "only some lists start at 0. Do different applications count differently?"
    shifted = found.keys() & {"position", "original_position"}
    return {name: Guess(f"{found[name].value} + 1", doubt or found[name].doubt) for name in shifted}


def _units(found: dict[str, Guess], columns: dict[str, pd.Series]) -> dict[str, Guess]:
    guesses = {}
    for field in found.keys() & {"watch_seconds", "duration_seconds"}:
        name, amounts = found[field].value, numbers(columns[field])
        typical, per_second, doubt = amounts[amounts > 0].median(), units_per_second(name), found[field].doubt
        if per_second is None:
            per_second = 1_000 if typical > _MOST_SECONDS else 1
            doubt = f"taken as {'milli' * (per_second > 1)}seconds, since a typical value is {typical:,.0f}"
        scale = f" / {per_second}" if per_second > 1 else f" * {1 / per_second:.0f}" * (per_second < 1)
        guesses[field] = Guess(name + scale, doubt)
    if "watch_seconds" in guesses and "clicked" in found:
        unknown = columns["watch_seconds"][numbers(columns["clicked"]) == 1].isna().mean()
        if unknown > 0.05:
            doubt = f"{unknown:.0%} of the clicks have none. If that means zero, wrap it in coalesce(..., 0)"
            guesses["watch_seconds"] = Guess(guesses["watch_seconds"].value, doubt)
    return guesses


def _autoplay(found: dict[str, Guess], columns: dict[str, pd.Series]) -> dict[str, Guess]:
    if not {"clicked", "watch_seconds"} <= found.keys():
        return {}
    share = (numbers(columns["watch_seconds"])[numbers(columns["clicked"]) == 0] > 0).mean()
    doubt = f"left out, since {share:.0%} of the rows with no click were watched, as in an autoplay feed"
    return {"clicked": Guess(found["clicked"].value, doubt, used=False)} if share > _AUTOPLAY_SHARE else {}
