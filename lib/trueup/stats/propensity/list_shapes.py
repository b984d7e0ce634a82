"""Signs, in a sample of lists, that rows were logged or dropped according to their clicks."""

import pandas as pd

from trueup.stats.propensity.counts import UNITS_PER_CLICK, total

SAMPLED_NOTE = "Many rows of the lists are missing. If rows with no click were sampled, the curve is wrong."

_MIN_LISTS = 20
# Short lists that end in a click, beyond chance: as a share of the short lists, and of all lists with a click.
_CUT_SHARE_OF_SHORT, _CUT_SHARE_OF_ALL = 0.5, 0.1
# Slots kept for adverts leave a few gaps, and sampling leaves many.
_SAMPLED_FILL = 0.6


def cut_list_share(counts: pd.DataFrame) -> float:
    """The share of clicked lists that stop at their last click, or 0 where that is too small to matter.

    Only lists shorter than the longest can be cut, so a carousel whose last slot draws the eye is not mistaken for one.
    """
    short = counts[counts.position < counts.position[counts.measure == "clicked_lists"].max()]
    lists, by_chance = total(short, "clicked_lists"), total(short, "chance_of_ending_in_click") / UNITS_PER_CLICK
    excess = total(short, "lists_ending_in_click") - by_chance
    if lists - by_chance < _MIN_LISTS or excess < _CUT_SHARE_OF_SHORT * (lists - by_chance):
        return 0.0
    all_lists = total(counts, "clicked_lists")
    return total(short, "lists_ending_in_click") / all_lists if excess > _CUT_SHARE_OF_ALL * all_lists else 0.0


def seems_sampled(counts: pd.DataFrame) -> bool:
    has_many_gaps = total(counts, "rows_of_lists") < _SAMPLED_FILL * total(counts, "slots_of_lists")
    return has_many_gaps and total(counts, "clicked_lists") >= _MIN_LISTS
