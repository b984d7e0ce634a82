"""Re-ranks Arrow batches of users. Spark's executors import this, and need only NumPy and PyArrow for it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trueup.serving.calibration import Calibrator
from trueup.serving.genres import Genres, Ints
from trueup.serving.reranking import Candidates, scaled

SCHEMA = "lambda double, user_id string, rank int, item_id string, score double, probability double, "
SCHEMA += "relevance double, divergence double"
# The arrays of this many candidates stay in the processor's cache.
_CHUNK_CANDIDATES, _MAX_CHUNK_USERS = 30_000, 500


def rerank_batches(
    batches: Iterable[pa.RecordBatch], calibrator: Calibrator | None, top_k: int, weights: Sequence[float]
) -> Iterator[pa.RecordBatch]:
    """A row has `user_id`, `candidates` (score, item_id, genres) and `interests` (genre, share)."""
    for batch in batches:
        candidates = max(len(batch["candidates"].flatten()), 1)
        users = min(1 + _CHUNK_CANDIDATES * len(batch) // candidates, _MAX_CHUNK_USERS)
        chunks = (batch.slice(start, users) for start in range(0, len(batch), users))
        if lists := [each for chunk in chunks for each in _rerank(chunk, calibrator, top_k, weights)]:
            yield from pa.Table.from_batches(lists).combine_chunks().to_batches()


def _rerank(
    users: pa.RecordBatch, calibrator: Calibrator | None, top_k: int, weights: Sequence[float]
) -> Iterator[pa.RecordBatch]:
    offered, wanted, counts = users["candidates"].flatten(), users["interests"].flatten(), _sizes(users["candidates"])
    scores, tags = offered.field("score").to_numpy(), offered.field("genres")
    coded = pa.concat_arrays([wanted.field("genre"), tags.flatten()]).dictionary_encode()
    codes, names = coded.indices.to_numpy(), coded.dictionary.to_pylist()
    genres = Genres(_sizes(tags), codes[len(wanted) :], names)
    interests = Genres(_sizes(users["interests"]), codes[: len(wanted)], names)
    relevance = calibrator.probability(scores, genres) if calibrator else scaled(scores, counts)
    candidates = Candidates(counts, relevance, genres, interests, wanted.field("share").to_numpy())
    for weight in weights:
        chosen = candidates.lists(top_k, weight)
        user, slot = np.nonzero(chosen >= 0)
        picked = chosen[user, slot]
        columns = {
            "lambda": np.full(len(user), float(weight)),
            "user_id": users["user_id"].take(user),
            "rank": (slot + 1).astype(np.int32),
            "item_id": offered.field("item_id").take(picked),
            "score": scores[picked],
            "probability": relevance[picked] if calibrator else pa.nulls(len(user), pa.float64()),
            "relevance": relevance[picked],
            "divergence": pa.array(candidates.divergence(chosen)[user], from_pandas=True),
        }
        yield pa.record_batch(columns)


def _sizes(lists: Any) -> Ints:
    return np.asarray(pc.list_value_length(lists).fill_null(0).to_numpy(), dtype=np.int64)
