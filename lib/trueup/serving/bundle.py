"""Reads an export's bundle, which turns a model's outputs back into what they mean."""

import json
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trueup.errors import UsageError

Floats = NDArray[np.float64]

SERVING_POSITION = -1
BUNDLE_VERSION = 1


class Bundle:
    """`folder` is an export's `bundle` folder, or the export's own."""

    position_feature = SERVING_POSITION

    def __init__(self, folder: str | Path) -> None:
        self._folder = Path(folder, "bundle") if Path(folder, "bundle").is_dir() else Path(folder)
        try:
            self._fit: dict[str, Any] = json.loads((self._folder / "fit.json").read_bytes())
        except FileNotFoundError as error:
            raise UsageError(f"{folder} holds no finished bundle. `trueup export` writes one.") from error
        if self._fit["format_version"] != BUNDLE_VERSION:
            raise UsageError(f"The bundle has format version {self._fit['format_version']}. Upgrade trueup.")

    def watch_seconds(self, logits: ArrayLike) -> Floats:
        """Expected watch seconds of an impression, from a raw score: not from a probability."""
        return self._exp(logits, "watch-time")

    def click_chance(self, logits: ArrayLike) -> Floats:
        return self._exp(logits, "clicks").clip(max=1)

    def duration_bucket(self, duration_seconds: ArrayLike) -> NDArray[np.int64]:
        """0 for an unknown duration: None, NaN or 0."""
        seconds = np.asarray(duration_seconds, dtype=float)
        return np.where(seconds > 0, np.searchsorted(self._duration["edges"], seconds, side="right") + 1, 0)

    def seconds_from_label(
        self, labels: ArrayLike, duration_seconds: ArrayLike, click_chance: ArrayLike | None = None
    ) -> Floats:
        """The watch time of a play that has this duration label, such as a quantile, for an item of this length.

        Where not every row is played, a model predicts the click chance times that label.
        """
        if click_chance is None and self._duration["has_clicks"]:
            raise UsageError(
                "These labels are 0 without a click, so a prediction is the click chance times a play's label. "
                "Pass `click_chance` from a model of clicks, or 1 for the label of a play."
            )
        of_play = np.asarray(labels, float) / np.asarray(1 if click_chance is None else click_chance, float)
        predicted, seconds = np.broadcast_arrays(of_play, np.asarray(duration_seconds, float))
        longest = np.where(seconds > 0, seconds * self._duration["max_plays"], np.nan)
        if self._duration["label"] == "completion":
            return np.asarray(np.minimum(predicted.clip(0) * seconds, longest))
        buckets, watched = self.duration_bucket(seconds), np.empty(predicted.shape)
        for bucket in np.unique(buckets):
            knots, is_in = self._duration["inverses"][bucket], buckets == bucket
            watched[is_in] = np.interp(predicted[is_in], knots["labels"], knots["seconds"])
        return np.where(watched > longest, longest, watched)

    def log_q(self, item_ids: Iterable[object]) -> Floats:
        """An item that the training days never showed has half a click."""
        known, unseen = self._log_q_by_item, self._fit["unseen_log_q"]
        return np.array([known.get(_as_text(item), unseen) for item in item_ids], dtype=float)

    def in_batch_correction(self, item_ids: Iterable[object], deduplicated_from: int | None = None) -> Floats:
        """Add this to each column of in-batch softmax logits, in training only.

        Where a batch drops repeated items, `deduplicated_from` is its size before that.
        """
        log_q = self.log_q(item_ids)
        if deduplicated_from is None:
            return -log_q
        with np.errstate(divide="ignore"):
            return np.asarray(-np.log(-np.expm1(deduplicated_from * np.log1p(-np.exp(log_q)))))

    def with_popularity_penalty(self, logits: ArrayLike, item_ids: Iterable[object], strength: float) -> Floats:
        """Scores for serving that favour rarer items. A strength of 0 changes nothing."""
        return np.asarray(np.asarray(logits, dtype=float) - strength * self.log_q(item_ids))

    def _exp(self, logits: ArrayLike, target: str) -> Floats:
        if (self._fit["target"], self._fit["has_log_scores"]) != (target, True):
            raise UsageError(
                f"This export is of `{self._fit['target']}` for {self._fit['trainer']}, so its scores give no {target}."
            )
        return np.asarray(np.exp(np.asarray(logits, dtype=float)))

    @property
    def _duration(self) -> Any:
        if self._fit["duration"] is None:
            raise UsageError("This export has no duration buckets, since durations or watch times are not mapped.")
        return self._fit["duration"]

    @cached_property
    def _log_q_by_item(self) -> dict[str, float]:
        lines = (line for part in self._folder.glob("items/part-*") for line in part.read_bytes().splitlines())
        items = {item["item_id"]: item["log_q"] for item in map(json.loads, lines)}
        if len(items) != self._fit["items"]:
            raise UsageError(f"{self._folder}/items has {len(items):,} of {self._fit['items']:,} items. Copy it whole.")
        return items


def _as_text(item_id: Any) -> str:
    """As the tables spell it, also from a tensor, from bytes or from a float column."""
    value = item_id.item() if hasattr(item_id, "item") else item_id
    if isinstance(value, bytes):
        return value.decode()
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
