"""Simulated video feeds whose items have features, for training models on biased logs and on unbiased ones."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

ITEMS, PAGES, SLOTS, DAYS = 1_000, 200, 10, 10
FEATURES = ["appeal", "depth", "bait", "promoted"]
COLUMNS = {
    "timestamp": "ts",
    "request_id": "request",
    "context": "page",
    "item_id": "video",
    "position": "slot",
    "randomized": "shuffled",
    "clicked": "click",
    "watch_seconds": "watched",
}


@dataclass(frozen=True)
class Biases:
    """Slots are seen as `slot ** -steepness`. The ranker sorts by click chance, and by `promotion` of a whim."""

    steepness: float = 1.0
    promotion: float = 0.0
    bait_share: float = 0.15
    popularity: float = 1.0


WORLDS = {
    "Steep positions": Biases(),
    "Gentle positions": Biases(steepness=0.5),
    "The ranker promotes": Biases(promotion=1.0),
    "No bias": Biases(steepness=0, bait_share=0, popularity=0),
}


class World:
    def __init__(self, biases, seed):
        self.biases, self.rng = biases, (rng := np.random.default_rng(seed))
        items = pd.DataFrame(rng.normal(size=(ITEMS, 4)), columns=FEATURES).assign(
            bait=rng.random(ITEMS) < biases.bait_share
        )
        items["chance"] = expit(-1 + 0.6 * items.appeal + 2.2 * items.bait)
        has_depth = biases.bait_share > 0
        items["seconds"] = 30 * np.exp(0.4 * items.depth * has_depth) * np.where(items.bait, 0.15, 1)
        self.items = items.assign(value=items.chance * items.seconds)
        taste = rng.normal(size=(PAGES, 4)) @ rng.normal(size=(4, ITEMS)) * 0.7
        self.offers = softmax(taste - biases.popularity * np.log1p(np.arange(ITEMS)), axis=1)

    def log(self, requests):
        """`unbiased` is what each row would have been watched for in the top slot."""
        rng, page = self.rng, self.rng.integers(PAGES, size=requests)
        video = np.empty((requests, SLOTS), int)
        for each in range(PAGES):
            keys = rng.exponential(size=((page == each).sum(), ITEMS)) / self.offers[each]
            video[page == each] = np.argpartition(keys, SLOTS)[:, :SLOTS]
        belief = (np.log(self.items.chance) + self.biases.promotion * self.items.promoted).to_numpy()[video]
        shuffled = rng.random(requests) < 0.1
        order = np.argsort(np.where(shuffled[:, None], 0, -belief) + rng.normal(0, 0.3, video.shape), axis=1)
        rows = self.items.loc[np.take_along_axis(video, order, 1).ravel()].rename_axis("video").reset_index()
        request, slot = rows.index // SLOTS, rows.index % SLOTS + 1
        wanted = rng.random(len(rows)) < rows.chance
        unbiased = wanted * rng.gamma(2, rows.seconds / 2)
        click = wanted & (rng.random(len(rows)) < slot.to_numpy(float) ** -self.biases.steepness)
        return rows.assign(
            ts=pd.Timestamp("2026-03-01") + pd.to_timedelta(request * DAYS * 86_400 // requests, unit="s"),
            request=request,
            page=page[request],
            slot=slot,
            shuffled=shuffled[request],
            click=click,
            watched=click * unbiased,
            unbiased=unbiased,
        )

    def ndcg(self, scores):
        """NDCG@10 of true watch time, over the same 2,000 lists of 50 items for every model."""
        lists = np.random.default_rng(0).random((2_000, ITEMS)).argsort(axis=1)[:, :50]
        value, discount = self.items.value.to_numpy()[lists], 1 / np.log2(np.arange(2, 12))
        found = np.take_along_axis(value, np.argsort(-scores[lists], axis=1), 1)[:, :10] @ discount
        return (found / (-np.sort(-value, axis=1)[:, :10] @ discount)).mean()

    def clickbait_in_top_ten(self, scores):
        return self.items.bait.to_numpy()[np.argsort(-scores)[:10]].sum()
