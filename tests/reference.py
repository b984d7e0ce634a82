"""The slow, obvious version of the pipeline, in pandas. It shares no code with the product."""

import numpy as np
import pandas as pd

from project import Project

TABLES = ["impressions", "propensities", "duration_buckets", "item_frequencies", "training_set"]
COLUMNS = {
    "timestamp": "ts",
    "request_id": "request",
    "user_id": "user",
    "context": "query",
    "segment": "device",
    "item_id": "item",
    "position": "rank",
    "ranker_version": "ranker",
    "clicked": "click",
    "watch_seconds": "watched",
    "duration_seconds": "length",
}


def random_log(seed, requests=2_400, days=3, slots=4):
    """Two rankers side by side, with repeated and broken rows. Seconds are whole, so that ties are common."""
    rng = np.random.default_rng(seed)
    orders = rng.permuted(np.tile(np.arange(slots), (2, 30, 1)), axis=2)
    lengths = rng.choice([0, 5, 8, 8, 13, 20, 30, 45], 60)
    rows = []
    for request in range(requests):
        query, ranker, device = rng.integers(30), rng.integers(2), rng.choice(["app", "web"])
        time = pd.Timestamp("2026-03-01") + pd.Timedelta(seconds=int(rng.integers(days * 86_400)))
        for rank, slot in enumerate(orders[ranker, query], 1):
            item = (query * 2 + slot) % 60
            click = item != 7 and rng.random() < (0.3 + 0.1 * slot) / rank**0.7
            watched = float(rng.integers(40)) if click or rng.random() < 0.1 else 0.0
            ids = f"r{request}", f"u{request % 50}", f"q{query}", device, f"i{item}"
            rows.append((time, *ids, rank, f"v{ranker}", click, watched, lengths[item], rng.random()))
    log = pd.DataFrame(rows, columns=[*COLUMNS.values(), "price"]).astype({"ts": "datetime64[ns]"})
    again = log.sample(frac=0.03, random_state=rng)
    engaged = log.sample(frac=0.02, random_state=rng).assign(click=True, watched=50.0)
    broken = log.sample(40, random_state=rng).reset_index(drop=True)
    broken.loc[:19, "item"] = None
    broken.loc[10:, "watched"] = -1.0
    return pd.concat([log, again, engaged[engaged.item != "i7"], broken]).sample(frac=1, random_state=rng)


SHARED_LOG = random_log(seed=3)


def shared_project(folder, log=SHARED_LOG, **settings):
    return Project(folder).write_days(log).configure(COLUMNS, {"date_partition": "dt"}, **settings)


def impressions(log):
    rows = log.rename(columns={logged: name for name, logged in COLUMNS.items()}).assign(event_date=log.ts.dt.date)
    rows = rows[rows.item_id.notna() & (rows.watch_seconds >= 0)]
    rows = rows.sort_values(["clicked", "watch_seconds"], ascending=False)
    rows = rows.drop_duplicates(["event_date", "request_id", "item_id", "position"]).reset_index(drop=True)
    return rows.assign(duration_seconds=rows.duration_seconds.where(rows.duration_seconds > 0))


def curve(rows, stratum):
    """One step of the conditional likelihood from a pilot of 1/position."""
    slots = rows.position.max()
    links = np.zeros((slots, slots))
    for _, group in rows.groupby(stratum):
        shown = np.bincount(group.position - 1, minlength=slots)
        clicks = np.bincount(group.position - 1, group.clicked, minlength=slots)
        links += np.outer(clicks, shown) / (shown / np.arange(1, slots + 1)).sum()
    np.fill_diagonal(links, 0)
    null_vector = np.linalg.svd(links - np.diag(links.sum(axis=0)))[2][-1]
    return null_vector / null_vector[0]


def training_set(log, buckets, max_plays=3, max_ipw=100, half_life_days=None):
    rows = impressions(log)
    curves = {name: curve(own, ["event_date", "context", "item_id"]) for name, own in rows.groupby("segment")}
    rows["propensity"] = [curves[row.segment][row.position - 1] for row in rows.itertuples()]
    rows["ipw"] = (1 / rows.propensity).clip(upper=max_ipw)

    seconds = np.fmin(rows.watch_seconds, max_plays * rows.duration_seconds)
    rows["watch_weight"] = seconds.where(rows.clicked, 1.0)
    rows["gain"] = rows.clicked * seconds * rows.ipw
    rows["soft_label"], rows["sample_weight"] = rows.gain / (1 + rows.gain), 1 + rows.gain

    lengths = rows.duration_seconds[rows.clicked].dropna()
    edges = np.unique(np.quantile(lengths, np.arange(1, buckets) / buckets, method="inverted_cdf"))
    known = 1 + np.searchsorted(edges[edges < lengths.max()], rows.duration_seconds)
    rows["duration_bucket"] = np.where(rows.duration_seconds.isna(), 0, known)
    clicks = seconds[rows.clicked].groupby(rows.duration_bucket)
    rows["watch_quantile"] = ((clicks.rank() - 0.5) / clicks.transform("size")).reindex(rows.index, fill_value=0)
    rows["watch_decile"] = np.where(rows.clicked, np.floor(rows.watch_quantile * 10) + 1, 0)

    age = np.array([(rows.event_date.max() - day).days for day in rows.event_date])
    weight = pd.Series(0.5 ** (age / (half_life_days or np.inf)))
    count = (rows.clicked * weight).groupby(rows.item_id).transform("sum")
    count = count.where(count > 0, weight.groupby(rows.item_id).transform("max") / 2)
    rows["item_probability"] = count / (rows.clicked * weight).sum()
    return rows.assign(log_q=np.log(rows.item_probability))
