"""Prints the recall of the example's two towers on an export: in-batch, with logQ, and with a full softmax."""

import json
import sys
from pathlib import Path

import pandas as pd
import torch
from two_tower import Towers, fit, recall, train_retriever

from trueup.serving import Bundle


def train_full_softmax(rows):
    model = Towers(rows, "context")
    (queries, items), catalogue = model.codes(rows), torch.arange(model.items.num_embeddings)

    def loss(batch):
        return torch.nn.functional.cross_entropy(model.grid(queries[batch], catalogue), items[batch], reduction="none")

    return fit(model, rows, loss)


torch.manual_seed(0)
folder = Path(sys.argv[1])
train, test = (pd.read_parquet(folder / part) for part in ("train", "test"))
models = {
    "in-batch": train_retriever(train, "context", None),
    "logQ": train_retriever(train, "context", Bundle(folder)),
    "full": train_full_softmax(train),
}
print(json.dumps({name: recall(model, test) for name, model in models.items()}))
