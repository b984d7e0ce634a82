"""Writes a world's impression log, with the dirt that real logs have."""

from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd

from trueup.simulate.world import (
    DEVICE_EXPONENTS,
    FAVOURITE_SHARE,
    GENRES,
    RANKER_SHARES,
    SLOTS,
    Ints,
    World,
    true_curve,
)

FIRST_DAY = date(2026, 3, 1)
_SHUFFLED_SHARE, _REPEATED_SHARE, _BROKEN_SHARE = 0.1, 0.005, 0.003
_USERS, _CANDIDATES = 500, 100

CONFIGURATION = """\
# Written by `trueup demo`.
warehouse: warehouse
logs:
  path: logs
  date_partition: dt
  columns:
    timestamp: ts
    request_id: request
    user_id: user
    item_id: video
    context: page
    segment: device
    position: slot + 1
    ranker_version: ranker
    randomized: shuffled
    clicked: click
    watch_seconds: play_ms / 1000
  keep: [in_favourite_genre]
  # Only a simulator knows these.
  labels: [is_clickbait, true_click_chance, true_watch_seconds]
items:
  path: videos.csv
  columns:
    item_id: video
    duration_seconds: length_seconds
    genres: genre
scores:
  path: scores.parquet
  columns: {user_id: user, item_id: video, score: score, label: click, position: position}
"""


@dataclass(frozen=True)
class Planted:
    impressions: int
    duplicates: int
    broken: int


def write_logs(folder: Path, rows: int, days: int = 7, seed: int = 0) -> Planted:
    """Writes `trueup.yaml`, `videos.csv`, `scores.parquet` and `logs` into the folder."""
    rng = np.random.default_rng(seed)
    world = World.generate(rng)
    requests = rows // SLOTS // days
    repeated, broken = int(requests * SLOTS * _REPEATED_SHARE), int(requests * SLOTS * _BROKEN_SHARE)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "trueup.yaml").write_text(CONFIGURATION, encoding="utf-8")
    catalogue = pd.DataFrame({"length_seconds": world.duration_seconds}).rename_axis("video")
    catalogue.assign(genre=[f"genre {video % GENRES}" for video in catalogue.index]).to_csv(folder / "videos.csv")
    for day in (FIRST_DAY + timedelta(offset) for offset in range(days)):
        clean = _day_of_impressions(rng, world, day, requests)
        log = pd.concat([clean, clean.sample(repeated, random_state=rng), _broken(rng, clean, broken)])
        (folder / "logs" / f"dt={day}").mkdir(parents=True, exist_ok=True)
        log.to_parquet(folder / "logs" / f"dt={day}" / "part-0.parquet", index=False)
    _scores(rng, len(catalogue)).to_parquet(folder / "scores.parquet", index=False)
    return Planted(requests * SLOTS * days, repeated * days, broken * days)


def _day_of_impressions(rng: np.random.Generator, world: World, day: date, requests: int) -> pd.DataFrame:
    user = rng.integers(_USERS, size=requests)
    in_favourite = rng.random(requests) < FAVOURITE_SHARE
    genre = (user + np.where(in_favourite, 0, rng.integers(1, GENRES, requests))) % GENRES
    page = rng.choice(len(world.page_traffic), requests, p=world.page_traffic) // GENRES * GENRES + genre
    device = rng.integers(len(DEVICE_EXPONENTS), size=requests)
    ranker = rng.choice(len(RANKER_SHARES), requests, p=RANKER_SHARES)
    shuffled = rng.random(requests) < _SHUFFLED_SHARE
    shown = world.rankings[ranker, page, :SLOTS]
    shown[shuffled] = rng.permuted(shown[shuffled], axis=1)
    lists = pd.DataFrame(
        {
            "ts": pd.Timestamp(day) + pd.to_timedelta(np.sort(rng.integers(86_400_000, size=requests)), unit="ms"),
            "request": [f"{day:%m%d}-{number}" for number in range(requests)],
            "user": user,
            "page": page,
            "device": np.array(list(DEVICE_EXPONENTS))[device],
            "ranker": np.char.add("v", (ranker + 1).astype(str)),
            "shuffled": shuffled,
            "in_favourite_genre": in_favourite,
        }
    )
    return lists.loc[lists.index.repeat(SLOTS)].assign(**_outcomes(rng, world, page, shown, device))


def _outcomes(rng: np.random.Generator, world: World, page: Ints, shown: Ints, device: Ints) -> dict[str, object]:
    item, relevance = world.candidates[page[:, None], shown].ravel(), world.click_chance[page[:, None], shown].ravel()
    click_chance = relevance * np.array([true_curve(name) for name in DEVICE_EXPONENTS])[device].ravel()
    click = rng.random(len(item)) < click_chance
    mean = world.mean_completion[item]
    seconds = rng.beta(4 * mean, 4 * (1 - mean)) * world.duration_seconds[item]
    return {
        "video": pd.array(item, dtype="Int64"),
        "slot": np.tile(np.arange(SLOTS), len(page)),
        "click": click,
        "play_ms": (click * seconds * 1000).round().astype(np.int64),
        "is_clickbait": world.is_clickbait[item],
        "true_click_chance": click_chance,
        "true_watch_seconds": relevance * mean * world.duration_seconds[item],
    }


def _scores(rng: np.random.Generator, items: int) -> pd.DataFrame:
    """A model that ranks well and is overconfident. A fifth of its candidates have a label."""
    user = np.arange(_USERS).repeat(_CANDIDATES)
    video = rng.permuted(np.tile(np.arange(items), (_USERS, 1)), axis=1)[:, :_CANDIDATES].ravel()
    logit = -2.5 + 1.2 * (video % GENRES == user % GENRES) + rng.normal(0, 0.3, len(user))
    slot = rng.integers(3, size=len(user))
    is_seen = rng.random(len(user)) < np.mean([true_curve(device) for device in DEVICE_EXPONENTS], axis=0)[slot]
    click = pd.Series(is_seen & (rng.logistic(size=len(user)) < logit), dtype="boolean")
    outcome = {"click": click.where(rng.random(len(user)) < 0.2), "position": slot + 1}
    return pd.DataFrame({"user": user, "video": video, "score": 3 * logit + 4, **outcome})


def _broken(rng: np.random.Generator, clean: pd.DataFrame, count: int) -> pd.DataFrame:
    rows = clean.sample(count, random_state=rng).reset_index(drop=True)
    rows.loc[0::3, "video"] = None
    rows.loc[1::3, "play_ms"] = -1
    rows.loc[2::3, "ts"] = pd.Timestamp(0)
    return rows
