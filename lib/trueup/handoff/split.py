"""Which days train, validate and test."""

from collections.abc import Collection
from datetime import date

from trueup.days import DayRange
from trueup.errors import Refusal

PARTS = ["train", "validation", "test"]
_HELD_OUT_SHARE = 0.1


def split_days(days: Collection[date], validation_days: int | None, test_days: int | None) -> dict[str, DayRange]:
    """Only days with rows count."""
    ordered, usual = sorted(days), max(1, round(len(days) * _HELD_OUT_SHARE))
    validation, test = validation_days or usual, test_days or usual
    training = len(ordered) - validation - test
    if training < 1:
        raise Refusal(
            f"The split is by time and needs {validation + test + 1} days with rows, but the range has {len(ordered)}. "
            "Widen --from and --to, or lower --validation-days and --test-days."
        )
    parts = ordered[:training], ordered[training:-test], ordered[-test:]
    return {name: DayRange(part[0], part[-1]) for name, part in zip(PARTS, parts, strict=True)}
