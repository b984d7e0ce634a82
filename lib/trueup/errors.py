"""Failures that the user can act on. Each message names the cause and the way out."""

from collections.abc import Iterable
from difflib import get_close_matches


class TrueupError(Exception):
    exit_code = 1


class UsageError(TrueupError):
    """Wrong usage, wrong configuration or unreadable input."""

    exit_code = 2


class UnreadableFile(UsageError):
    """The configuration is right, and a file of the logs is broken."""


class Refusal(TrueupError):
    """The data failed a check, or cannot identify a bias."""

    exit_code = 3


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    names = list(choices)
    nearest = get_close_matches(word, names, n=1)
    return f"Did you mean `{nearest[0]}`?" if nearest else f"The choices are: {', '.join(names)}."
