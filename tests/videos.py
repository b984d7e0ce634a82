"""A video feed whose features and truth are known, for training real models on exports."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

COLUMNS = {
    "timestamp": "ts",
    "request_id": "request",
    "user_id": "user",
    "item_id": "video",
    "position": "slot",
    "randomized": "shuffled",
    "clicked": "click",
    "watch_seconds": "watched",
    "duration_seconds": "length",
}
CURVE = [1.0, 0.6, 0.4, 0.3]
# The last kind is clickbait, and the ranker puts it first.
KINDS = pd.DataFrame({"click_chance": [0.25, 0.4, 0.5, 0.8], "seconds": [40, 30, 16, 5]}, index=list("abcd"))
TRUE_SECONDS = KINDS.click_chance * KINDS.seconds


def four_kinds(requests=60_000, days=5, seed=0):
    rng = np.random.default_rng(seed)
    order = np.argsort(-(KINDS.click_chance.to_numpy() + rng.normal(0, 0.15, (requests, 4))), axis=1)
    shuffled = rng.random(requests) < 0.2
    order[shuffled] = rng.permuted(order[shuffled], axis=1)
    kind, request = order.ravel(), np.arange(requests).repeat(4)
    click = rng.random(len(kind)) < KINDS.click_chance.to_numpy()[kind] * np.tile(CURVE, requests)
    video = kind + 4 * (10 * rng.random(len(kind)) ** 2).astype(int)
    return pd.DataFrame(
        {
            "ts": pd.Timestamp("2026-03-01") + pd.to_timedelta(request * days * 86_400 // requests, unit="s"),
            "request": request,
            "user": request % 1_000,
            "video": video,
            "slot": np.tile([1, 2, 3, 4], requests),
            "shuffled": shuffled[request],
            "click": click,
            "watched": click * rng.gamma(8, KINDS.seconds.to_numpy()[kind] / 8),
            "length": 60.0 + video,
            "kind": KINDS.index[kind],
            "liked": click & (rng.random(len(kind)) < KINDS.seconds.to_numpy()[kind] / 50),
        }
    )


@dataclass
class Export:
    """Reads an export as the docs say to."""

    folder: Path

    @property
    def spec(self):
        return json.loads((self.folder / "trainer.json").read_text())

    def part(self, name="train"):
        return pd.read_parquet(self.folder / name)

    def features(self, rows):
        spec, train = self.spec, self.part()
        kinds = {name: pd.CategoricalDtype(sorted(train[name].dropna().unique())) for name in spec["categorical"]}
        return rows[spec["features"]].astype(kinds)

    def lightgbm(self, rounds=100, **settings):
        import lightgbm

        rows = self.part()
        groups = rows.groupby("qid").size() if "qid" in rows else None
        data = lightgbm.Dataset(self.features(rows), rows.label, weight=rows.weight, group=groups)
        model = lightgbm.train({**self.spec["parameters"], "verbosity": -1, "num_threads": 1, **settings}, data, rounds)
        return lambda asked: model.predict(self.features(asked), raw_score=True)

    def xgboost(self, rounds=60):
        import xgboost

        rows = self.part()
        weight = rows.groupby("qid").weight.first() if "qid" in rows else rows.weight
        own = {"weight": weight, "qid": rows.get("qid"), "enable_categorical": True}
        parameters = {**self.spec["parameters"], "nthread": 1}
        model = xgboost.train(parameters, xgboost.DMatrix(self.features(rows), rows.label, **own), rounds)
        return lambda asked: model.predict(
            xgboost.DMatrix(self.features(asked), enable_categorical=True), output_margin=True
        )

    def sklearn(self):
        from sklearn.linear_model import LogisticRegression

        rows, model = self.part(), LogisticRegression(**self.spec["parameters"])
        model.fit(pd.get_dummies(self.features(rows)), rows.label, sample_weight=rows.weight)
        return lambda asked: model.decision_function(pd.get_dummies(self.features(asked)))


def export(project, name, *arguments):
    project.run("export", "--out", str(project.folder / name), *arguments)
    return Export(project.folder / name)
