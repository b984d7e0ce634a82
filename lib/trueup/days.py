"""Date arithmetic."""

from dataclasses import dataclass
from datetime import date, timedelta


@dataclass(frozen=True)
class DayRange:
    """The days from `first` to `last`, both included."""

    first: date
    last: date

    def __contains__(self, day: date) -> bool:
        return self.first <= day <= self.last

    def __str__(self) -> str:
        return str(self.first) if self.first == self.last else f"{self.first} to {self.last}"

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1

    def touches(self, other: DayRange) -> bool:
        """Whether the two overlap or adjoin."""
        return (max(self.first, other.first) - min(self.last, other.last)).days <= 1

    def with_window(self, window_days: int) -> DayRange:
        """The days that a fit reads: this range, and the window that ends on its last day."""
        return DayRange(min(self.first, self.last - timedelta(window_days - 1)), self.last)

    def with_rolling_windows(self, window_days: int) -> DayRange:
        """The days that the fits read when each day has its own."""
        return DayRange(self.first - timedelta(window_days - 1), self.last)
