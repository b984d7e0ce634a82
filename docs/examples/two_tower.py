"""Two-tower models in PyTorch, on the CPU. Needs torch, pandas, pyarrow and `trueup.serving`.

trueup export --trainer torch --position feature --out ranking
trueup export --trainer two-tower --out retrieval
python docs/examples/two_tower.py ranking retrieval
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path

import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn import functional

from trueup.serving import Bundle

BATCH, WIDTH, POSITIONS = 512, 16, 1_002


class Towers(nn.Module):
    """A query tower and an item tower. Code 0 stands for an id that training never saw."""

    def __init__(self, rows: pd.DataFrame, query: str) -> None:
        super().__init__()
        self.query, self.ids = query, {name: pd.Index(rows[name].unique()) for name in (query, "item_id")}
        self.queries, self.items = (nn.Embedding(len(ids) + 1, WIDTH) for ids in self.ids.values())
        self.item_bias, self.position_tower = nn.Embedding(len(self.ids["item_id"]) + 1, 1), nn.Embedding(POSITIONS, 1)
        for table in self.parameters():
            nn.init.normal_(table, std=0.05)

    def codes(self, rows: pd.DataFrame) -> list[Tensor]:
        return [torch.tensor(ids.get_indexer(rows[name]) + 1) for name, ids in self.ids.items()]

    def pairs(self, query: Tensor, item: Tensor, position: Tensor) -> Tensor:
        """The position's tower is only added, so it cannot change the order of a list."""
        relevance = (self.queries(query) * self.items(item)).sum(1) + self.item_bias(item)[:, 0]
        return relevance + self.position_tower(position + 1)[:, 0]

    def grid(self, query: Tensor, item: Tensor) -> Tensor:
        return self.queries(query) @ self.items(item).T + self.item_bias(item).T


def fit(model: Towers, rows: pd.DataFrame, loss_of_rows: Callable[[Tensor], Tensor], epochs: int = 5) -> Towers:
    weight = torch.tensor(rows.weight.to_numpy() / rows.weight.mean(), dtype=torch.float32)
    optimiser = torch.optim.Adam(model.parameters(), lr=0.02)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.05, epochs)
    for _ in range(epochs):
        for batch in torch.randperm(len(rows)).split(BATCH):
            optimiser.zero_grad()
            (loss_of_rows(batch) * weight[batch]).mean().backward()
            optimiser.step()
        schedule.step()
    return model


def train_ranker(rows: pd.DataFrame, query: str) -> Towers:
    model = Towers(rows, query)
    inputs = [*model.codes(rows), torch.tensor(rows.position_feature.to_numpy())]
    label = torch.tensor(rows.label.to_numpy(), dtype=torch.float32)

    def loss(batch: Tensor) -> Tensor:
        logits = model.pairs(*(column[batch] for column in inputs))
        return functional.binary_cross_entropy_with_logits(logits, label[batch], reduction="none")

    return fit(model, rows, loss)


def train_retriever(rows: pd.DataFrame, query: str, bundle: Bundle | None) -> Towers:
    """In-batch softmax: each row's negatives are the batch's other items. With no bundle, there is no logQ."""
    model = Towers(rows, query)
    queries, items = model.codes(rows)
    correction = torch.tensor(bundle.in_batch_correction(rows.item_id)).float() if bundle else torch.zeros(len(rows))

    def loss(batch: Tensor) -> Tensor:
        logits = model.grid(queries[batch], items[batch]) + correction[batch]
        return functional.cross_entropy(logits, torch.arange(len(batch)), reduction="none")

    return fit(model, rows, loss)


@torch.no_grad()
def recall(model: Towers, test: pd.DataFrame, top_k: int = 10) -> float:
    """The share of the test days' weight whose item is in its query's top. Serving uses no logQ."""
    queries, items = model.codes(test)
    catalogue = torch.arange(1, model.items.num_embeddings)
    tops = torch.cat([catalogue[model.grid(batch, catalogue).topk(top_k).indices] for batch in queries.split(BATCH)])
    return float(test.weight[(tops == items[:, None]).any(1).numpy()].sum() / test.weight.sum())


def main(ranking: Path, retrieval: Path) -> None:
    torch.manual_seed(0)
    query = "context" if "context" in json.loads((ranking / "trainer.json").read_text())["ids"] else "user_id"
    ranker, bundle = train_ranker(pd.read_parquet(ranking / "train"), query), Bundle(ranking)
    tower = ranker.position_tower.weight.detach()[:, 0]
    print("Slots 2 to 10, against the top:", (tower[3:12] - tower[bundle.position_feature + 1]).exp().numpy().round(2))
    test = pd.read_parquet(ranking / "test").head(5)
    logits = ranker.pairs(*ranker.codes(test), torch.full([len(test)], bundle.position_feature)).detach()
    print("Expected watch seconds of five test rows:", bundle.watch_seconds(logits.numpy()).round(1))

    train, test = (pd.read_parquet(retrieval / part) for part in ("train", "test"))
    for name, correction in {"without": None, "with": Bundle(retrieval)}.items():
        print(f"Recall@10 {name} logQ: {recall(train_retriever(train, query, correction), test):.3f}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
