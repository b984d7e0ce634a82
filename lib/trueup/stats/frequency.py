"""How much each day's positives count."""

from collections.abc import Mapping
from datetime import date

# Keeps the oldest days' weights, and so every probability, above zero in a double.
_MOST_HALVINGS = 800


def day_weights(positives: Mapping[date, int], half_life_days: float | None) -> dict[date, float]:
    """Shares do not depend on the day that has weight 1, so it is the last day with a positive."""
    if half_life_days is None:
        return dict.fromkeys(positives, 1.0)
    anchor = max(day for day, count in positives.items() if count > 0)
    halvings = {day: max((anchor - day).days, 0) / half_life_days for day in positives}
    return {day: 0.5 ** min(count, _MOST_HALVINGS) for day, count in halvings.items()}


def effective_positives(positives: Mapping[date, int], half_life_days: float) -> float:
    """How many positives of equal weight would be as precise as the decayed ones."""
    weights = day_weights(positives, half_life_days)
    weight = sum(count * weights[day] for day, count in positives.items())
    return weight**2 / sum(count * weights[day] ** 2 for day, count in positives.items())


def decayed_total(positives: Mapping[date, int], half_life_days: float | None) -> float:
    weights = day_weights(positives, half_life_days)
    return sum(positives[day] * weights[day] for day in sorted(positives))
