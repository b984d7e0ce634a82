"""Before and after for each bias: the same model and features, with only the labels and weights changed."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from trueup.handoff.judging import compare_orders, verdict_of
from trueup.handoff.models import Floats, encoded, predict, train

MIN_JUDGED_POSITIVES = 100
_DRAWN_ITEMS, _MAX_RETRIEVALS, _POOLED_LIST = 20, 20_000, 20
_TEST = 2


@dataclass
class Experiment:
    """`rows` is a sample with `part`, `request`, `cluster`, `seconds`, the training set's columns and any `outcome`."""

    rows: pd.DataFrame
    features: Sequence[str]
    biases: Collection[str]
    judge: str | None
    has_watch_time: bool
    _scores: dict[tuple[str, bool], Floats] = field(default_factory=dict)

    def comparisons(self) -> Iterator[dict[str, Any]]:
        main = "seconds" if self.has_watch_time else "clicked"
        pairs = {
            "clickbait": ("clicks against watch time", ("clicked", True), ("seconds", True)),
            "position": ("no weights against ipw", (main, False), (main, True)),
            "duration": ("watch time against the duration label", ("seconds", True), ("duration_label", True)),
        }
        for bias, (labels, before, after) in pairs.items():
            if bias in self.biases:
                yield {"bias": bias, "labels": labels, **self._judged(bias, main, before, after)}
        yield {"bias": "popularity", "labels": "in-batch negatives, without and with logQ", **self._retrieval()}

    def _judged(self, bias: str, main: str, before: tuple[str, bool], after: tuple[str, bool]) -> dict[str, Any]:
        rows, is_shuffled = self._judged_rows
        is_weighted = "position" in self.biases and not is_shuffled
        outcome = rows["outcome" if self.judge else main] * (rows.ipw if is_weighted else 1)
        judge = f"`{self.judge}`" if self.judge else "watch time" if self.has_watch_time else "clicks"
        judge += " on shuffled lists" if is_shuffled else ", weighted by ipw" if is_weighted else ""
        caveat = "the judge uses the curve under test; shuffled traffic would not" * (
            bias == "position" and is_weighted
        )
        if bias == "clickbait" and not self.judge:
            caveat = "the judge is the corrected label's own kind; --judge names another"
        if has_no_judge := bias == "duration" and not self.judge:
            outcome, judge = rows.duration_seconds.fillna(rows.duration_seconds.mean()), "the items' duration"
        if (outcome > 0).sum() < MIN_JUDGED_POSITIVES:
            return {"judge": judge, "verdict": "not judged: the test days have too few outcomes in lists"}
        figures = compare_orders(rows.assign(outcome=outcome), *(self._scored(*labels) for labels in (before, after)))
        verdict = "not judged: 1 is free of duration, and --judge says whether that helps" * has_no_judge
        return {"judge": judge, **figures, "verdict": verdict or verdict_of(figures["change"]), "caveat": caveat}

    @cached_property
    def _judged_rows(self) -> tuple[pd.DataFrame, bool]:
        test = self.rows[(self.rows.part == _TEST) & (self.rows.outcome.notna() if self.judge else True)]
        positives = test["outcome" if self.judge else "clicked"] > 0
        is_shuffled = (test.randomized & positives).sum() >= MIN_JUDGED_POSITIVES
        test = test[test.randomized] if is_shuffled else test
        # A feed that logs one item a request has its lists by user, and failing that by lot.
        keys = [test.request, test.cluster, pd.Series(np.arange(len(test)) // _POOLED_LIST, test.index)]
        key = next((key for key in keys if key.duplicated(keep=False).mean() > 0.5), keys[-1])
        return test.assign(list=key)[key.duplicated(keep=False)], is_shuffled

    @cached_property
    def _encoded(self) -> pd.DataFrame:
        return encoded(self.rows, self.features)

    def _scored(self, target: str, with_ipw: bool) -> Floats:
        if (target, with_ipw) not in self._scores:
            value = self.rows[target].astype(float) * (self.rows.ipw if with_ipw else 1)
            part = self.rows.part.where(value.notna())
            model = train(self._encoded, value / (1 + value), 1 + value, part)
            self._scores[target, with_ipw] = predict(model, self._encoded.loc[self._judged_rows[0].index])
        return self._scores[target, with_ipw]

    def _retrieval(self) -> dict[str, Any]:
        """Each click against another click's item, as in a batch. The judge is a click among items drawn evenly."""
        rng, judge = np.random.default_rng(0), f"each click among {_DRAWN_ITEMS} random items"
        clicks = self.rows[self.rows.clicked]
        known, test = clicks[clicks.part < _TEST], clicks[clicks.part == _TEST]
        items = known[known.part == 0].drop_duplicates("item_id").item_id
        test = test[test.item_id.isin(items)].head(_MAX_RETRIEVALS)
        if len(test) < MIN_JUDGED_POSITIVES:
            return {"judge": judge, "verdict": "not judged: the test days have too few clicks on known items"}
        others = known.iloc[rng.choice(np.flatnonzero(known.part == 0), len(known))]
        pairs = pd.concat(
            [known.assign(outcome=1), known.assign(outcome=0, item_id=others.item_id.array, log_q=others.log_q.array)]
        )
        drawn = test.loc[test.index.repeat(_DRAWN_ITEMS)].assign(
            outcome=0, item_id=rng.choice(items, len(test) * _DRAWN_ITEMS)
        )
        lists = pd.concat([test.assign(outcome=1), drawn]).rename_axis("list").reset_index()
        # A kept feature may describe the logged item, so only ids go with a swapped one.
        ids = [name for name in ("user_id", "context", "segment", "item_id") if name in self.features]
        table = encoded(pd.concat([pairs[ids], lists[ids]], ignore_index=True), ids)
        offsets = None, pairs.log_q.mean() - pairs.log_q
        models = [train(table[: len(pairs)], pairs.outcome, None, pairs.part, offset) for offset in offsets]
        figures = compare_orders(lists, *(predict(model, table[len(pairs) :]) for model in models))
        return {"judge": judge, **figures, "verdict": verdict_of(figures["change"]), "caveat": ""}
