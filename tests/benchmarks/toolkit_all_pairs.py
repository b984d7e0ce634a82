"""Runs in ultr-bias-toolkit's own environment. For each Parquet path on standard input, prints AllPairs' curve."""

import json
import sys

import pandas as pd
import torch
from ultr_bias_toolkit.bias.intervention_harvesting import AllPairsEstimator

torch.set_num_threads(1)
for line in sys.stdin:
    torch.manual_seed(0)
    curve = AllPairsEstimator()(pd.read_parquet(line.strip()))
    print(json.dumps(curve.examination.tolist()), flush=True)
